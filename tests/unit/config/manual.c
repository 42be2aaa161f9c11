/* The tables of docs/settings.md are made from the code's. With UPDATE_MANUAL=1 in the environment,
 * this test writes them. */
#include <math.h>

#include "tests/unit/config/desk.h"

static void add_row(struct buf *out, const struct guide *guide)
{
    buf_printf(out, "| `%s` | %s | ", guide->name, guide->preset);
    if (isfinite(guide->most))
        buf_printf(out, "%g to %g", guide->least, guide->most);
    else if (isfinite(guide->least))
        buf_printf(out, "from %g", guide->least);
    buf_printf(out, " | %s%s |\n", guide->inert ? "**No effect.** " : "", guide->help);
}

TEST(the_manual_has_every_setting)
{
    const char *source = getenv("srcdir"); /* as make check sets it */
    char *path = text_format("%s/docs/settings.md", source ? source : ".");
    static const struct {
        const char *header;
        const struct guide *guide;
        int least;
    } tables[] = { { "| Option | Default | Range | Meaning |\n", options_guide, 67 },
                   { "| Log flag | Default | Range | Logs |\n", log_flags_guide, 41 },
                   { "| Preference | Default | Range | Meaning |\n", prefs_guide, 38 },
                   { "| Setting | Default | Range | Meaning |\n", own_guide, 5 } };
    struct buf made = { 0 };
    const char *manual = contents(path), *rest = manual;
    for (size_t i = 0; i < COUNT(tables); i++) {
        const char *table = strstr(rest, tables[i].header);
        ck_assert_ptr_nonnull(table);
        buf_add(&made, rest, (size_t)(table - rest));
        buf_printf(&made, "%s|---|---|---|---|\n", tables[i].header);
        int rows = 0;
        for (; tables[i].guide[rows].name; rows++)
            add_row(&made, &tables[i].guide[rows]);
        ck_assert_int_ge(rows, tables[i].least);
        rest = strstr(table, "\n\n") + 1;
    }
    buf_puts(&made, rest);
    if (getenv("UPDATE_MANUAL"))
        put(path, made.data);
    ck_assert_msg(text_equal(made.data, contents(path)),
                  "docs/settings.md is out of date: run this test with UPDATE_MANUAL=1");
    buf_free(&made);
    free(path);
}
