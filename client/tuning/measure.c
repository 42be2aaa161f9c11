/* Turns what tasks report into evidence of which setting does more work. There are two methods.
 *
 * Short tasks, and those that report no progress, are timed whole. A block times the first few that
 * start in it and waits for them all, since the first to end would be the small ones.
 *
 * Other tasks are compared with themselves: each one's rate of progress in a block against its rate
 * in the block before. Their sizes then do not matter, and an app that speeds up or slows down as
 * it goes favours neither side, since the sides take turns to go first. */
#include <math.h>

#include "client/tuning/parts.h"

/* Progress counts for a block that covers this much of its time. An app writes its report up to a
 * second after the tasks have changed sides. A quick trial has to count that report, which makes
 * the side with more tasks look a few percent better than it is. */
#define PURITY 0.98
#define QUICK_PURITY 0.85
#define PAIRED_TASK_LEAST (3 * REPORT_PERIOD) /* a shorter one has only scraps in two blocks */
#define FADING 0.995
#define MEMORY_HALF_LIFE DAY

/* Each stands for one sample, until real ones outweigh it. */
#define USUAL_SIZE_SPREAD 0.15
#define USUAL_RATIO_SPREAD 0.1

enum { STEADY_SAMPLES = 16, SIZE_SAMPLES = 100, COHORT_LEAST = 2, COHORT_FIRST_MOST = 4 };

/* Returns what the sample adds to the squared deviations. */
static double moments_add(struct moments *moments, double value)
{
    double before = value - moments->mean;
    moments->mean += before / ++moments->count;
    moments->squares += before * (value - moments->mean);
    return before * (value - moments->mean);
}

void moments_limit(struct moments *moments, double most)
{
    if (moments->count <= most)
        return;
    moments->squares *= most / moments->count;
    moments->count = most;
}

static void advance(struct tuning *tuning, double now)
{
    double seconds = tuning->running > 0 ? now - tuning->now : 0;
    tuning->experience += seconds;
    tuning->task_seconds += tuning->running * seconds;
    if (tuning->trial.is_on && block_of(tuning, tuning->block)->side == CHALLENGER &&
        block_of(tuning, tuning->block)->start > 0)
        tuning->trial.challenger_seconds += seconds;
    tuning->now = now;
}

void tuner_note_running(struct tuning *tuning, double running, double now)
{
    advance(tuning, now);
    tuning->running = running;
}

void block_open(struct tuning *tuning, enum trial_side side)
{
    struct tuning_block *last = block_of(tuning, tuning->block);
    last->end = tuning->now;
    last->experience = tuning->experience - last->experience;
    last->task_seconds = tuning->task_seconds - last->task_seconds;
    *block_of(tuning, ++tuning->block) = (struct tuning_block){ .side = side };
}

/* Later blocks are longer, so that less of the time goes in changing sides. */
int block_cohort(const struct trial *trial, enum trial_side side)
{
    double first = lesser(greater(trial->sides[side].tasks, COHORT_LEAST), COHORT_FIRST_MOST);
    return (int)(first * greater(trial->turns, 1));
}

static void leave_cohort(struct tuning *tuning, struct tuning_probe *probe)
{
    if (probe->cohort && probe->cohort == tuning->block)
        block_of(tuning, tuning->block)->enrolled--;
    probe->cohort = 0;
}

void tuner_note_run(struct tuning *tuning, struct tuning_probe *probe, bool is_new, double now)
{
    struct tuning_block *block = block_of(tuning, tuning->block);
    const struct trial *trial = &tuning->trial;
    advance(tuning, now);
    leave_cohort(tuning, probe);
    probe->at = is_new ? now : 0;
    probe->has_stalled = false;
    probe->started = now;
    probe->stopped = 0;
    probe->task_seconds = tuning->task_seconds;
    if (is_new && tuning->block &&
        (!trial->is_on ||
         (trial->times_tasks && block->enrolled < block_cohort(trial, block->side)))) {
        probe->cohort = tuning->block;
        block->enrolled++;
    }
}

void tuner_note_stop(struct tuning *tuning, struct tuning_probe *probe, bool may_be_done,
                     double now)
{
    advance(tuning, now);
    probe->stopped = now;
    probe->task_seconds = tuning->task_seconds - probe->task_seconds;
    if (!may_be_done) {
        leave_cohort(tuning, probe);
        probe->at = 0;
    }
}

