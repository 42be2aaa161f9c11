/* The hours in which power is cheap or clean enough to compute, and the user's quiet hours. */
#include <math.h>

#include "client/limits/parts.h"

enum { DAYS_SEARCHED = 7, DAYS_AHEAD = 14, SLOTS = DAYS_PLANNED * SLOTS_A_DAY };

static double listed_price(const struct prices *prices, double time)
{
    size_t low = 0, high = prices->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (time >= prices->items[middle].end)
            low = middle + 1;
        else
            high = middle;
    }
    return low < prices->count && time >= prices->items[low].start ? prices->items[low].value : NAN;
}

double limits_price(const struct prices *prices, double zone, double time)
{
    if (!prices->count)
        return NAN;
    double first = prices->items[0].start, end = prices->items[prices->count - 1].end;
    time += prices->daily ? zone : 0;
    if (time >= end)
        time -= DAY * (floor((time - end) / DAY) + 1);
    else if (time < first)
        time += DAY * ceil((first - time) / DAY);
    double price = NAN;
    for (int day = 0; day <= DAYS_SEARCHED && isnan(price); day++) {
        price = listed_price(prices, time - day * DAY);
        price = isnan(price) ? listed_price(prices, time + day * DAY) : price;
    }
    return price;
}

struct slot_price {
    double value;
    int slot;
};

static int by_value(const void *left, const void *right)
{
    const struct slot_price *a = left, *b = right;
    return a->value != b->value ? (a->value < b->value ? -1 : 1) : a->slot - b->slot;
}

static void plan_day(const struct limits_input *in, double midnight, bool *on)
{
    const struct own_settings *own = &in->settings->own;
    struct slot_price slots[SLOTS_A_DAY];
    for (int i = 0; i < SLOTS_A_DAY; i++) {
        double price = limits_price(&in->settings->prices, in->machine->info.timezone,
                                    midnight + (i + 0.5) * PRICE_SLOT);
        slots[i] = (struct slot_price){ isnan(price) ? INFINITY : price, i };
    }
    qsort(slots, SLOTS_A_DAY, sizeof *slots, by_value);
    for (int i = 0; i < SLOTS_A_DAY; i++)
        on[slots[i].slot] =
            isfinite(slots[i].value) && (own->max_price == 0 || slots[i].value <= own->max_price) &&
            (own->cheapest_hours <= 0 || i * PRICE_SLOT < own->cheapest_hours * HOUR - SLACK);
}

static bool has_price_rule(const struct own_settings *own)
{
    return own->max_price != 0 || own->cheapest_hours > 0;
}

static double quiet_length(const struct own_settings *own)
{
    double length = (own->quiet_end_hour - own->quiet_start_hour) * HOUR;
    return length < 0 ? length + DAY : length;
}

/* The seconds since the quiet hours last began. `time` counts from a midnight. */
static double quiet_age(const struct own_settings *own, double time)
{
    return fmod(time - own->quiet_start_hour * HOUR + DAY, DAY);
}

static void add_to_prospect(struct prospect *prospect, double *waited, bool on)
{
    *waited = on ? 0 : *waited + PRICE_SLOT;
    prospect->off_part += !on / (double)(DAYS_AHEAD * SLOTS_A_DAY);
    prospect->wait += *waited / (DAYS_AHEAD * SLOTS_A_DAY);
}

/* Works out how much of the next two weeks will allow computing. The preferences' hours repeat each
 * week, and the prices of the next two days are assumed to repeat. */
