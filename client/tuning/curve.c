/* The throughput that has been measured for each number of tasks. */
#include <math.h>

#include "client/tuning/parts.h"

struct tuning_point tuner_point(const struct tuning *tuning, int tasks)
{
    struct tuning_point nearest = { tuning->base, 1, 0 };
    for (int i = 0; tasks && i < tuning->points; i++) {
        struct tuning_point point = tuning->curve[i];
        if ((nearest.tasks < point.tasks && point.tasks <= tasks) ||
            (nearest.tasks > point.tasks && point.tasks >= tasks))
            nearest = point;
    }
    return nearest;
}

double tuner_speed(const struct tuning *tuning, int tasks)
{
    struct tuning_point point = tuner_point(tuning, tasks);
    if (!tasks || !tuning->base)
        return 1;
    /* More tasks than were measured are taken to share the same work, and fewer to be no faster. */
    return point.gain * tuning->base / greater(tasks, point.tasks);
}

static void drop(struct tuning *tuning, int place)
{
    tuning->points--;
    for (int i = place; i < tuning->points; i++)
        tuning->curve[i] = tuning->curve[i + 1];
}

/* A full curve loses its least certain point. */
static void set_point(struct tuning *tuning, struct tuning_point point)
{
    int worst = 0, place = 0;
    for (int i = 0; i < tuning->points; i++)
        if (tuning->curve[i].tasks == point.tasks)
            drop(tuning, i);
    for (int i = 0; i < tuning->points; i++)
        if (tuning->curve[i].error > tuning->curve[worst].error &&
            tuning->curve[i].tasks != tuning->choice.tasks)
            worst = i;
    if (tuning->points == TUNING_POINTS)
        drop(tuning, worst);
    for (place = tuning->points++; place > 0 && tuning->curve[place - 1].tasks > point.tasks;
         place--)
        tuning->curve[place] = tuning->curve[place - 1];
    tuning->curve[place] = point;
}

/* The point that is better known anchors the other. */
void curve_add(struct tuning *tuning, int from, int to, struct evidence evidence)
{
    struct tuning_point old = tuner_point(tuning, from), new = tuner_point(tuning, to);
    bool anchors = new.tasks == to && (old.tasks != from || new.error < old.error);
    struct tuning_point anchor = anchors ? new : old;
    set_point(tuning, (struct tuning_point){ tuning->base, 1, 0 });
    set_point(tuning,
              (struct tuning_point){
                  anchors ? from : to, anchor.gain * exp(anchors ? -evidence.gain : evidence.gain),
                  sqrt(anchor.error * anchor.error + evidence.error * evidence.error) });
}
