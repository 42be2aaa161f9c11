/* Access lists, command lines and what stands in for POSIX. */
#include "lib/os/access_windows.h"
#include "tests/unit/harness.h"

#include <sddl.h> /* after windows.h */
#include <shellapi.h>

static const struct {
    const char *given, *kept;
    bool had_crowd;
} lists[] = {
    /* As ProgramData has it, and as BOINC's installer leaves its directory. */
    { "D:(A;OICI;FA;;;CO)(A;OICI;FR;;;BU)(A;CI;FW;;;BU)", "D:P(A;OICI;0x1f01ff;", true },
    { "D:(A;OICI;FR;;;S-1-5-21-1-2-3-1005)(A;OICI;FR;;;WD)(A;OICI;FR;;;AU)",
      "D:P(A;OICI;0x120089;;;S-1-5-21-1-2-3-1005)(A;OICI;0x1f01ff;", true },
    { "D:(D;OICI;FA;;;S-1-5-21-1-2-3-1006)(D;OICI;FA;;;BG)(A;;FX;;;S-1-5-21-1-2-3-1007)",
      "D:P(D;OICI;0x1f01ff;;;S-1-5-21-1-2-3-1006)(A;OICI;0x1f01ff;", false },
};

TEST_LOOP(a_closed_list_keeps_named_accounts_and_no_crowd, COUNT(lists))
{
    PSECURITY_DESCRIPTOR descriptor = NULL;
    ACL *list = NULL;
    BOOL present = FALSE, defaulted = FALSE;
    char *user = NULL;
    bool had_crowd = false;
    ck_assert(ConvertStringSecurityDescriptorToSecurityDescriptorA(lists[_i].given, SDDL_REVISION_1,
                                                                   &descriptor, NULL));
    ck_assert(GetSecurityDescriptorDacl(descriptor, &present, &list, &defaulted) &&
              ConvertSidToStringSidA(own_sid(), &user));
    char *closed = access_without_public_groups(list, &had_crowd);
    char *expected = text_format("%s;;%s)(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)", lists[_i].kept, user);
    ck_assert_str_eq(closed, expected);
    ck_assert(had_crowd == lists[_i].had_crowd);
    free(expected);
    free(closed);
    LocalFree(user);
    LocalFree(descriptor);
}

static const char *const words[] = { "",       "a b",        "D:\\",       "D:\\a b\\\\",    "\"",
                                     "a\\\"b", "\\\\\"\" x", "größe 日本", "\\\\host\\share" };

TEST_LOOP(a_word_comes_through_a_command_line, COUNT(words))
{
    struct buf line = { 0 };
    int count = 0;
    buf_puts(&line, "program");
    command_line_add(&line, words[_i]);
    command_line_add(&line, "last");
    wchar_t *wide = wide_from(line.data), **parts = CommandLineToArgvW(wide, &count);
    ck_assert_int_eq(count, 3);
    char *word = text_from_wide(parts[1]);
    ck_assert_str_eq(word, words[_i]);
    free(word);
    LocalFree(parts);
    free(wide);
    buf_free(&line);
}

TEST(paths_are_made_whole)
{
    static const char *const paths[][2] = { { "C:/a/./b/../c", "\\\\?\\C:\\a\\c" },
                                            { "//host/share/a", "\\\\?\\UNC\\host\\share\\a" },
                                            { "\\\\?\\C:\\a", "\\\\?\\C:\\a" } };
    for (size_t i = 0; i < COUNT(paths); i++) {
        wchar_t *wide = wide_path(paths[i][0]);
        char *whole = text_from_wide(wide);
        ck_assert_str_eq(whole, paths[i][1]);
        free(whole);
        free(wide);
    }
}

TEST(dates_have_the_conversions_of_c99)
{
    struct buf out = { 0 };
    set_time_zone("UTC");
    date_write(&out, "%a %b %e %T %Y, %F %R %%e", 1e9);
    ck_assert_str_eq(out.data, "Sun Sep  9 01:46:40 2001, 2001-09-09 01:46 %e");
    buf_free(&out);
}

TEST(text_is_found_in_either_case)
{
    ck_assert_str_eq(strcasestr("a Task", "tAS"), "Task");
    ck_assert(strcasestr("", "") && !strcasestr("task", "tasks"));
}
