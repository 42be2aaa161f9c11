#include "demo/screen.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/os/os.h"

enum { LABEL_WIDTH = 18, BAR_WIDTH = 24, BAR_LINE_WIDTH = 68 };

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define PLAIN "\033[0m"

/* A bar that wrapped could not be erased by counting rows. */
struct screen screen_open(void)
{
    struct winsize size = { 0 };
    bool terminal =
        ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && !text_equal(getenv("TERM"), "dumb");
    return (struct screen){ .live = terminal && (!size.ws_col || size.ws_col > BAR_LINE_WIDTH),
                            .colour = terminal && text_is_empty(getenv("NO_COLOR")),
                            .unicode = language_locale_is_utf8() };
}

static const char *style(const struct screen *screen, const char *code)
{
    return screen->colour ? code : "";
}

void screen_clear(struct screen *screen)
{
    if (screen->rows)
        printf("\r\033[%dA\033[J", screen->rows);
    screen->rows = 0;
}

void screen_line(struct screen *screen, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    screen_clear(screen);
    vprintf(format, arguments);
    putchar('\n');
    va_end(arguments);
}

void screen_heading(struct screen *screen, const char *text)
{
    screen_line(screen, "\n%s%s%s", style(screen, BOLD), text, style(screen, PLAIN));
}

void screen_item(struct screen *screen, enum mark mark, const char *label, const char *text)
{
    static const struct {
        const char *colour, *sign, *ascii;
    } marks[] = { [MARK_GOOD] = { "\033[32m", "✓", "+" },
                  [MARK_BAD] = { "\033[31m", "✗", "!" },
                  [MARK_ABSENT] = { DIM, "-", "-" } };
    const char *plain = style(screen, PLAIN);
    struct buf padded = { 0 };
    text_add_padded(&padded, -LABEL_WIDTH, label);
    screen_line(screen, "  %s%s%s %s %s%s%s", style(screen, marks[mark].colour),
                screen->unicode ? marks[mark].sign : marks[mark].ascii, plain, padded.data,
                style(screen, mark == MARK_ABSENT ? DIM : ""), text, plain);
    buf_free(&padded);
}

void screen_bar(struct screen *screen, const char *label, double fraction, const char *remark)
{
    static const char *const cells[2][2] = { { ".", "#" }, { "─", "━" } };
    printf("    %-*s ", LABEL_WIDTH, label);
    for (int i = 0; i < BAR_WIDTH; i++) {
        bool full = i + 0.5 < fraction * BAR_WIDTH;
        printf("%s%s", style(screen, full ? "\033[0;36m" : "\033[0;2m"),
               cells[screen->unicode][full]);
    }
    printf("%s %3.0f%%%s%s\n", style(screen, PLAIN), 100 * fraction, *remark ? " " : "", remark);
    screen->rows += screen->live;
}
