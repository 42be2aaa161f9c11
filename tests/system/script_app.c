/* An app on the real BOINC API that does what its command line says, as in
 * "say begun checkpoint await go write out hello". The table at the end lists the commands. After
 * the last it succeeds, without the two seconds that boinc_finish sleeps. */
#include "demo/apps/boinc_api.h"

#include <glob.h>
#include <netinet/in.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PLACE_FILE "script_place"

static int next_word = 1;

static double number(const char *word)
{
    return strtod(word, NULL);
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static FILE *open_or_exit(const char *path, const char *mode)
{
    FILE *file = fopen(path, mode);
    if (!file) {
        perror(path);
        _exit(99);
    }
    return file;
}

static FILE *open_linked(const char *name, const char *mode)
{
    char path[1024];
    boinc_resolve_filename(name, path, sizeof path);
    return open_or_exit(path, mode);
}

static void do_sleep(char **words)
{
    for (double end = seconds_on(CLOCK_MONOTONIC) + number(words[0]);
         seconds_on(CLOCK_MONOTONIC) < end;)
        usleep(20000);
}

static void do_spin(char **words)
{
    double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + number(words[0]);
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
        continue;
}

/* The tasks that compute now, this one too. Each keeps touching a file of its own. */
static int count_peers(const char *own, const char *pattern)
{
    glob_t found;
    struct stat status;
    int peers = 0;
    fclose(open_or_exit(own, "w"));
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        peers += stat(found.gl_pathv[i], &status) == 0 &&
                 (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9 >
                     seconds_on(CLOCK_REALTIME) - 0.3;
    globfree(&found);
    return peers > 1 ? peers : 1;
}

static void do_share(char **words)
{
    char project[512], own[600], pattern[600];
    boinc_resolve_filename("out", project, sizeof project);
    *strrchr(project, '/') = '\0';
    snprintf(own, sizeof own, "%s/computing_%d", project, (int)getpid());
    snprintf(pattern, sizeof pattern, "%s/computing_*", project);
    for (double done = 0, last = seconds_on(CLOCK_MONOTONIC); done < number(words[0]);) {
        int peers = count_peers(own, pattern);
        const char *work = words[1];
        for (int i = 1; i < peers && strchr(work, ','); i++)
            work = strchr(work, ',') + 1;
        usleep(50000);
        double now = seconds_on(CLOCK_MONOTONIC), seconds = now - last < 0.25 ? now - last : 0;
        last = now;
        done += seconds * number(work) / peers;
        boinc_fraction_done(done / number(words[0]));
    }
    unlink(own);
}

static void do_await(char **words)
{
    while (access(words[0], F_OK) != 0)
        usleep(50000);
}

static void do_say(char **words)
{
    fprintf(stderr, "%s\n", words[0]);
}

static void do_fraction(char **words)
{
    boinc_fraction_done(number(words[0]));
}

static void do_write(char **words)
{
    FILE *file = open_linked(words[0], "w");
    fputs(words[1], file);
    fclose(file);
}

static void do_copy(char **words)
{
    FILE *from = open_linked(words[0], "r"), *to = open_linked(words[1], "w");
    for (int byte; (byte = getc_unlocked(from)) != EOF;)
        putc_unlocked(byte, to);
    fclose(from);
    fclose(to);
}

static void do_fill(char **words)
{
    FILE *file = open_linked(words[0], "w");
    for (long i = 0, size = (long)number(words[1]); i < size; i++)
        putc_unlocked((int)(i % 251), file);
    fclose(file);
}

static void do_memory(char **words)
{
    static char *volatile held;
    size_t size = (size_t)(number(words[0]) * (1 << 20));
    held = realloc(held, size);
    if (held)
        memset(held, 1, size);
}

static void do_checkpoint(char **words)
{
    (void)words;
    boinc_begin_critical_section(); /* boinc_checkpoint_completed ends it */
    FILE *file = open_or_exit(PLACE_FILE, "w");
    fprintf(file, "%d\n", next_word);
    fclose(file);
    boinc_checkpoint_completed();
}

static void do_postpone(char **words)
{
    do_checkpoint(words);
    FILE *file = open_or_exit("boinc_temporary_exit", "w");
    fprintf(file, "%s\n%s\n", words[0], words[1]);
    fclose(file);
    _exit(0);
}

static void do_trickle(char **words)
{
    boinc_send_trickle_up(words[0], words[1]);
}

static void do_deaf(char **words)
{
    (void)words;
    boinc_begin_critical_section();
}

static void do_heed(char **words)
{
    (void)words;
    boinc_end_critical_section();
}

/* It goes on after a restart. */
static void do_deadlock(char **words)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    do_checkpoint(words);
    pthread_mutex_lock(&lock);
    pthread_mutex_lock(&lock);
}

static void do_ask(char **words)
{
    struct sockaddr_in address = { AF_INET,
                                   htons((uint16_t)number(words[0])),
                                   { htonl(INADDR_LOOPBACK) } };
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    char byte = 0;
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        _exit(97);
    while (recv(fd, &byte, 1, 0) < 0)
        continue;
}

static void do_shell(char **words)
{
    fprintf(stderr, "shell: %d\n", WEXITSTATUS(system(words[0])));
}

static void do_exit(char **words)
{
    _exit((int)number(words[0]));
}

static void do_signal(char **words)
{
    raise((int)number(words[0]));
}

static void do_finish(char **words)
{
    boinc_finish((int)number(words[0]));
}

static const struct command {
    const char *name;
    int arguments;
    void (*run)(char **words);
} commands[] = {
    { "sleep", 1, do_sleep }, /* SECONDS */
    { "spin", 1, do_spin },   /* SECONDS of CPU time */
    { "share", 2, do_share }, /* SECONDS WORK,WORK...: of 1, 2... tasks together; needs "out" */
    { "await", 1, do_await }, /* FILE: until it exists in the slot */
    { "say", 1, do_say },     /* TEXT, on stderr */
    { "fraction", 1, do_fraction },     /* PART done */
    { "write", 2, do_write },           /* NAME TEXT */
    { "copy", 2, do_copy },             /* NAME NAME */
    { "fill", 2, do_fill },             /* NAME SIZE: byte i is i % 251 */
    { "memory", 1, do_memory },         /* MEGABYTES to keep resident */
    { "checkpoint", 0, do_checkpoint }, /* a restart goes on from here */
    { "postpone", 2, do_postpone },     /* SECONDS REASON: a checkpoint and a temporary exit */
    { "trickle", 2, do_trickle },       /* VARIETY TEXT */
    { "deaf", 0, do_deaf },             /* obeys no suspend, quit or abort from here on */
    { "heed", 0, do_heed },             /* obeys them again */
    { "deadlock", 0, do_deadlock },     /* after a checkpoint */
    { "ask", 1, do_ask },               /* PORT of this host: until it answers or hangs up */
    { "shell", 1, do_shell },           /* COMMAND, then "shell: STATUS" on stderr */
    { "exit", 1, do_exit },             /* STATUS, with no finish file */
    { "signal", 1, do_signal },         /* NUMBER, to itself */
    { "finish", 1, do_finish },         /* STATUS, through boinc_finish */
    { "--device", 1, do_say },          /* NUMBER, as the client gives it to old apps */
    { 0 },
};

int main(int argc, char **argv)
{
    char line[32];
    boinc_init();
    FILE *file = fopen(PLACE_FILE, "r");
    if (file && fgets(line, sizeof line, file))
        next_word = (int)number(line);
    if (file)
        fclose(file);
    while (next_word < argc) {
        char **words = argv + next_word;
        const struct command *command = commands;
        while (command->name && strcmp(command->name, *words) != 0)
            command++;
        next_word += 1 + command->arguments;
        if (!command->name || next_word > argc) {
            fprintf(stderr, "bad command: %s\n", *words);
            _exit(98);
        }
        command->run(words + 1);
    }
    file = open_or_exit("boinc_finish_called", "w");
    fputs("0\n", file);
    fclose(file);
    _exit(0);
}
