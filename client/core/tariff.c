#include <math.h>

#include "client/core/internal.h"

#define NOTICE_SOURCE "prices"

enum { DAYS_SEARCHED = 7, SLOTS = DAYS_PLANNED * SLOTS_A_DAY };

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
    for (int day = 0; day <= DAYS_SEARCHED && isnan(price); day++)
        price = listed_price(prices, time - day * DAY);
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

static void look_ahead(struct tariff *tariff, int slot)
{
    const double horizon = (DAYS_PLANNED - 1) * SLOTS_A_DAY;
    int waited = 0;
    tariff->off_part = tariff->wait = 0;
    for (int i = slot; i < slot + (int)horizon; i++) {
        waited = tariff->on[i] ? 0 : waited + 1;
        tariff->off_part += !tariff->on[i] / horizon;
        tariff->wait += waited * TARIFF_SLOT / horizon;
    }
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
    if (tariff->midnight != midnight) {
        tariff->midnight = midnight;
        for (size_t day = 0; day < DAYS_PLANNED; day++)
            plan_day(client, midnight + (double)day * DAY, tariff->on + day * SLOTS_A_DAY);
        look_ahead(tariff, (int)((client->now + SLACK - midnight) / TARIFF_SLOT));
        machine_refresh(client);
    }
    int slot = (int)((client->now + SLACK - midnight) / TARIFF_SLOT), next = slot + 1;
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
    double start = client->settings.own.quiet_start_hour * HOUR;
    double length = fmod(client->settings.own.quiet_end_hour * HOUR - start + DAY, DAY);
    double into = fmod(client->now + SLACK - midnight - start + DAY, DAY);
    client->tariff.quiet = into < length;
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
    bool was_off = tariff->off, was_quiet = tariff->quiet, was_planned = tariff->off_part > 0;
    double due = review_quiet(client, midnight);
    if (own->max_price != 0 || own->cheapest_hours > 0) {
        due = fmin(due, fmin(review_prices(client, midnight), midnight + DAY));
        was_planned = false;
    } else {
        tariff->off = false;
        tariff->off_part = tariff->wait = 0;
        tell_of_data(client, PRICES_CURRENT);
    }
    if (tariff->off != was_off && client_mode(client, ACTIVITY_TASKS) == MODE_AUTO)
        say(client, NULL, LOG_INFO,
            tariff->off ? _("Suspending computation: the price of power")
                        : _("Resuming computation"));
    if (tariff->off != was_off || tariff->quiet != was_quiet || was_planned)
        machine_refresh(client);
    return due;
}
