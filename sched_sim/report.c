/* The HTML report: inline SVG, with no script and nothing fetched. */
#include <math.h>

#include "lib/os/os.h"
#include "lib/xml/xml.h"
#include "sched_sim/outlook.h"
#include "sched_sim/output.h"
#include "sched_sim/trace.h"

/* A plot is drawn WIDTH units wide and stretched to the page. Its labels are not, so they keep
 * their size on a phone. */
enum { WIDTH = 960, TOP = 8, AXIS = 26, PLOT_HEIGHT = 170, TITLE_MOST = 9, TICKS_MOST = 5 };

static const char style[] =
    ":root{color-scheme:light dark;--ink:#1d2125;--soft:#5d666e;--line:#dde1e5;--page:#fff}"
    "@media(prefers-color-scheme:dark){:root{--ink:#e6e9ec;--soft:#9aa4ad;--line:#3a4046;"
    "--page:#17191c}}"
    "body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--page);"
    "max-width:1100px;margin:2em auto;padding:0 1em}"
    "body,td{overflow-wrap:anywhere}td+td{white-space:nowrap}th{overflow-wrap:normal}"
    "h1{font-size:1.6em;margin:0}h2{font-size:1.1em;margin:1.6em 0 0}"
    "p{color:var(--soft);margin:.2em 0 .6em}"
    "dl{display:flex;flex-wrap:wrap;gap:.7em}dl div{flex:1 1 9em;border:1px solid var(--line);"
    "border-radius:6px;padding:.5em .8em}dt{color:var(--soft)}dt::first-letter{text-transform:"
    "uppercase}dd{margin:0;font-size:1.5em}dd+dd{font-size:.9em;color:var(--soft)}"
    "table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}"
    "td,th{text-align:right;padding:.25em .35em;border-bottom:1px solid var(--line)}"
    "@media(max-width:480px){table{font-size:13px}td,th{padding:.25em .2em}}"
    "td:first-child,th:first-child{text-align:left}"
    "i{display:inline-block;width:.8em;height:.8em;margin-right:.5em;border-radius:2px;"
    "background:currentColor}"
    "figure{margin:0 1.2em 0 76px}figure>svg{width:100%;display:block;overflow:visible}"
    "path{vector-effect:non-scaling-stroke}text{font-size:12px;fill:var(--soft)}"
    ".grid{stroke:var(--line)}.fill{fill:currentColor}.off{color:var(--line)}"
    ".line{fill:none;stroke:currentColor;stroke-width:1.6}"
    ".target{stroke-dasharray:5 "
    "4;stroke-width:1}.miss{stroke:#d7263d;stroke-width:7;stroke-linecap:round}";

struct page {
    const struct world *world;
    const struct trace *trace;
    struct buf *out;
    struct buf *labels; /* of the plot that is being drawn */
};

static double x_of(const struct page *page, double sample)
{
    return WIDTH * sample / (double)page->trace->capacity;
}

static const struct project_sample *sample_of(const struct page *page, size_t sample, size_t site)
{
    return &page->trace->projects[sample * page->world->site_count + site];
}

static const char *title_of(const struct page *page, size_t site)
{
    return project_title(page->world->sites[site].project);
}

/* The least of 1, 2 and 5 times a power of ten that is at least `value`. */
static double round_up(double value)
{
    double unit = pow(10, floor(log10(value)));
    return unit * (value <= unit ? 1 : value <= 2 * unit ? 2 : value <= 5 * unit ? 5 : 10);
}

static void add_label(const struct page *page, double y, const char *text)
{
    size_t length = strnlen(text, TITLE_MOST);
    while (text[length] && (text[length] & 0xc0) == 0x80)
        length--;
    char *shown = xstrndup(text, length);
    buf_printf(page->labels, "<text x='-6' y='%.1f' text-anchor='end'>", y + 4);
    xml_escape(page->labels, shown);
    buf_puts(page->labels, text[length] ? "…</text>" : "</text>");
    free(shown);
}

/* Opens a section and its picture, with the time axis. */
static void open_plot(const struct page *page, const char *title, const char *note, double height)
{
    double duration = page->world->conditions.duration;
    double unit = duration > 2 * DAY ? DAY : duration > 2 * HOUR ? HOUR : 60;
    double span = duration / unit, step = round_up(span / TICKS_MOST);
    buf_printf(page->out,
               "<h2>%s</h2><p>%s</p>\n<figure><svg height='%.0f' role='img'><title>%s</title>"
               "<svg viewBox='0 0 %d %.0f' preserveAspectRatio='none'>",
               title, note, TOP + height + AXIS, title, WIDTH, TOP + height + AXIS);
    for (int tick = 0; tick * step <= span + SLACK; tick++) {
        double part = tick * step / span;
        buf_printf(page->out, "<path class='grid' d='M%.1f %dv%.0f'/>", WIDTH * part, TOP,
                   height + 4);
        buf_printf(page->labels, "<text x='%.1f%%' y='%.0f' text-anchor='middle'>%g %s</text>",
                   100 * part, TOP + height + 18, tick * step,
                   unit == DAY    ? _("d")
                   : unit == HOUR ? _("h")
                                  : _("min"));
    }
}

