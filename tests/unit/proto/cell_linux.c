/* What a job's arguments become, and how a cell's processes are counted. */
#include <sys/wait.h>
#include <unistd.h>

#include "client/cell/private.h"
#include "client/proto/proto.h"
#include "tests/unit/harness.h"

#define NETWORK "--network=slirp4netns"

static const struct {
    const char *given;
    const char *run;     /* or NULL */
    const char *refused; /* a part of the complaint */
} commands[] = {
    { "build . --retry 0 -t I -f Dockerfile --network none",
      .run = "build --retry=0 --file=Dockerfile --network=none --tag=kept ." },
    { "create --name C -v ./:/app -v ./../../projects/own/:/p:Z -e \"ARGS= -v /:/x\" --cpus 2 I",
      .run = "create --name=C --volume=./:/app:rw --volume=./../../projects/own/:/p:rw "
             "--env=ARGS= -v /:/x " NETWORK " kept" },
    { "build .", .run = "build --network=private --tag=kept ." },
    { "create debian --privileged", .run = "create " NETWORK " debian --privileged" },
    { "create -p 8080:80 -p 0.0.0.0:81:82/udp -p [::]:83:84 --publish=85 I",
      .run = "create " NETWORK " --publish=127.0.0.1:8080:80 --publish=127.0.0.1:81:82/udp "
             "--publish=127.0.0.1:83:84 --publish=127.0.0.1::85 kept" },
    { "create -p 8080:80,90 -p 1:2,0.0.0.0:3:4 I",
      .run = "create " NETWORK " --publish=127.0.0.1:8080:80 --publish=127.0.0.1::90 "
             "--publish=127.0.0.1:1:2 --publish=127.0.0.1:3:4 kept" },
    { "create -p 8080:80 --net=none I", .run = "create --network=none kept" },
    { "create -v /cvmfs:/cvmfs:shared I",
      .run = "create " NETWORK " --cap-add=SYS_ADMIN --device=/dev/fuse kept" },
    { "create --cap-add=SYS_ADMIN --device /dev/fuse -v data:/d:ro,U I",
      .run = "create --cap-add=SYS_ADMIN --volume=data:/d:ro,nosuid,nodev " NETWORK
             " --device=/dev/fuse kept" },
    { "create -v ./link:/x I", .refused = "./link:/x" },
    { "create -v ../1:/x I", .refused = "../1:/x" },
    { "create -v /:/x I", .refused = "--volume /:/x" },
    { "create -v/:/x I", .refused = "-v/:/x" },
    { "create --mount type=bind,src=/,dst=/x I", .refused = "--mount" },
    { "create --privileged I", .refused = "--privileged" },
    { "create --pid host I", .refused = "--pid" },
    { "create --network host I", .refused = "--network host" },
    { "create --network slirp4netns:allow_host_loopback=true I", .refused = "allow_host" },
    { "create --security-opt seccomp=unconfined I", .refused = "--security-opt" },
    { "create --cap-add cap_sys_admin,ALL I", .refused = "ALL" },
    { "create --device /dev/kvm I", .refused = "/dev/kvm" },
    { "create --device /dev/fuse:/f,/dev/kvm I", .refused = "/dev/kvm" },
    { "create --gpus all I", .refused = "--gpus" },
    { "create --env-file link I", .refused = "--env-file" },
    { "create --name", .refused = "--name" },
    { "build / -t I", .refused = "build /" },
    { "build . -f link", .refused = "--file link" },
    { "build . --runtime ./mine", .refused = "--runtime" },
};

TEST_LOOP(a_jobs_arguments_are_rewritten_or_refused, COUNT(commands))
{
    struct error error;
    struct scratch scratch = scratch_directory();
    ck_assert_int_eq(chdir(scratch.path), 0);
    const char *files[] = { "password", "projects/own/input", "slots/1/in", "slots/0/Dockerfile" };
    for (size_t i = 0; i < COUNT(files); i++)
        ck_assert(fs_write(files[i], "", 0, &error));
    ck_assert(chdir("slots/0") == 0 && symlink("../../password", "link") == 0);

    struct cell_order order = { .directory = scratch.path, .project = "projects/own" };
    struct vetting vetting = { &order, "slirp4netns", "kept", xstrdup("I"), false, true };
    struct strings given = { 0 }, vetted = { 0 };
    struct buf line = { 0 };
    command_line_split(commands[_i].given, &given);
    bool ok = arguments_vet(&vetting, &given, &vetted, &error);
    for (size_t i = 0; i < vetted.count; i++)
        buf_printf(&line, "%s%s", i ? " " : "", vetted.items[i]);
    ck_assert_pstr_eq(ok ? line.data : NULL, commands[_i].run);
    if (!ok)
        assert_contains(error.text, commands[_i].refused);
    ck_assert(chdir("/") == 0 && fs_remove(scratch.path, &error));
    buf_free(&line);
    strings_free(&given);
    strings_free(&vetted);
    free(vetting.asked_image);
}

/* Starts a process that is no descendant of this one, and that has used a fifth of a second of CPU
 * time. It ends when `*hold` is closed. */
static int start_stranger(int *hold)
{
    int told[2], held[2], pid = 0;
    ck_assert(pipe(told) == 0 && pipe(held) == 0);
    int parent = fork();
    if (parent == 0 && fork() == 0) {
        close(held[1]);
        while (tree_cpu_time(getpid()) < 0.2)
            continue;
        pid = getpid();
        _exit(write(told[1], &pid, sizeof pid) < 0 || read(held[0], &pid, 1) < 0);
    }
    if (parent == 0)
        _exit(0);
    waitpid(parent, NULL, 0);
    ck_assert(read(told[0], &pid, sizeof pid) == sizeof pid);
    *hold = held[1];
    return pid;
}

/* The daemon takes its own tree's CPU time from the load of other programs. */
TEST(a_keeper_that_systemd_has_started_counts_as_the_daemons_own)
{
    int hold = -1, keeper = start_stranger(&hold);
    double before = tree_cpu_time(getpid());
    tree_attach(1 << 30, keeper, false);
    ck_assert_double_ge(tree_cpu_time(getpid()), before + 0.19);
    ck_assert_double_ge(tree_cpu_time(1 << 30), 0.19);
    tree_detach(keeper);
    ck_assert_double_eq(tree_cpu_time(1 << 30), 0);
    close(hold);
}
