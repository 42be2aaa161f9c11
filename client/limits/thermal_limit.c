/* Holds the CPU and each card below the user's limits on heat and power, by having tasks rest. */
#include <math.h>

#include "client/limits/parts.h"

/* The fraction of rest for each degree above the limit (proportional gain), and for each
 * degree-second (integral gain). A chip's temperature can jump 30 degrees within one reading when
 * its load changes, so higher gains would oscillate. */
#define HEAT_GAIN 0.02
#define HEAT_INTEGRAL_GAIN 0.001
/* Power follows the load at once, so it has only an integral term, which brings the mean to the
 * limit. */
#define POWER_INTEGRAL_GAIN 0.1
#define POWER_DEBT_MOST 1.5 /* a turn at full power may need several turns of rest */
#define SPAN_MOST 5.0
#define AVERAGING_TIME HOUR
#define SENSOR_PATIENCE 20.0

enum limit { CPU_HEAT, GPU_HEAT, GPU_POWER };

static const char *const setting_names[THERMAL_KINDS] = { "max_cpu_temperature",
                                                          "max_gpu_temperature", "max_gpu_watts" };

static double within_one(double part)
{
    return fmin(fmax(part, 0), 1);
}

/* Updates one controller. A reading of 0 means that there is none. After SENSOR_PATIENCE seconds
 * without one, the limit is no longer enforced, and this returns true. */
static bool regulate(struct thermal_limit *control, enum limit kind, double reading, double limit,
                     double span)
{
    double unsensed = limit > 0 && reading <= 0 ? control->unsensed + span : 0;
    if (limit <= 0 || unsensed >= SENSOR_PATIENCE)
        *control = (struct thermal_limit){ 0 };
    control->unsensed = unsensed;
    if (limit <= 0 || reading <= 0)
        return unsensed >= SENSOR_PATIENCE;
    double excess = reading - limit;
    double push =
        kind == GPU_POWER ? POWER_INTEGRAL_GAIN * excess / limit : HEAT_INTEGRAL_GAIN * excess;
    double most = kind == GPU_POWER ? POWER_DEBT_MOST : 1;
    control->settled = fmin(fmax(control->settled + push * span, 0), most);
    control->rest = within_one(control->settled + (kind == GPU_POWER ? 0 : HEAT_GAIN * excess));
    return false;
}

struct limit_warning heat_warning(const struct heat *heat, size_t kind)
{
    const char *text = N_("%s is not kept to on a device that has no sensor for it");
    return (struct limit_warning){ setting_names[kind], heat->lacks_sensor[kind] ? text : NULL };
}

void heat_take_readings(struct heat *heat, const struct limits_input *in,
                        const struct readings *readings, bool sensed)
{
    const struct devices *devices = &in->machine->devices;
    double span = sensed ? fmin(readings->span, SPAN_MOST) : 0, gpu_rest = 0, cards = 0;
    const struct own_settings *own = &in->settings->own;
    bool missing[THERMAL_KINDS] = { regulate(&heat->cpu, CPU_HEAT, readings->cpu_temperature,
                                             own->max_cpu_temperature, span) };
    for (size_t i = 0; i < devices->count && i < CARDS_SENSED; i++) {
        struct card_limits *card = &heat->cards[i];
        const struct card_readings *seen = &readings->cards[i];
        if (!devices->items[i].usable)
            continue;
        missing[GPU_HEAT] |=
            regulate(&card->heat, GPU_HEAT, seen->temperature, own->max_gpu_temperature, span);
        missing[GPU_POWER] |=
            regulate(&card->power, GPU_POWER, seen->watts, own->max_gpu_watts, span);
        gpu_rest += fmax(card->heat.rest, card->power.rest);
        cards++;
    }
    memcpy(heat->lacks_sensor, missing, sizeof missing);
    heat->holding = heat->cpu.rest > 0 || gpu_rest > 0;
    heat->usual_cpu_rest += (heat->cpu.rest - heat->usual_cpu_rest) * span / AVERAGING_TIME;
    heat->usual_gpu_rest +=
        (gpu_rest / fmax(cards, 1) - heat->usual_gpu_rest) * span / AVERAGING_TIME;
    if (!heat_is_limited(own))
        heat->usual_cpu_rest = heat->usual_gpu_rest = 0;
}

bool heat_is_limited(const struct own_settings *own)
{
    return own->max_cpu_temperature > 0 || own->max_gpu_temperature > 0 || own->max_gpu_watts > 0;
}

struct restraint limits_restraint(const struct limits *limits, const struct devices *devices,
                                  const struct device *device)
{
    size_t place = device ? (size_t)(device - devices->items) : 0;
    if (place >= CARDS_SENSED)
        return (struct restraint){ NULL, 1 };
    const struct card_limits *card = &limits->heat.cards[place];
    enum limit kind = !device                              ? CPU_HEAT
                      : card->heat.rest > card->power.rest ? GPU_HEAT
                                                           : GPU_POWER;
    double rest = device ? fmax(card->heat.rest, card->power.rest) : limits->heat.cpu.rest;
    return (struct restraint){ rest > 0 ? setting_names[kind] : NULL, 1 - rest };
}
