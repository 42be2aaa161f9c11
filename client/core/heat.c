#include <math.h>

#include "client/core/internal.h"

/* Rest for each degree above the limit, and for each degree-second. A die answers a change of load
 * with up to 30 degrees within one reading, so a higher gain would ring. */
#define HEAT_GAIN 0.02
#define HEAT_SETTLING 0.001
/* Power follows the load at once, so only its sum counts: the mean then equals the limit. */
#define POWER_SETTLING 0.1
#define POWER_DEBT_MOST 1.5 /* one turn at full power can owe more than resting all the time */
#define SPAN_MOST 5.0
#define HABIT HOUR
#define SENSOR_PATIENCE 20.0

enum limit { CPU_HEAT, GPU_HEAT, GPU_POWER, LIMITS };

static const char *const setting_names[LIMITS] = { "max_cpu_temperature", "max_gpu_temperature",
                                                   "max_gpu_watts" };

static double within_one(double part)
{
    return fmin(fmax(part, 0), 1);
}

/* A reading of 0 is none. After a gap that is more than a hiccup the limit lapses, and this returns
 * true. */
static bool govern(struct governor *governor, enum limit kind, double reading, double limit,
                   double span)
{
    double unsensed = limit > 0 && reading <= 0 ? governor->unsensed + span : 0;
    if (limit <= 0 || unsensed >= SENSOR_PATIENCE)
        *governor = (struct governor){ 0 };
    governor->unsensed = unsensed;
    if (limit <= 0 || reading <= 0)
        return unsensed >= SENSOR_PATIENCE;
    double excess = reading - limit;
    double push = kind == GPU_POWER ? POWER_SETTLING * excess / limit : HEAT_SETTLING * excess;
    double most = kind == GPU_POWER ? POWER_DEBT_MOST : 1;
    governor->settled = fmin(fmax(governor->settled + push * span, 0), most);
    governor->rest = within_one(governor->settled + (kind == GPU_POWER ? 0 : HEAT_GAIN * excess));
    return false;
}

static void note_sensor(struct client *client, enum limit kind, bool missing)
{
    if (client->heat.told[kind] == missing)
        return;
    client->heat.told[kind] = missing;
    char *text = text_format(_("%s is not kept to on a device that has no sensor for it"),
                             setting_names[kind]);
    say_standing(client, setting_names[kind], missing ? text : NULL);
    free(text);
}

void heat_judge(struct client *client, bool sensed)
{
    struct heat *heat = &client->heat;
    const struct readings *readings = &client->guest.readings;
    const struct devices *devices = &client->machine.devices;
    double span = sensed ? fmin(readings->span, SPAN_MOST) : 0, gpu_rest = 0, cards = 0;
    const struct own_settings *own = &client->settings.own;
    bool missing[LIMITS] = { govern(&heat->cpu, CPU_HEAT, readings->cpu_temperature,
                                    own->max_cpu_temperature, span) };
    for (size_t i = 0; i < devices->count && i < CARDS_SENSED; i++) {
        struct card_governors *card = &heat->cards[i];
        const struct card_readings *seen = &readings->cards[i];
        if (!devices->items[i].usable)
            continue;
        missing[GPU_HEAT] |=
            govern(&card->heat, GPU_HEAT, seen->temperature, own->max_gpu_temperature, span);
        missing[GPU_POWER] |=
            govern(&card->power, GPU_POWER, seen->watts, own->max_gpu_watts, span);
        gpu_rest += fmax(card->heat.rest, card->power.rest);
        cards++;
    }
    for (enum limit kind = 0; kind < LIMITS; kind++)
        note_sensor(client, kind, missing[kind]);
    heat->holding = heat->cpu.rest > 0 || gpu_rest > 0;
    heat->usual_cpu_rest += (heat->cpu.rest - heat->usual_cpu_rest) * span / HABIT;
    heat->usual_gpu_rest += (gpu_rest / fmax(cards, 1) - heat->usual_gpu_rest) * span / HABIT;
    if (!heat_is_limited(client))
        heat->usual_cpu_rest = heat->usual_gpu_rest = 0;
}

bool heat_is_limited(const struct client *client)
{
    const struct own_settings *own = &client->settings.own;
    return own->max_cpu_temperature > 0 || own->max_gpu_temperature > 0 || own->max_gpu_watts > 0;
}

struct restraint client_restraint(const struct client *client, const struct device *device)
{
    size_t place = device ? (size_t)(device - client->machine.devices.items) : 0;
    if (place >= CARDS_SENSED)
        return (struct restraint){ NULL, 1 };
    const struct card_governors *card = &client->heat.cards[place];
    enum limit kind = !device                              ? CPU_HEAT
                      : card->heat.rest > card->power.rest ? GPU_HEAT
                                                           : GPU_POWER;
    double rest = device ? fmax(card->heat.rest, card->power.rest) : client->heat.cpu.rest;
    return (struct restraint){ rest > 0 ? setting_names[kind] : NULL, 1 - rest };
}

double heat_part(const struct client *client, const struct task *task)
{
    if (task->job.lane->resource == CPU)
        return client_restraint(client, NULL).part;
    double part = 1;
    for (uint64_t rest = task->job.devices; rest; rest &= rest - 1) {
        const struct device *card = devices_instance(
            &client->machine.devices, task->version->gpu_type, __builtin_ctzll(rest));
        part = card ? fmin(part, client_restraint(client, card).part) : part;
    }
    return part;
}