static void close_plot(const struct page *page)
{
    buf_printf(page->out, "</svg>%s</svg></figure>\n", buf_text(page->labels));
    buf_free(page->labels);
}

/* Draws the scale for values up to `most`, and returns the value at its top. */
static double add_scale(const struct page *page, double most, const char *unit)
{
    double step = round_up(greater(most, 4) / 4);
    int ticks = (int)greater(ceil(most / step), 1);
    for (int tick = 0; tick <= ticks; tick++) {
        double y = TOP + PLOT_HEIGHT * (1 - (double)tick / ticks);
        char *label = text_format("%.0f%s", tick * step, unit);
        buf_printf(page->out, "<path class='grid' d='M0 %.1fh%d'/>", y, WIDTH);
        add_label(page, y, label);
        free(label);
    }
    return ticks * step;
}

static void open_path(const struct page *page, const char *kind, size_t site)
{
    buf_printf(page->out, "\n<path class='%s p%zu' d='", kind, site);
}

static void close_path(const struct page *page, size_t site)
{
    buf_puts(page->out, "'><title>");
    xml_escape(page->out, title_of(page, site));
    buf_puts(page->out, "</title></path>");
}

static void add_point(const struct page *page, size_t sample, double part)
{
    buf_printf(page->out, "%c%.1f %.1f", sample ? 'L' : 'M', x_of(page, (double)sample + 0.5),
               TOP + PLOT_HEIGHT * (1 - part));
}

struct row_place {
    double y, height;
};

static void add_stretches(const struct page *page, const struct row_place *places, int owner)
{
    const struct trace *trace = page->trace;
    for (size_t row = 0; row < trace->rows; row++)
        for (size_t from = 0, to = 0; from < trace->count; from = ++to) {
            while (to < trace->count && trace->owners[to * trace->rows + row] == owner)
                to++;
            if (to > from)
                buf_printf(page->out, "M%.1f %.1fH%.1fv%.1fH%.1fz", x_of(page, (double)from),
                           places[row].y, x_of(page, (double)to), places[row].height,
                           x_of(page, (double)from));
        }
}

static void add_devices(const struct page *page)
{
    const struct trace *trace = page->trace;
    const struct workload *workload = &page->world->client->workload;
    struct row_place *places = xcalloc(trace->rows, sizeof *places);
    double y = TOP;
    for (int r = 0; r < workload->resource_count; r++) {
        size_t rows = trace->first_row[r + 1] - trace->first_row[r];
        double pitch = rows <= 24 ? 15 : rows <= 64 ? 5 : 2;
        for (size_t i = 0; i < rows; i++) {
            places[trace->first_row[r] + i] = (struct row_place){ y, pitch - (pitch > 2) };
            char *label = text_format("%s %zu", workload->resources[r].name,
                                      i * (size_t)workload->resources[r].count / rows);
            if (i % (rows <= 24 ? 1 : 16) == 0)
                add_label(page, y + 7, label);
            free(label);
            y += pitch;
        }
        y += rows ? 8 : 0;
    }
    open_plot(page, _("Devices"),
              _("Each row is a CPU or a GPU, in the colour of the project that uses it. Blank is "
                "idle, and grey is off or suspended."),
              y - TOP - 8);
    buf_puts(page->out, "<path class='fill off' d='");
    add_stretches(page, places, OWNER_OFF);
    buf_puts(page->out, "'/>");
    for (size_t site = 0; site < page->world->site_count; site++) {
        open_path(page, "fill", site);
        add_stretches(page, places, (int)site);
        close_path(page, site);
    }
    close_plot(page);
    free(places);
}

static double jobs_up_to(const struct page *page, size_t sample, size_t sites)
{
    double jobs = 0;
    for (size_t site = 0; site < sites; site++)
        jobs += sample_of(page, sample, site)->jobs;
    return jobs;
}

static void add_queue(const struct page *page)
{
    size_t sites = page->world->site_count, count = page->trace->count;
    double most = 0;
    for (size_t sample = 0; sample < count; sample++)
        most = greater(most, jobs_up_to(page, sample, sites));
    open_plot(page, _("Tasks on hand"), _("Tasks that are queued or running, stacked by project."),
              PLOT_HEIGHT);
    double top = add_scale(page, most, "");
    for (size_t site = sites; count && site-- > 0;) {
        open_path(page, "fill", site);
        for (size_t sample = 0; sample < count; sample++)
            add_point(page, sample, jobs_up_to(page, sample, site + 1) / top);
        buf_printf(page->out, "V%dH%.1fz", TOP + PLOT_HEIGHT, x_of(page, 0.5));
        close_path(page, site);
    }
    close_plot(page);
}

