/* Where Windows' files differ. */
#include "tests/unit/config/desk.h"

#include <winioctl.h> /* after windows.h */

static const char *const strange[] = {
    "C:x",
    "C:/Windows/x",
    "a.exe:s",
    "app_info.xml::$DATA",
    "app_info.xml ",
    "app_info.xml. ",
    "nul",
    "NUL.txt",
    "d/aux .c",
    "con/x",
    "COM1",
    "lpt\xc2\xb2.log",
    "CONIN$",
    "d./x",
    "d /x",
    "a*",
    "a?",
    "a|b",
    "a\"b",
    "\\\\host\\x",
};

TEST_LOOP(a_name_that_windows_takes_for_something_else_is_refused, COUNT(strange))
{
    ck_assert_msg(!file_name_is_safe(strange[_i]), "%s", strange[_i]);
}

TEST(names_that_only_look_like_those_are_taken)
{
    static const char *const plain[] = { "null",  "config.xml", "com10", "com",      "auxiliary/x",
                                         "./x.1", "a//b",       "x.con", "a b/.x~1", "lpt" };
    for (size_t i = 0; i < COUNT(plain); i++)
        ck_assert_msg(file_name_is_safe(plain[i]), "%s", plain[i]);
}

TEST(a_projects_file_cannot_be_changed_under_another_spelling)
{
    struct error error;
    struct desk *desk = desk_new();
    put("projects/p/bin/app.exe", "signed");
    put("projects/p/other", "unsigned");
    static const char *const spellings[] = { "projects/p/bin/APP.exe", "projects/p/Bin/app.exe" };
    for (size_t i = 0; i < COUNT(spellings); i++) {
        ck_assert(!fs_rename("projects/p/other", spellings[i], &error));
        assert_contains(error.text, "another file's name");
        ck_assert(!fs_write(spellings[i], "", 0, &error));
        ck_assert(!fs_open(spellings[i], FS_APPEND, &error));
        ck_assert(fs_remove(spellings[i], &error));
        ck_assert_str_eq(contents(spellings[i]), "signed");
    }
    desk_free(desk);
}

TEST(a_long_path_in_any_script_is_a_path_like_others)
{
    struct error error;
    struct strings names = { 0 };
    struct desk *desk = desk_new();
    char *path = text_format("slots/0/%0200d/%0200d/größe-日本-😀", 1, 2);
    put(path, "a\nb\r\n\x1a.");
    ck_assert_int_eq(fs_size(path), 7);
    ck_assert_str_eq(contents(path), "a\nb\r\n\x1a.");
    ck_assert(fabs(fs_time(path) - (double)time(NULL)) < 600);
    *strrchr(path, '/') = '\0';
    ck_assert(fs_list(path, &names, &error) && names.count == 1);
    ck_assert_str_eq(names.items[0], "größe-日本-😀");
    ck_assert_double_eq(fs_tree_size("slots"), 7);
    ck_assert(fs_remove("slots/0", &error) && !fs_exists("slots/0"));
    strings_free(&names);
    free(path);
    desk_free(desk);
}

TEST(the_c_library_takes_utf8_names)
{
    struct desk *desk = desk_new();
    put("größe-日本", "");
    FILE *file = fopen("größe-日本", "rb");
    ck_assert(file && fclose(file) == 0);
    desk_free(desk);
}

TEST(open_and_read_only_files_are_moved_replaced_and_removed)
{
    struct error error;
    struct desk *desk = desk_new();
    FILE *open = fs_open("slots/0/d/open", FS_APPEND, &error);
    ck_assert(fputs("12", open) >= 0 && fflush(open) == 0);
    ck_assert_int_eq(fs_size("slots/0/d/open"), 2);
    ck_assert(fs_sync("slots/0/d/open", &error) && fs_rename("slots/0/d/open", "moved", &error));
    ck_assert(fputs("3", open) >= 0 && fs_close(open, "moved", true, &error));
    ck_assert_str_eq(contents("moved"), "123");
    put("slots/0/d/fixed", "");
    ck_assert(SetFileAttributesA("moved", FILE_ATTRIBUTE_READONLY) &&
              SetFileAttributesA("slots/0/d/fixed", FILE_ATTRIBUTE_READONLY));
    error.code = 0;
    ck_assert(fs_sync("moved", &error) && !error.code && fs_replace("moved", "new", 3, &error));
    ck_assert_str_eq(contents("moved"), "new");
    ck_assert(fs_remove("slots/0", &error) && !fs_exists("slots/0"));
    ck_assert(!fs_sync("absent", &error) && !fs_open("slots", FS_READ, &error));
    desk_free(desk);
}

static DWORD WINAPI let_go_soon(void *handle)
{
    Sleep(50);
    return (DWORD)CloseHandle(handle);
}

static HANDLE hold(const char *path)
{
    return CreateFileA(path, GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL);
}

TEST(a_file_that_a_scanner_holds_is_waited_for_and_one_that_stays_held_is_kept)
{
    struct error error;
    struct desk *desk = desk_new();
    put("file", "old");
    CloseHandle(CreateThread(NULL, 0, let_go_soon, hold("file"), 0, NULL));
    ck_assert_msg(fs_replace("file", "new", 3, &error), "%s", error.text);
    HANDLE held = hold("file");
    ck_assert_int_eq(fs_lock_holder("file"), -1);
    ck_assert(!fs_replace("file", "lost", 4, &error) && !fs_exists("file%new"));
    CloseHandle(held);
    ck_assert_int_eq(fs_lock_holder("file"), 0);
    ck_assert_str_eq(contents("file"), "new");
    desk_free(desk);
}

TEST(sizes_and_offsets_pass_four_gigabytes)
{
    const int64_t distant = 5LL << 30;
    struct error error;
    struct desk *desk = desk_new();
    FILE *file = fs_open("big", FS_CREATE, &error);
    DWORD unused = 0;
    DeviceIoControl(handle_of(file), FSCTL_SET_SPARSE, NULL, 0, NULL, 0, &unused, NULL);
    ck_assert(fs_seek(file, distant) && fputs("end", file) >= 0);
    ck_assert(fs_close(file, "big", false, &error) && fs_size("big") == distant + 3);
    struct buf tail = { 0 };
    ck_assert(fs_read_tail("big", 2, &tail, &error));
    ck_assert_str_eq(tail.data, "nd");
    buf_free(&tail);
    desk_free(desk);
}
