#include "sched_sim/sharing.h"

#include <math.h>

/* Progress is uneven both from one short span of work to the next, and over a job's phases. */
#define SHORT_SPAN 20.0
#define PHASES 10
#define NOISE_MOST 0.28 /* with more, progress could go backwards */

bool sharing_read_curve(struct sharing *sharing, const char *text, struct error *error)
{
    const char *rest = text;
    for (sharing->points = 0; *(rest += strspn(rest, " ,\t\r\n"));) {
        char *end = NULL;
        struct throughput point = { .jobs = strtod(rest, &end) };
        point.work = *end == ':' ? strtod(end + 1, &end) : 0;
        double last = sharing->points ? sharing->curve[sharing->points - 1].jobs : 0;
        if (sharing->points == THROUGHPUT_POINTS)
            return error_set(error, ERR_TOO_BIG, _("a throughput may have at most %d points"),
                             THROUGHPUT_POINTS);
        if (!(point.jobs > last && point.work > 0 && isfinite(point.jobs + point.work)))
            return error_set(error, ERR_INVALID,
                             _("a throughput is pairs of rising numbers of tasks and their work, "
                               "as in \"1:1 2:1.7 4:2\", and not \"%.60s\""),
                             rest);
        sharing->curve[sharing->points++] = point;
        rest = end;
    }
    return true;
}

/* Straight lines join the points and the origin. After the last point the work stays level. */
static double work_of(const struct sharing *sharing, double jobs)
{
    struct throughput before = { 0, 0 };
    for (const struct throughput *point = sharing->curve; point < sharing->curve + sharing->points;
         before = *point++)
        if (jobs <= point->jobs)
            return before.work +
                   (point->work - before.work) * (jobs - before.jobs) / (point->jobs - before.jobs);
    return before.work;
}

double sharing_speed(const struct sharing *sharing, double jobs)
{
    return work_of(sharing, jobs) / work_of(sharing, 1) / jobs;
}

/* A line through random points that are one apart, so that its slope has a standard deviation of 1.
 * It is 0 at both ends of the job. */
static double wobble(uint64_t seed, double place, double spans)
{
    double heights[2], first = floor(place), most = sqrt(1.5);
    for (int i = 0; i < 2; i++) {
        struct rng rng = { seed + (uint64_t)first + (uint64_t)i };
        heights[i] = first + i <= 0 || first + i >= spans ? 0 : rng_between(&rng, -most, most);
    }
    return heights[0] + (heights[1] - heights[0]) * (place - first);
}

double sharing_fraction(const struct sharing *sharing, uint64_t job, double done, double total)
{
    double fraction = done / total, steps = sharing->progress_steps;
    double scales[] = { PHASES, ceil(total / SHORT_SPAN) };
    struct rng seeds = { job };
    for (size_t i = 0; sharing->progress_noise > 0 && i < COUNT(scales); i++)
        fraction += lesser(sharing->progress_noise, NOISE_MOST) * M_SQRT1_2 *
                    wobble(rng_next(&seeds), done / total * scales[i], scales[i]) / scales[i];
    return steps > 0 ? floor(fraction * steps) / steps : fraction;
}