static double percent_received(const struct page *page, size_t sample, size_t site)
{
    double all = 0;
    for (size_t other = 0; other < page->world->site_count; other++)
        all += sample_of(page, sample, other)->received;
    return all > 0 ? 100 * sample_of(page, sample, site)->received / all : 0;
}

static void add_shares(const struct page *page)
{
    const struct world *world = page->world;
    size_t count = page->trace->count;
    double most = 0;
    for (size_t site = 0; site < world->site_count; site++) {
        most = greater(most, 100 * figures_share(world, &world->sites[site]));
        for (size_t sample = count / 10; sample < count; sample++)
            most = greater(most, percent_received(page, sample, site));
    }
    open_plot(page, _("Shares"),
              _("Each project's part of all computing so far. Its target is dashed."), PLOT_HEIGHT);
    double top = add_scale(page, lesser(most, 100), "%");
    for (size_t site = 0; site < world->site_count; site++) {
        open_path(page, "line target", site);
        buf_printf(page->out, "M0 %.1fh%d",
                   TOP + PLOT_HEIGHT * (1 - 100 * figures_share(world, &world->sites[site]) / top),
                   WIDTH);
        close_path(page, site);
        open_path(page, "line", site);
        for (size_t sample = 0; sample < count; sample++)
            add_point(page, sample, lesser(percent_received(page, sample, site) / top, 1));
        close_path(page, site);
    }
    close_plot(page);
}

static void add_requests(const struct page *page)
{
    enum { PITCH = 22 };
    const struct world *world = page->world;
    open_plot(page, _("Requests and missed deadlines"),
              _("A tick is a scheduler request. A red dot is a task that was reported after its "
                "deadline, or was past it at the end."),
              (double)world->site_count * PITCH);
    for (size_t site = 0; site < world->site_count; site++) {
        struct buf misses = { 0 };
        struct project_sample before = { 0 };
        double y = TOP + (double)site * PITCH;
        add_label(page, y + 13, title_of(page, site));
        open_path(page, "line", site);
        for (size_t sample = 0; sample < page->trace->count; sample++) {
            struct project_sample now = *sample_of(page, sample, site);
            double x = x_of(page, (double)sample + 0.5);
            if (sample + 1 == page->trace->count)
                now.misses = world->sites[site].tally.deadlines_missed;
            if (now.requests > before.requests)
                buf_printf(page->out, "M%.1f %.0fv12", x, y + 8);
            if (now.misses > before.misses)
                buf_printf(&misses, "M%.1f %.0fh0", x, y + 4);
            before = now;
        }
        close_path(page, site);
        buf_printf(page->out, "<path class='miss' d='%s'/>", buf_text(&misses));
        buf_free(&misses);
    }
    close_plot(page);
}

static void open_table(const struct page *page, const char *const *headings, size_t count)
{
    buf_printf(page->out, "<table><tr><th>%s</th>", _("Project"));
    for (size_t i = 0; i < count; i++)
        buf_printf(page->out, "<th>%s</th>", headings[i]);
}

static void open_row(const struct page *page, size_t site)
{
    buf_printf(page->out, "</tr>\n<tr><td><i class='p%zu'></i>", site);
    xml_escape(page->out, title_of(page, site));
    buf_puts(page->out, "</td>");
}

static void add_outlook(const struct page *page)
{
    const char *const headings[] = { _("Tasks a day"), _("Share"), _("Received"), _("Late") };
    const struct world *world = page->world;
    const struct workload *workload = &world->client->workload;
    struct figures figures = figures_of(world);
    buf_printf(page->out, "<dl><div><dt>%s</dt><dd>%.1f</dd></div>", _("Tasks a day"),
               outlook_a_day(world, figures.jobs_finished));
    for (int r = 0; r < workload->resource_count; r++)
        if (workload->resources[r].count) {
            buf_printf(page->out, "<div><dt>%s (", _("Idle time"));
            xml_escape(page->out, workload->resources[r].name);
            buf_printf(page->out, ")</dt><dd>%.1f%%</dd></div>", 100 * outlook_idle(world, r));
        }
    buf_printf(page->out, "<div><dt>%s</dt><dd>%ld</dd></div></dl>\n", _("Late tasks"),
               figures.deadlines_missed);
    open_table(page, headings, COUNT(headings));
    for (size_t i = 0; i < world->site_count; i++) {
        const struct site *site = &world->sites[i];
        open_row(page, i);
        buf_printf(page->out, "<td>%.1f</td><td>%.1f%%</td><td>%.1f%%</td><td>%ld</td>",
                   outlook_a_day(world, site->tally.jobs_finished),
                   100 * figures_share(world, site), 100 * figures_received(world, site),
                   site->tally.deadlines_missed);
    }
    buf_puts(page->out, "</tr></table>\n");
}

