#include "tests/unit/config/desk.h"

TEST(reading_stops_at_the_limit)
{
    struct error error;
    struct buf text = { 0 };
    struct desk *desk = desk_new();
    ck_assert(fs_write("file", "0123456789", 10, &error));
    ck_assert(fs_read_head("file", 2, &text, &error) && fs_read_tail("file", 3, &text, &error));
    ck_assert_str_eq(text.data, "01789");
    ck_assert(!fs_read("file", 9, &text, &error) && error.code == ERR_TOO_BIG);
    ck_assert(!fs_read("absent", 9, &text, &error) && error.code == ERR_NOT_FOUND);
    buf_free(&text);
    desk_free(desk);
}

TEST(files_are_made_copied_listed_and_removed)
{
    struct error error;
    struct strings names = { 0 };
    double total = 0;
    struct desk *desk = desk_new();
    put("slots/0/a/b", "longer");
    put("slots/0/a/b", "deep");
    ck_assert(fs_copy("slots/0/a/b", "slots/0/c", &error) &&
              fs_replace("slots/0/B", "x", 1, &error));
    ck_assert(fs_rename("slots/0/c", "slots/0/B", &error) && fs_sync_parent("slots/0/B", &error));
    ck_assert_str_eq(contents("slots/0/B"), "deep");
    ck_assert(fs_list("slots/0", &names, &error) && names.count == 2);
    ck_assert_str_eq(names.items[0], "B");
    ck_assert(fs_tree_size("slots") == 8 && fs_tree_size("absent") == 0 &&
              fs_size("slots/0/a") == -1);
    ck_assert(fs_free_space("slots/0/B", &total) > 0 && total > 0);
    ck_assert(!fs_list("absent", &names, &error) && error.code == ERR_NOT_FOUND);
    ck_assert(!fs_write("slots/0/B/below", "", 0, &error));
    ck_assert(fs_remove("slots/0", &error) && !fs_exists("slots/0"));
    ck_assert(fs_remove("slots/0/a/b", &error));
    strings_free(&names);
    desk_free(desk);
}

TEST_LOOP(a_password_is_read_as_notepad_saves_it, 3)
{
    static const char *const saved[] = { "\xff\xfe\xe4\0=\xd8\0\xde\r\0\n\0",
                                         "\xfe\xff\0\xe4\xd8=\xde\0\0\r\0\n",
                                         "\xef\xbb\xbf\xc3\xa4\xf0\x9f\x98\x80\r\n\n" };
    struct error error;
    struct desk *desk = desk_new();
    ck_assert(fs_write("password", saved[_i], 12, &error));
    char *password = text_file_first_line("password", &error);
    ck_assert_pstr_eq(password, "ä😀");
    free(password);
    desk_free(desk);
}