/* The number of the block that holds nearly all of a span, or 0. */
static unsigned block_covering(struct tuning *tuning, double from, double to)
{
    double purity = tuning->trial.is_quick ? QUICK_PURITY : PURITY;
    for (unsigned number = tuning->block;
         number > tuning->judged && number + TUNING_BLOCKS > tuning->block; number--) {
        const struct tuning_block *block = block_of(tuning, number);
        double end = number == tuning->block ? to : lesser(block->end, to);
        if (block->start > 0 && end - greater(block->start, from) >= purity * (to - from))
            return number;
    }
    return 0;
}

static void credit_block(struct tuning *tuning, struct tuning_probe *probe, double size,
                         double fraction, double at)
{
    unsigned number = block_covering(tuning, probe->at, at);
    if (!number)
        return;
    struct tuning_block *block = block_of(tuning, number);
    struct tuning_sum *sum = &probe->sums[number % 2], *before = &probe->sums[(number - 1) % 2];
    double seconds = at - probe->at;
    if (sum->block != number)
        *sum = (struct tuning_sum){ .block = number };
    sum->seconds += seconds;
    sum->fraction += fraction;
    block->seconds += seconds;
    block->work += fraction * size;
    if (before->block == number - 1 && before->fraction > 0) {
        block->paired_seconds += seconds;
        block->paired_work += fraction * before->seconds / before->fraction;
    }
}

/* Progress is measured from one change of the fraction to the next, so an app that reports it in
 * rare steps is measured as exactly as any other. */
static void note_fraction(struct tuning *tuning, struct tuning_probe *probe, double size,
                          double fraction, double at)
{
    double seconds = at - probe->at, done = fraction - probe->fraction;
    if (probe->at > 0 && seconds > 0 && done > 0) {
        double untuned = seconds * tuner_speed(tuning, tuning->in_force.tasks);
        bool is_long = seconds > 1.5 * REPORT_PERIOD;
        tuning->seen_seconds = FADING * tuning->seen_seconds + untuned;
        tuning->seen_fraction = FADING * tuning->seen_fraction + done;
        if (!is_long || probe->has_stalled) { /* else it was only not read for that long */
            tuning->seen_watched = FADING * tuning->seen_watched + untuned;
            tuning->seen_waits = FADING * tuning->seen_waits + (is_long ? untuned * untuned : 0);
        }
        credit_block(tuning, probe, size, done, at);
    }
    probe->has_moved |= done > 0;
    probe->has_stalled = false;
    probe->fraction = fraction;
    probe->at = at;
}

void tuner_note_progress(struct tuning *tuning, struct tuning_probe *probe, double size,
                         double fraction, double at)
{
    tuning->has_report = true;
    if (at < probe->started) /* the report is from before a pause */
        probe->fraction = fraction;
    else if (fraction != probe->fraction)
        note_fraction(tuning, probe, size, fraction, at);
    else
        probe->has_stalled = true;
}

/* Without it, the task's last span would reach back into the block before, and count for neither.
 */
void tuner_note_last_progress(struct tuning *tuning, struct tuning_probe *probe, double size,
                              double fraction, double at)
{
    bool was_computing = at >= probe->started && (probe->stopped <= 0 || at < probe->stopped);
    if (was_computing && fraction > probe->fraction && fraction < 1)
        note_fraction(tuning, probe, size, fraction, at);
}

/* Whether tasks really ran this many at a time, which they do not if too few are queued. */
static bool is_in_force(const struct tuning *tuning, enum trial_side side, double tasks)
{
    const struct trial *trial = &tuning->trial;
    double own = trial->is_on ? trial->sides[side].tasks : tuning->steady_tasks;
    double other = trial->is_on ? trial->sides[!side].tasks : own;
    return fabs(tasks - own) <= own / 4 && fabs(tasks - own) <= fabs(tasks - other);
}

