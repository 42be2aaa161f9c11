/* The catalogues that were built. */
#include "lib/fs.h"
#include "lib/retell.h"
#include "tests/unit/harness.h"

static char *with_values(const char *format, int count)
{
    struct buf text = { 0 };
    for (int names = 0; *format; format++)
        if (*format != '%' || *++format == '%') {
            buf_putc(&text, *format);
        } else {
            format += strspn(format, "0123456789.*hlz");
            buf_printf(&text, *format == 's' ? "name%d" : "%d", *format == 's' ? names++ : count);
        }
    return buf_take(&text);
}

/* Formats that differ only in a precision print the same, and are translated the same. */
static void check_entry(const struct catalogue *catalogue, const struct catalogue_entry *entry,
                        int count)
{
    const char *english = entry->english, *plural = english + strlen(english) + 1;
    bool counted = plural < entry->english_end;
    char *text = with_values(counted && count != 1 ? plural : english, count),
         *wanted = with_values(catalogue_text(entry, catalogue_form(catalogue, count)), count);
    struct buf told = { 0 };
    retell(&told, catalogue, text);
    ck_assert_str_eq(told.data, wanted);
    buf_free(&told);
    free(text);
    free(wanted);
}

TEST(no_message_is_mistaken_for_another)
{
    struct strings names = { 0 };
    struct error error;
    size_t checked = 0;
    ck_assert_msg(fs_list("share/locale", &names, &error), "%s", error.text);
    for (size_t i = 0; i < names.count; i++) {
        char *path = text_format("share/locale/%s/LC_MESSAGES/gleaner.mo", names.items[i]);
        struct catalogue *catalogue = catalogue_read(path, names.items[i]);
        for (size_t index = 1; catalogue && index < catalogue->count; index++) {
            struct catalogue_entry entry = catalogue_at(catalogue, index);
            bool of_page = strchr(entry.english, '{');
            for (int count = 1; !of_page && count <= 2; count++, checked++)
                check_entry(catalogue, &entry, count);
        }
        catalogue_free(catalogue);
        free(path);
    }
    ck_assert_uint_gt(checked, 1000);
    strings_free(&names);
}
