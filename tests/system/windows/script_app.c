/* A Windows app that does what its command line says, as tests/system/script_app.c does on Linux.
 * Like most projects' apps it has no manifest, so its paths are not UTF-8. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

#include "demo/apps/windows/boinc/boinc_api.h"

#define PLACE_FILE "script_place"

static int next_word = 1;

static void write_text(const char *path, const char *mode, const char *text)
{
    FILE *file = fopen(path, mode);
    if (!file) {
        perror(path);
        _Exit(99);
    }
    fputs(text, file);
    fclose(file);
}

static int exists(const char *path)
{
    return GetFileAttributesA(path) != INVALID_FILE_ATTRIBUTES;
}

/* The file "beats" grows while the app is not suspended. */
static void do_await(char **words)
{
    for (; !exists(words[0]); Sleep(50)) {
        boinc_begin_critical_section();
        write_text("beats", "a", ".");
        boinc_end_critical_section();
    }
}

static void do_say(char **words)
{
    fprintf(stderr, "%s\n", words[0]);
}

static void do_write(char **words)
{
    char path[1024];
    boinc_resolve_filename(words[0], path, sizeof path);
    write_text(path, "wb", words[1]);
}

static void do_checkpoint(char **words)
{
    char text[16];
    (void)words;
    snprintf(text, sizeof text, "%d\n", next_word);
    boinc_begin_critical_section();
    write_text(PLACE_FILE, "w", text);
    boinc_checkpoint_completed();
}

static void do_trickle(char **words)
{
    char text[256];
    snprintf(text, sizeof text, "<variety>test</variety>\n%s", words[0]);
    write_text("trickle_up.xml", "wb", text);
}

static int is_administrator(void)
{
    char group[SECURITY_MAX_SID_SIZE];
    DWORD size = sizeof group;
    BOOL member = TRUE;
    CreateWellKnownSid(WinBuiltinAdministratorsSid, NULL, group, &size);
    CheckTokenMembership(NULL, group, &member);
    return member;
}

static int finds_project_directory(void)
{
    char line[512], path[512] = "";
    FILE *file = fopen("init_data.xml", "r");
    while (fgets(line, sizeof line, file))
        sscanf(line, " <project_dir>%511[^<]", path);
    fclose(file);
    return exists(path);
}

static void do_describe(char **words)
{
    (void)words;
    char temporary[MAX_PATH] = "";
    GetTempPathA(sizeof temporary, temporary);
    fprintf(stderr, "temporary: %s\n", temporary);
    fprintf(stderr, "class: %#lx\nadministrator: %d\nproject_dir: %d\nline: %s\n",
            GetPriorityClass(GetCurrentProcess()), is_administrator(), finds_project_directory(),
            GetCommandLineA());
}

static void do_spawn(char **words)
{
    wchar_t program[MAX_PATH], line[256];
    STARTUPINFOW startup = { .cb = sizeof startup };
    PROCESS_INFORMATION made;
    GetModuleFileNameW(NULL, program, MAX_PATH);
    swprintf(line, sizeof line / sizeof *line, L"child --child %ld", strtol(words[0], NULL, 10));
    if (!CreateProcessW(program, line, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, NULL, &startup,
                        &made))
        _Exit(97);
}

/* It knows nothing of the client, and the file "child_beats" grows while it runs. */
static int be_child(const char *megabytes)
{
    static char *volatile held;
    size_t size = strtoul(megabytes, NULL, 10) << 20;
    held = malloc(size + 1);
    if (held)
        memset(held, 1, size);
    for (; held; Sleep(50))
        write_text("child_beats", "a", ".");
    return EXIT_FAILURE;
}

static void do_hang(char **words)
{
    (void)words;
    Sleep(INFINITE);
}

static void do_deaf(char **words)
{
    (void)words;
    boinc_begin_critical_section();
}

static void do_crash(char **words)
{
    RaiseException(strtoul(words[0], NULL, 0), EXCEPTION_NONCONTINUABLE, 0, NULL);
}

static void do_exit(char **words)
{
    ExitProcess(strtoul(words[0], NULL, 0));
}

static void do_finish(char **words)
{
    boinc_finish((int)strtol(words[0], NULL, 0));
}

static const struct command {
    const char *name;
    int arguments;
    void (*run)(char **words);
} commands[] = {
    { "await", 1, do_await },           /* FILE: until it exists in the slot */
    { "say", 1, do_say },               /* TEXT, on stderr */
    { "write", 2, do_write },           /* NAME TEXT */
    { "checkpoint", 0, do_checkpoint }, /* a restart goes on from here */
    { "trickle", 1, do_trickle },       /* TEXT, with no word to the client */
    { "describe", 0, do_describe },     /* how it was started, on stderr */
    { "spawn", 1, do_spawn },           /* MEGABYTES for a detached child to keep resident */
    { "hang", 0, do_hang },             /* does nothing until it is ended */
    { "deaf", 0, do_deaf },             /* obeys no suspend, quit or abort from here on */
    { "crash", 1, do_crash },           /* CODE of an exception */
    { "exit", 1, do_exit },             /* STATUS, with no finish file */
    { "finish", 1, do_finish },         /* STATUS, through boinc_finish */
    { 0 },
};

int main(int argc, char **argv)
{
    char line[32];
    if (argc > 2 && strcmp(argv[1], "--child") == 0)
        return be_child(argv[2]);
    boinc_init();
    FILE *file = fopen(PLACE_FILE, "r");
    if (file && fgets(line, sizeof line, file))
        next_word = (int)strtol(line, NULL, 10);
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
            _Exit(98);
        }
        command->run(words + 1);
    }
    write_text("boinc_finish_called", "w", "0\n");
    _Exit(0);
}
