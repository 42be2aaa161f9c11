#include <math.h>

#include "client/core/internal.h"

#define NOTICE_SOURCE "prices"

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

double client_price(const struct client *client, double time)
{
    const struct prices *prices = &client->settings.prices;
    if (!prices->count)
        return NAN;
    double first = prices->items[0].start, end = prices->items[prices->count - 1].end;
    time += prices->daily ? client->machine.info.timezone : 0;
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

static void plan_day(const struct client *client, double midnight, bool *on)
{
    const struct own_settings *own = &client->settings.own;
    struct slot_price slots[SLOTS_A_DAY];
    for (int i = 0; i < SLOTS_A_DAY; i++) {
        double price = client_price(client, midnight + (i + 0.5) * TARIFF_SLOT);
        slots[i] = (struct slot_price){ isnan(price) ? INFINITY : price, i };
    }
    qsort(slots, SLOTS_A_DAY, sizeof *slots, by_value);
    for (int i = 0; i < SLOTS_A_DAY; i++)
        on[slots[i].slot] =
            isfinite(slots[i].value) && (own->max_price == 0 || slots[i].value <= own->max_price) &&
            (own->cheapest_hours <= 0 || i * TARIFF_SLOT < own->cheapest_hours * HOUR - SLACK);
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

/* Since the quiet hours last began. `time` counts from a midnight. */
static double quiet_age(const struct own_settings *own, double time)
{
    return fmod(time - own->quiet_start_hour * HOUR + DAY, DAY);
}

static void add_to_prospect(struct prospect *prospect, double *waited, bool on)
{
    *waited = on ? 0 : *waited + TARIFF_SLOT;
    prospect->off_part += !on / (double)(DAYS_AHEAD * SLOTS_A_DAY);
    prospect->wait += *waited / (DAYS_AHEAD * SLOTS_A_DAY);
}

/* The hours of the preferences repeat each week. The next two days' prices are taken to repeat. */
static void look_ahead(struct client *client, int slot)
{
    struct tariff *tariff = &client->tariff;
    const struct own_settings *own = &client->settings.own;
    double waited = 0, gpus_waited = 0, on_slots = 0, quiet_slots = 0;
    for (int i = 0; i < DAYS_AHEAD * SLOTS_A_DAY; i++) {
        double time = (slot + i + 0.5) * TARIFF_SLOT;
        bool on = (!has_price_rule(own) || tariff->on[slot + i % (SLOTS - SLOTS_A_DAY)]) &&
                  schedule_lets_compute(client, tariff->midnight + time);
        bool quiet = quiet_age(own, time) < quiet_length(own);
        add_to_prospect(&tariff->tasks, &waited, on);
        add_to_prospect(&tariff->gpus, &gpus_waited, on && (!quiet || own->quiet_use_gpus));
        on_slots += on;
        quiet_slots += on && quiet;
    }
    tariff->quiet_part = quiet_slots / fmax(on_slots, 1);
}

static int slot_now(const struct client *client)
{
    return (int)((client->now + SLACK - client->tariff.midnight) / TARIFF_SLOT);
}

/* True if any hour is, or was, planned to be off or quiet. */
static bool make_plan(struct client *client, double midnight)
{
    struct tariff *tariff = &client->tariff;
    const struct own_settings *own = &client->settings.own;
    bool was_planned = tariff->gpus.off_part > 0 || tariff->quiet_part > 0;
    bool planned = has_price_rule(own) || quiet_length(own) > 0 || schedule_has_hours(client);
    tariff->has_plan = true;
    tariff->midnight = midnight;
    tariff->tasks = tariff->gpus = (struct prospect){ 0 };
    tariff->quiet_part = 0;
    for (size_t day = 0; day < DAYS_PLANNED && has_price_rule(own); day++)
        plan_day(client, midnight + (double)day * DAY, tariff->on + day * SLOTS_A_DAY);
    if (planned)
        look_ahead(client, slot_now(client));
    return planned || was_planned;
}

static void tell_of_data(struct client *client, enum price_data data)
{
    static const char *const texts[] = {
        [PRICES_STALE] =
            N_("prices.csv has no price for now, so those of its nearest day are used"),
        [PRICES_MISSING] =
            N_("prices.csv has no price for this hour of any day, so computing waits"),
    };
    if (data == client->tariff.data)
        return;
    client->tariff.data = data;
    say_standing(client, NOTICE_SOURCE, data ? _(texts[data]) : NULL);
}

/* Returns the next time at which the decision, or the state of the data, may change. */
static double review_prices(struct client *client, double midnight)
{
    struct tariff *tariff = &client->tariff;
    const struct prices *prices = &client->settings.prices;
    int slot = slot_now(client), next = slot + 1;
    while (next < SLOTS && tariff->on[next] == tariff->on[slot])
        next++;
    tariff->off = !tariff->on[slot];
    tariff->off_until = next < SLOTS ? midnight + next * TARIFF_SLOT : 0;
    tell_of_data(client, isnan(client_price(client, client->now)) ? PRICES_MISSING
                         : prices->daily || isfinite(listed_price(prices, client->now))
                             ? PRICES_CURRENT
                             : PRICES_STALE);
    return fmin(midnight + next * TARIFF_SLOT, HOUR * (floor((client->now + SLACK) / HOUR) + 1));
}

static double review_quiet(struct client *client, double midnight)
{
    double length = quiet_length(&client->settings.own);
    double into = quiet_age(&client->settings.own, client->now + SLACK - midnight);
    client->tariff.quiet = into < length;
    client->tariff.quiet_until = length < DAY ? client->now + SLACK + length - into : 0;
    /* The time zone can change at any whole hour. */
    return length > 0 ? client->now + SLACK + fmin((into < length ? length : DAY) - into, HOUR)
                      : INFINITY;
}

double tariff_review(struct client *client)
{
    struct tariff *tariff = &client->tariff;
    const struct own_settings *own = &client->settings.own;
    double zone = client->machine.info.timezone;
    double midnight = DAY * floor((client->now + SLACK + zone) / DAY) - zone;
    bool was_off = tariff->off, was_quiet = tariff->quiet;
    bool replanned =
        (!tariff->has_plan || tariff->midnight != midnight) && make_plan(client, midnight);
    double due = review_quiet(client, midnight);
    if (has_price_rule(own)) {
        due = fmin(due, fmin(review_prices(client, midnight), midnight + DAY));
    } else {
        tariff->off = false;
        tell_of_data(client, PRICES_CURRENT);
    }
    if (tariff->off != was_off && client_mode(client, ACTIVITY_TASKS) == MODE_AUTO)
        say(client, NULL, LOG_INFO,
            tariff->off ? _("Suspending computation: the price of power")
                        : _("Resuming computation"));
    if (tariff->off != was_off || tariff->quiet != was_quiet || replanned)
        machine_refresh(client);
    return due;
}