static void look_ahead(struct price_schedule *schedule, const struct limits_input *in, int slot)
{
    const struct own_settings *own = &in->settings->own;
    double waited = 0, gpus_waited = 0, on_slots = 0, quiet_slots = 0;
    for (int i = 0; i < DAYS_AHEAD * SLOTS_A_DAY; i++) {
        double time = (slot + i + 0.5) * PRICE_SLOT;
        bool on = (!has_price_rule(own) || schedule->on[slot + i % (SLOTS - SLOTS_A_DAY)]) &&
                  time_limits_let_compute(&in->settings->prefs,
                                          schedule->midnight + time + in->machine->info.timezone);
        bool quiet = quiet_age(own, time) < quiet_length(own);
        add_to_prospect(&schedule->tasks, &waited, on);
        add_to_prospect(&schedule->gpus, &gpus_waited, on && (!quiet || own->quiet_use_gpus));
        on_slots += on;
        quiet_slots += on && quiet;
    }
    schedule->quiet_part = quiet_slots / fmax(on_slots, 1);
}

static int slot_at(const struct price_schedule *schedule, double time)
{
    return (int)((time + SLACK - schedule->midnight) / PRICE_SLOT);
}

/* Plans the days from `midnight`. Returns whether the old plan or the new one restricts any
 * hour. */
static bool make_plan(struct price_schedule *schedule, const struct limits_input *in,
                      double midnight)
{
    const struct own_settings *own = &in->settings->own;
    bool was_planned = schedule->gpus.off_part > 0 || schedule->quiet_part > 0;
    bool planned =
        has_price_rule(own) || quiet_length(own) > 0 || time_limits_are_set(&in->settings->prefs);
    *schedule = (struct price_schedule){ .has_plan = true, .midnight = midnight };
    for (size_t day = 0; day < DAYS_PLANNED && has_price_rule(own); day++)
        plan_day(in, midnight + (double)day * DAY, schedule->on + day * SLOTS_A_DAY);
    if (planned)
        look_ahead(schedule, in, slot_at(schedule, in->now + in->wall_offset));
    return planned || was_planned;
}

/* Returns the next wall time at which the decision, or the state of the data, may change. */
static double review_prices(struct price_schedule *schedule, const struct limits_input *in,
                            struct limit_warning *warning)
{
    const struct prices *prices = &in->settings->prices;
    double time = in->now + in->wall_offset;
    int slot = slot_at(schedule, time), next = slot + 1;
    while (next < SLOTS && schedule->on[next] == schedule->on[slot])
        next++;
    double change = schedule->midnight + next * PRICE_SLOT;
    bool is_missing = isnan(limits_price(prices, in->machine->info.timezone, time));
    schedule->too_dear = !schedule->on[slot];
    schedule->has_no_price = schedule->too_dear && is_missing;
    schedule->off_until = next < SLOTS ? change - in->wall_offset : 0;
    if (is_missing)
        warning->text = N_("prices.csv has no price for this hour of any day, so computing waits");
    else if (!prices->daily && !isfinite(listed_price(prices, time)))
        warning->text = N_("prices.csv has no price for now, so those of its nearest day are used");
    return fmin(fmin(change, schedule->midnight + DAY), HOUR * (floor((time + SLACK) / HOUR) + 1));
}

struct limits_news price_schedule_review(struct price_schedule *schedule,
                                         const struct limits_input *in, struct verdict *verdict)
{
    const struct own_settings *own = &in->settings->own;
    double time = in->now + in->wall_offset + SLACK, zone = in->machine->info.timezone;
    double midnight = DAY * floor((time + zone) / DAY) - zone;
    struct limits_news news = { .due = INFINITY };
    if (!schedule->has_plan || schedule->midnight != midnight)
        news.changed = make_plan(schedule, in, midnight);

    double length = quiet_length(own), into = quiet_age(own, time - midnight);
    verdict->quiet_hours = into < length;
    schedule->quiet_until = length < DAY ? in->now + SLACK + length - into : 0;
    if (length > 0) /* the time zone can change at any whole hour */
        news.due = in->now + SLACK + fmin((into < length ? length : DAY) - into, HOUR);

    verdict->warnings[WARN_PRICES] = (struct limit_warning){ "prices", NULL };
    if (has_price_rule(own))
        news.due = fmin(news.due, review_prices(schedule, in, &verdict->warnings[WARN_PRICES]) -
                                      in->wall_offset);
    return news;
}