void tuner_note_end(struct tuning *tuning, struct tuning_probe *probe, double size)
{
    struct tuning_block *block = block_of(tuning, tuning->block);
    struct moments *speeds = &tuning->trial.speeds[block->side];
    double seconds = probe->stopped - probe->started;
    if (size > 0 && seconds > 0)
        note_fraction(tuning, probe, size, 1, probe->stopped);
    if (size <= 0 || seconds <= 0 || !probe->cohort || probe->cohort != tuning->block ||
        !is_in_force(tuning, block->side, probe->task_seconds / seconds)) {
        leave_cohort(tuning, probe);
        return;
    }
    tuning->sizes.count += speeds->count > 0;
    tuning->sizes.squares +=
        moments_add(speeds, log(size / seconds * probe->task_seconds / seconds));
    moments_limit(&tuning->sizes, SIZE_SAMPLES);
    if (!tuning->trial.is_on)
        moments_limit(speeds, STEADY_SAMPLES);
    tuning->trial.news_at = tuning->experience;
    block->timed++;
    probe->cohort = 0;
}

/* Where most tasks did not last through both blocks, the project's estimates of their sizes have
 * to serve in place of their own earlier speed. */
static bool compare(struct tuning *tuning, const struct tuning_block *before,
                    const struct tuning_block *block)
{
    if (before->side == block->side || before->start <= 0 || before->work <= 0 || block->work <= 0)
        return false;
    double tasks_before = before->task_seconds / before->experience;
    double tasks = block->task_seconds / block->experience;
    if (!is_in_force(tuning, before->side, tasks_before) ||
        !is_in_force(tuning, block->side, tasks))
        return false;
    bool is_paired = tuner_task_seconds(tuning) >= PAIRED_TASK_LEAST &&
                     block->paired_seconds >= lesser(before->seconds, block->seconds) / 2;
    double speed = is_paired ? block->paired_work / block->paired_seconds
                             : block->work / block->seconds * before->seconds / before->work;
    double ratio = log(speed * tasks / tasks_before);
    moments_add(&tuning->trial.ratios, block->side == CHALLENGER ? ratio : -ratio);
    tuning->trial.news_at = tuning->experience;
    return true;
}

bool blocks_judge(struct tuning *tuning)
{
    bool any = false;
    for (unsigned number; (number = tuning->judged + 1) < tuning->block; tuning->judged++) {
        const struct tuning_block *block = block_of(tuning, number);
        bool is_kept = number - 1 + TUNING_BLOCKS > tuning->block;
        if (!is_kept || block->start <= 0)
            continue;
        if (tuning->now < block->end + REPORT_PERIOD - REPORT_JITTER)
            break;
        if (number > tuning->trial.first_block)
            any |= compare(tuning, block_of(tuning, number - 1), block);
    }
    return any;
}

struct evidence evidence_of(const struct tuning *tuning)
{
    const struct trial *trial = &tuning->trial;
    const struct moments *old = &trial->speeds[INCUMBENT], *new = &trial->speeds[CHALLENGER];
    const struct moments *ratios = &trial->ratios, *sizes = &tuning->sizes;
    if (trial->times_tasks && old->count > 0 && new->count > 0) {
        double variance =
            (USUAL_SIZE_SPREAD * USUAL_SIZE_SPREAD + sizes->squares) / (1 + sizes->count);
        return (struct evidence){ true, new->mean - old->mean,
                                  sqrt(variance / old->count + variance / new->count),
                                  1 + sizes->count };
    }
    if (trial->times_tasks || ratios->count <= 0)
        return (struct evidence){ 0 };
    /* Each block is in two ratios, so they count for half as many. */
    double variance = (USUAL_RATIO_SPREAD * USUAL_RATIO_SPREAD + ratios->squares) / ratios->count;
    return (struct evidence){ true, ratios->mean, sqrt(2 * variance / ratios->count),
                              ratios->count };
}

double tuner_task_seconds(const struct tuning *tuning)
{
    return tuning->seen_fraction > 0 ? tuning->seen_seconds / tuning->seen_fraction : 0;
}

double progress_wait(const struct tuning *tuning)
{
    return tuning->seen_watched > 0 ? tuning->seen_waits / tuning->seen_watched : 0;
}

/* The need is the highest reading, which fades so that a game's memory is not counted for ever. */
void tuner_note_memory(struct tuning *tuning, double part, double now)
{
    advance(tuning, now);
    double seconds = tuning->memory_read_at > 0 ? tuning->experience - tuning->memory_read_at : 0;
    tuning->card_memory = greater(tuning->card_memory * exp2(-seconds / MEMORY_HALF_LIFE), part);
    tuning->memory_read_at = tuning->experience;
}
