/* The single limits that limits.c puts together. */
#pragma once

#include "client/limits/limits.h"

static inline bool is_auto(const struct limits_input *in, enum activity activity)
{
    return mode_in_force(&in->machine->modes[activity]) == MODE_AUTO;
}

/* allowance.c */
struct allowance allowance_when(const struct prefs *, bool in_use);
struct allowance allowance_now(const struct settings *, bool in_use, bool quiet_hours);

/* user_activity.c */
bool user_is_active(const struct user_activity *, const struct prefs *);
struct limit_warning user_input_warning(const struct user_activity *, const struct limits_input *);

/* thermal_limit.c */
bool heat_is_limited(const struct own_settings *);
void heat_take_readings(struct heat *, const struct limits_input *, const struct readings *,
                        bool sensed);
struct limit_warning heat_warning(const struct heat *, size_t kind);

/* time_limits.c */
struct time_limits {
    /* Each of these is 0 while its limit does not apply. */
    double tasks_off_until, network_off_until, over_cap_until;
    bool pause_is_near;
    double due;
};

struct time_limits time_limits_review(const struct limits_input *);
bool time_limits_are_set(const struct prefs *);
bool time_limits_let_compute(const struct prefs *, double local_time);

/* price_schedule.c. It sets the verdict's `quiet_hours`, and its warning of prices. */
struct limits_news price_schedule_review(struct price_schedule *, const struct limits_input *,
                                         struct verdict *);
