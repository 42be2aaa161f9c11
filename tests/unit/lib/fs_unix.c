/* Links, modes and mapped files. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/config/desk.h"

TEST(no_link_that_an_app_planted_is_followed)
{
    struct error error;
    struct hex128 digest;
    struct desk *desk = desk_new();
    ck_assert(fs_write("secret", "key", 3, &error) && fs_write("slots/0/own", "x", 1, &error));
    ck_assert(symlink("../../secret", "slots/0/file") == 0 && symlink("../..", "slots/0/dir") == 0);
    ck_assert(mkfifo("slots/0/pipe", 0600) == 0);
    static const char *const paths[] = { "slots/0/file", "slots/0/dir/secret", "slots/0/pipe" };
    for (size_t i = 0; i < COUNT(paths); i++) {
        ck_assert_int_eq(fs_size(paths[i]), -1);
        ck_assert(!fs_md5(paths[i], &digest, &error));
        ck_assert(!fs_open(paths[i], FS_APPEND, &error));
        ck_assert(!fs_make_executable(paths[i], &error));
    }
    ck_assert(!fs_write("slots/0/dir/secret", "", 0, &error));
    ck_assert(!fs_write("slots/0/dir/new/file", "", 0, &error));
    ck_assert(!fs_rename("slots/0/dir/secret", "stolen", &error));
    ck_assert(!fs_rename("slots/0/own", "slots/0/dir/secret", &error));
    ck_assert(!fs_remove("slots/0/dir/secret", &error));
    ck_assert(fs_write("slots/0/file", "replaced", 8, &error));
    ck_assert(fs_remove("slots/0", &error) && !fs_exists("slots/0"));
    ck_assert_str_eq(contents("secret"), "key");
    desk_free(desk);
}

TEST(the_user_may_link_slots_and_settings_elsewhere)
{
    struct error error;
    struct stat status;
    struct desk *desk = desk_new();
    ck_assert(fs_write("elsewhere/config", "old", 3, &error));
    ck_assert(symlink("elsewhere", "slots") == 0 && symlink("elsewhere/config", "config") == 0);
    ck_assert(fs_write("slots/0/a/b", "deep", 4, &error) &&
              fs_copy("slots/0/a/b", "slots/1/c", &error));
    ck_assert_str_eq(contents("elsewhere/1/c"), "deep");
    ck_assert(fs_replace("config", "new", 3, &error));
    ck_assert_str_eq(contents("elsewhere/config"), "new");
    ck_assert(fs_replace("fresh", "", 0, &error) && stat("fresh", &status) == 0);
    ck_assert_int_eq(status.st_mode & 0777, 0600);
    ck_assert_double_eq(fs_tree_size("elsewhere"), 11);
    desk_free(desk);
}

/* As on Debian. Root can write anywhere, so the test gives that up. */
TEST(a_link_into_a_directory_that_takes_no_new_file_is_written_through)
{
    struct desk *desk = desk_new();
    struct error error;
    bool root = geteuid() == 0;
    put("etc/options", "a longer text than the new one");
    ck_assert(symlink("etc/options", "config") == 0 && chmod("etc/options", 0666) == 0);
    ck_assert(chmod("etc", 0555) == 0 && chmod(".", 0755) == 0);
    ck_assert(!root || setresuid(1, 1, 0) == 0);
    ck_assert_msg(fs_replace("config", "new", 3, &error), "%s", error.text);
    ck_assert(!root || setresuid(0, 0, 0) == 0);
    ck_assert_str_eq(contents("etc/options"), "new");
    desk_free(desk);
}

TEST(a_channel_holds_one_message_and_survives_truncation)
{
    struct error error;
    char text[CHANNEL_SIZE];
    struct desk *desk = desk_new();
    struct segment *client = segment_create("slots/0", -1, &error),
                   *app = segment_open("slots/0", &error);
    ck_assert(channel_send(client, CHANNEL_CONTROL, "<quit/>"));
    ck_assert(!channel_send(client, CHANNEL_CONTROL, "<abort/>"));
    ck_assert(!channel_receive(app, CHANNEL_STATUS, text));
    ck_assert(channel_receive(app, CHANNEL_CONTROL, text));
    ck_assert_str_eq(text, "<quit/>");
    ck_assert(truncate("slots/0/boinc_mmap_file", 0) == 0);
    ck_assert(!channel_send(client, CHANNEL_HEARTBEAT, "<heartbeat/>"));
    segment_close(client);
    segment_close(app);
    desk_free(desk);
}