static void add_assumed(const struct page *page)
{
    const struct strings *assumed = &page->world->scenario->assumed;
    if (assumed->count)
        buf_printf(page->out, "<h2>%s</h2>\n", _("What was assumed"));
    for (size_t i = 0; i < assumed->count; i++) {
        struct buf text = { 0 };
        message_show(&text, translator.spoken, assumed->items[i]);
        buf_puts(page->out, "<p>");
        xml_escape(page->out, buf_text(&text));
        buf_puts(page->out, "</p>\n");
        buf_free(&text);
    }
}

static void add_servers(const struct page *page)
{
    const char *const headings[] = { _("Finished"), _("Failed"), _("Requests"),
                                     _("Longest report delay") };
    buf_printf(page->out, "<h2>%s</h2>\n", _("Over the whole run"));
    open_table(page, headings, COUNT(headings));
    for (size_t i = 0; i < page->world->site_count; i++) {
        const struct tally *tally = &page->world->sites[i].tally;
        open_row(page, i);
        buf_printf(page->out, "<td>%ld</td><td>%ld</td><td>%ld</td><td>%.1f %s</td>",
                   tally->jobs_finished, tally->jobs_failed, tally->rpcs + tally->failed_rpcs,
                   tally->max_report_delay / HOUR, _("h"));
    }
    buf_puts(page->out, "</tr></table>\n");
}

static void add_figures(const struct page *page)
{
    const char *const meanings[FIGURES] = {
        [WASTED] = _("The part of the host's time that went into tasks which were too late."),
        [IDLE] = _("The part of the host's time in which it could have computed, and did not."),
        [SHARE_VIOLATION] = _("How far projects are from their shares: 0 if each got its own, "
                              "and 2 at worst."),
        [MONOTONY] = _("Near 0 if projects take turns often, and near 1 if each waits long for "
                       "its turn."),
        [RPCS_PER_JOB] = _("Requests to servers, for each finished task."),
    };
    struct figures figures = figures_of(page->world);
    buf_printf(page->out, "<h2>%s</h2><p>%s</p>\n<dl>", _("Figures of merit"),
               _("Lower is better for each figure."));
    for (enum figure figure = 0; figure < FIGURES; figure++)
        buf_printf(page->out, "<div><dt>%s</dt><dd>%.3f</dd><dd>%s</dd></div>",
                   _(figure_labels[figure]), figures.values[figure], meanings[figure]);
    buf_puts(page->out, "</dl>\n");
}

static void add_device_time(const struct page *page)
{
    struct buf lines = { 0 };
    output_device_time(page->world, &lines);
    buf_printf(page->out, "<h2>%s</h2>\n<p style='white-space:pre-line'>", _("Device time"));
    xml_escape(page->out, buf_text(&lines));
    buf_puts(page->out, "</p>\n");
    buf_free(&lines);
}

static void add_head(const struct page *page)
{
    static const char *const colours[] = { "#3b7dd8", "#e8912d", "#2fa37a", "#9467c8",
                                           "#d9b930", "#4bb8d4", "#d877ad", "#8c6a4f" };
    buf_printf(page->out,
               "<!DOCTYPE html>\n<html lang='%.2s'><head><meta charset='utf-8'>"
               "<meta name='viewport' content='width=device-width,initial-scale=1'>"
               "<title>%s</title>\n<style>%s",
               language_name(translator.users), _("Gleaner emulation"), style);
    for (size_t site = 0; site < page->world->site_count; site++)
        if (site < COUNT(colours))
            buf_printf(page->out, ".p%zu{color:%s}", site, colours[site]);
        else
            buf_printf(page->out, ".p%zu{color:hsl(%zu 55%% %d%%)}", site, site * 137 % 360,
                       site % 2 ? 36 : 72);
    buf_puts(page->out, "</style></head>\n");
}

void report_write(const struct world *world, const struct trace *trace, struct buf *out)
{
    struct page page = { world, trace, out, &(struct buf){ 0 } };
    add_head(&page);
    buf_printf(out, "<body><h1>%s</h1>\n<p>", _("Gleaner emulation"));
    output_conditions(world, out);
    buf_puts(out, "</p>\n");
    add_outlook(&page);
    add_assumed(&page);
    add_device_time(&page);
    add_devices(&page);
    add_queue(&page);
    add_shares(&page);
    add_requests(&page);
    add_servers(&page);
    add_figures(&page);
    buf_puts(out, "</body></html>\n");
}
