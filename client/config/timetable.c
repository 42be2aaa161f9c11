/* Works out how long each price of prices.csv lasts. */
#include <math.h>

#include "client/config/prices.h"

#define TOLERANCE 60.0 /* seconds; "00:00-00:59" leaves no gap before 01:00 */

enum { REPEATS_MOST = 12 }; /* rows of the hour that comes twice when the clocks go back */

static int by_start(const void *left, const void *right)
{
    double gap = ((const struct price *)left)->start - ((const struct price *)right)->start;
    return (gap > 0) - (gap < 0);
}

static bool adjoins(double end, double start)
{
    return start >= end && start - end <= TOLERANCE;
}

/* A row's second time may be its end, its start, or something else, such as when it was published.
 * What most rows show decides: an end meets the next row's start. */
static void find_ends(const struct prices *prices, bool has_ranges)
{
    struct price *items = prices->items;
    size_t count = prices->count, ends = 0, starts = 0;
    for (size_t i = 1; i < count; i++) {
        ends += adjoins(items[i - 1].end, items[i].start);
        starts += adjoins(items[i - 1].start, items[i].end) && items[i].end < items[i].start;
    }
    bool believed = has_ranges || prices->daily || 2 * ends >= count;
    for (struct price *item = items; item < items + count; item++)
        if (2 * starts >= count && item->end < item->start)
            *item = (struct price){ item->end, item->start, item->value };
        else if (!believed || item->end <= item->start)
            item->end = NAN;
}

/* A price lasts until its own end or the next price, whichever is first, and at most a day. */
static void end_price(struct price *price, double next)
{
    price->end =
        fmin(adjoins(price->end, next) ? next : fmin(price->end, next), price->start + DAY);
}

/* Whether a daily span lies within another that has a different price. Dated spans are not checked,
 * since they can seem to when the clocks change. */
static bool has_span_within_span(const struct prices *prices)
{
    for (size_t i = 0; prices->daily && i < prices->count; i++) {
        bool wraps = i + 1 == prices->count;
        const struct price *one = &prices->items[i], *next = wraps ? prices->items : one + 1;
        double excess = one->end - next->end - wraps * DAY;
        if ((!wraps && one->start == next->start ? fabs(excess) : excess) > TOLERANCE &&
            fabs(one->value - next->value) > 0)
            return true;
    }
    return false;
}

bool timetable_arrange(struct prices *prices, bool has_ranges, struct error *error)
{
    struct price *items = prices->items;
    size_t kept = 0, repeats = 0;
    qsort(items, prices->count, sizeof *items, by_start);
    find_ends(prices, has_ranges);
    qsort(items, prices->count, sizeof *items, by_start); /* some starts may have been ends */
    if (has_span_within_span(prices))
        return error_set(error, ERR_INVALID,
                         _("one span of time lies within another; give each time one figure"));
    for (size_t i = 1; i < prices->count; i++)
        if (items[i].start == items[kept].start) {
            repeats += fabs(items[i].value - items[kept].value) > 0;
            items[kept].value = fmax(items[kept].value, items[i].value);
            items[kept].end = fmax(items[kept].end, items[i].end);
        } else {
            end_price(&items[kept], items[i].start);
            items[++kept] = items[i];
        }
    double usual = kept ? items[kept - 1].end - items[kept - 1].start : HOUR;
    double unstated = isnan(items[kept].end) ? items[kept].start + usual : INFINITY;
    end_price(&items[kept], prices->daily ? items[0].start + DAY : unstated);
    prices->count = 0;
    for (size_t i = 0; i <= kept; i++)
        if (!isnan(items[i].value))
            items[prices->count++] = items[i];
    return (repeats <= REPEATS_MOST && 4 * repeats <= kept) ||
           error_set(
               error, ERR_INVALID,
               _("it has several numbers for the same time; keep one region or day to a time"));
}
