/* The container app: counts the grid points in a circle by walking along its edge.
 *
 * It is its own wrapper. Like BOINC's docker_wrapper it gives "podman" a Dockerfile, and runs the
 * image with the slot mounted. The image needs no registry, since it holds only this program and
 * the libraries that it has loaded. */
#include <inttypes.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "demo/apps/app.h"

#define INSIDE_FLAG "--inside"
#define SUMS "sums" /* one for each step, which the container leaves in the slot */

enum { PATH_SIZE = 512 };

/* The points in the rows from `first` to before `end`, and in their mirror images. */
static uint64_t count_rows(uint64_t radius, uint64_t first, uint64_t end)
{
    uint64_t points = 0;
    for (uint64_t x = radius, y = first; y < end; y++) {
        while (x * x + y * y > radius * radius)
            x--;
        points += (y ? 2 : 1) * (2 * x + 1);
    }
    return points;
}

static int count_inside(uint64_t radius)
{
    uint64_t sums[STEPS];
    for (unsigned step = 0; step < STEPS; step++)
        sums[step] =
            count_rows(radius, step_start(radius + 1, step), step_start(radius + 1, step + 1));
    FILE *file = fopen("/app/" SUMS, "wb");
    return !file || fwrite(sums, sizeof sums, 1, file) != 1 || fclose(file) != 0;
}

static void copy_into_image(const char *from, const char *name)
{
    char path[PATH_SIZE], block[1 << 16];
    snprintf(path, sizeof path, "image/%s", name);
    FILE *in = fopen(from, "rb"), *out = in ? fopen(path, "wb") : NULL;
    if (!out)
        app_fail("cannot copy %s", from);
    for (size_t size; (size = fread(block, 1, sizeof block, in)) > 0;)
        fwrite(block, 1, size, out);
    if (fchmod(fileno(out), 0755) != 0 || fclose(out) != 0)
        app_fail("cannot write %s", path);
    fclose(in);
}

static int copy_library(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *slash = strrchr(library->dlpi_name, '/');
    if (slash)
        copy_into_image(library->dlpi_name,
                        library->dlpi_addr == getauxval(AT_BASE) ? "loader" : slash + 1);
    return 0;
}

static void podman(char *const words[])
{
    int status = 1;
    pid_t child = 0;
    if (posix_spawnp(&child, "podman", NULL, NULL, words, environ) != 0)
        app_fail("cannot run podman");
    while (waitpid(child, &status, 0) < 0) /* the API's timer interrupts it */
        continue;
    if (status != 0)
        app_fail("podman %s has failed", words[1]);
}

#define PODMAN(...) podman((char *[]){ "podman", __VA_ARGS__, NULL })

static void run_container(uint64_t radius)
{
    mkdir("image", 0755);
    copy_into_image("/proc/self/exe", "boxed");
    dl_iterate_phdr(copy_library, NULL);
    FILE *dockerfile = fopen("image/Dockerfile", "w");
    if (!dockerfile || fputs("FROM scratch\nCOPY . /box/\n", dockerfile) < 0 ||
        fclose(dockerfile) != 0)
        app_fail("cannot write the Dockerfile");

    /* The name is new in each run, since an earlier one may have left its container. */
    char name[32], argument[32];
    snprintf(name, sizeof name, "boxed%.0f", time_of_day());
    snprintf(argument, sizeof argument, "%" PRIu64, radius);
    PODMAN("build", "image", "-t", "boxed");
    PODMAN("create", "--name", name, "--network", "none", "-v", "./:/app", "boxed", "/box/loader",
           "--library-path", "/box", "/box/boxed", INSIDE_FLAG, argument);
    PODMAN("start", name);
    PODMAN("wait", name);
}

static bool read_sums(uint64_t sums[STEPS])
{
    FILE *file = fopen(SUMS, "rb");
    bool ok = file && fread(sums, sizeof *sums, STEPS, file) == STEPS;
    if (file)
        fclose(file);
    return ok;
}

static uint64_t count_in_container(const struct problem *problem, unsigned step)
{
    uint64_t sums[STEPS];
    if (!read_sums(sums)) {
        run_container(problem->size);
        if (!read_sums(sums))
            app_fail("the container has left no answer");
    }
    return sums[step];
}

static const char *open_engine(void)
{
    return "a container";
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], INSIDE_FLAG) == 0)
        _exit(count_inside(strtoull(argv[2], NULL, 10)));
    return app_main(&(struct app){ open_engine, count_in_container }, argc, argv);
}
