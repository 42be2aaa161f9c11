/* One trial: how long each side's turn lasts, what it may cost, and when the evidence is enough. */
#include <math.h>

#include "client/tuning/parts.h"

/* A setting further from the untuned one must do clearly more work. One nearer to it, or a
 * placement, need only do as much. */
#define MARGIN_AWAY 0.04
#define MARGIN_BACK (-0.015)
#define TOLERANCE 0.03 /* this near to the margin, either verdict will do */
/* In standard errors. A wrong loss only leaves things as they are, so it takes less proof. A trial
 * by progress is judged after each of many blocks, so chance has more tries at a wrong win. */
#define SURE_TO_WIN 2.2
#define SURE_BY_PROGRESS 3.0
#define SURE_TO_LOSE 1.5

/* Trials may cost this much of an app's work: a part of all of it, and a larger part at first.
 * More tasks on a card seldom do less, so those trials need not wait to be earned. */
#define COST_PART 0.005
#define EARLY_COST_PART 0.035
#define EARLY_SECONDS 1200.0
#define CARD_ALLOWANCE 60.0
#define CARD_TASK_PART 0.01

/* The parts of the work that an untried setting is feared to lose. */
#define RISK_OF_MORE 0.15
#define RISK_OF_PLACING 0.05

#define SHORT_TASK 60.0     /* on a card, such tasks are timed whole from the start */
#define TASKS_TO_TIME 500.0 /* and longer ones once the app has run this many of them */
#define PERIODS_LEAST 3.0   /* of reports, in a block */
#define PERIODS_MOST 12.0
#define STEPPED_PERIODS 6.0
#define CALM 60.0      /* before a disturbed trial goes on; it may itself have been the cause */
#define PATIENCE 600.0 /* for evidence, beyond a few blocks' time */

enum { TURNS_MOST = 60 };

/* Timing whole tasks is slower, but it also sees the gain from overlapping one task's start or end
 * with another's work on a card. */
static bool should_time_tasks(const struct tuning *tuning, bool on_gpu)
{
    double seconds = tuner_task_seconds(tuning);
    return progress_wait(tuning) > seconds / 4 ||
           (on_gpu && seconds <= greater(SHORT_TASK, tuning->experience / TASKS_TO_TIME));
}

/* How long a block of that side lasts, or for whole tasks is expected to. */
static double block_seconds(const struct tuning *tuning, const struct trial *trial,
                            enum trial_side side)
{
    int tasks = trial->sides[side].tasks;
    double slowness = 1 / tuner_speed(tuning, tasks);
    if (trial->times_tasks)
        return tuner_task_seconds(tuning) * slowness *
               (1 + ceil((double)block_cohort(trial, side) / tasks));
    double periods = lesser(greater(floor(trial->turns / 2.0), trial->is_quick ? 1 : PERIODS_LEAST),
                            PERIODS_MOST);
    /* A step that is seen a report early is likelier to fit in the block than one that is seen
     * late. So that this does not flatter the slower side, a block has room for several. */
    if (progress_wait(tuning) > 0 && !trial->is_quick)
        periods += STEPPED_PERIODS * greater(slowness, 1);
    return periods * REPORT_PERIOD + 2.5 * progress_wait(tuning) * slowness;
}

/* The part of the work that is lost while the challenger is in force, if it does worse than it
 * seems to by so many standard errors. */
static double loss_of(const struct tuning *tuning, double errors)
{
    struct evidence evidence = evidence_of(tuning);
    double gain = evidence.gain + tuning->trial.offset - errors * evidence.error;
    return evidence.exists ? greater(-expm1(gain), 0) : tuning->trial.risk;
}

double trial_cost(const struct tuning *tuning)
{
    return tuning->trial.challenger_seconds * loss_of(tuning, 0);
}

static bool can_afford(const struct tuning *tuning, bool on_gpu, double cost)
{
    return tuning->lost + cost <=
           COST_PART * tuning->experience +
               EARLY_COST_PART * lesser(tuning->experience, EARLY_SECONDS) +
               (on_gpu ? CARD_ALLOWANCE + CARD_TASK_PART * tuner_task_seconds(tuning) : 0);
}

/* Sets what the challenger is held to, by the one thing in which it differs. */
static void set_terms(struct trial *trial, const struct tuning *tuning,
                      const struct tuning_situation *situation)
{
    struct tuning_setting old = trial->sides[INCUMBENT], new = trial->sides[CHALLENGER];
    if (new.placed != old.placed) {
        trial->margin = new.placed ? 0 : TOLERANCE / 2;
        trial->risk = RISK_OF_PLACING;
    } else if (new.reserves != old.reserves) {
        /* Other apps on the free CPUs are taken to be slowed as much as this one is by them. */
        trial->offset = (new.reserves ? -1 : 1) * log1p(situation->others);
        trial->margin = new.reserves ? MARGIN_AWAY : MARGIN_BACK;
        trial->risk = situation->others / (1 + situation->others);
    } else {
        struct tuning_point from = tuner_point(tuning, old.tasks);
        struct tuning_point to = tuner_point(tuning, new.tasks);
        double ratio = (double)new.tasks / old.tasks;
        bool goes_away = (ratio > 1) == situation->on_gpu;
        trial->offset = (old.tasks - new.tasks) * situation->task_cost / from.gain;
        trial->margin = goes_away ? MARGIN_AWAY : MARGIN_BACK;
        trial->risk = to.tasks == new.tasks ? greater(1 - to.gain / from.gain, RISK_OF_PLACING)
                      : ratio < 1           ? 1 - ratio
                                            : RISK_OF_MORE;
    }
}

void trial_begin(struct tuning *tuning, const struct tuning_situation *situation,
                 struct tuning_setting incumbent, struct tuning_setting challenger)
{
    struct trial trial = { .is_on = true,
                           .times_tasks = should_time_tasks(tuning, situation->on_gpu),
                           .is_quick = !situation->on_gpu && !tuning->rounds &&
                                       challenger.tasks < incumbent.tasks,
                           .sides = { incumbent, challenger },
                           .first_block = tuning->block + 1,
                           .news_at = tuning->experience };
    set_terms(&trial, tuning, situation);
    if (!can_afford(tuning, situation->on_gpu,
                    trial.risk * block_seconds(tuning, &trial, CHALLENGER)))
        return;
    if (tuning->steady_tasks == incumbent.tasks)
        trial.speeds[INCUMBENT] = tuning->trial.speeds[INCUMBENT];
    if (trial.times_tasks && situation->on_gpu && trial.speeds[INCUMBENT].count < 2)
        return; /* timing the incumbent costs nothing, and needs no trial */
    /* The side with more tasks goes first, so that they are past their start-up when they rest. */
    bool challenger_first =
        trial.times_tasks ? trial.speeds[INCUMBENT].count > 0 : challenger.tasks > incumbent.tasks;
    tuning->trial = trial;
    tuning->trial.turns = challenger_first;
    tuning->judged = tuning->block;
    block_open(tuning, challenger_first ? CHALLENGER : INCUMBENT);
}

/* A project may send larger tasks from one day to the next, so a challenger must win twice with the
 * incumbent in between. Only the first round goes by one turn of whole tasks, to be quick, since
 * another round follows soon. */
static enum trial_state verdict(struct tuning *tuning)
{
    const struct trial *trial = &tuning->trial;
    struct evidence evidence = evidence_of(tuning);
    if (!evidence.exists)
        return TRIAL_GOES_ON;
    double lead = evidence.gain + trial->offset - trial->margin;
    double doubt = evidence.error * (1 + 2 / evidence.freedom);
    bool has_proved =
        trial->times_tasks ? trial->turns >= (tuning->rounds ? 2 : 1) : trial->ratios.count >= 4;
    bool takes_long = trial->margin > 0 && !trial->times_tasks && !trial->is_quick;
    double sure = takes_long ? SURE_BY_PROGRESS : SURE_TO_WIN;
    if (lead >= 0 && has_proved && lead - sure * doubt > -TOLERANCE)
        return TRIAL_WON;
    /* The first round leaves a close call to the second, so that the host soon runs steadily. */
    if (trial->times_tasks && !tuning->rounds &&
        lead < (block_of(tuning, tuning->block)->side == INCUMBENT ? evidence.error : 0))
        return TRIAL_LOST;
    return lead < 0 && lead + SURE_TO_LOSE * doubt < TOLERANCE ? TRIAL_LOST : TRIAL_GOES_ON;
}

/* Blocks of progress begin just after the apps' reports have been read, so that each report
 * falls within one of them. */
static bool block_is_over(struct tuning *tuning, const struct tuning_situation *situation)
{
    const struct trial *trial = &tuning->trial;
    struct tuning_block *block = block_of(tuning, tuning->block);
    bool is_filled = situation->held >= 0.75 * trial->sides[block->side].tasks;
    if (block->start <= 0 && is_filled &&
        (trial->times_tasks ||
         (tuning->has_report && (situation->is_warm || !situation->on_gpu)))) {
        block->start = situation->now;
        block->experience = tuning->experience;
        block->task_seconds = tuning->task_seconds;
    }
    if (trial->times_tasks)
        return block->timed >= block_cohort(trial, block->side);
    /* If progress comes in steps, the block goes on until a whole step has fallen within it. */
    double overrun =
        tuning->experience - block->experience - block_seconds(tuning, trial, block->side);
    return block->start > 0 && (block->work > 0 || progress_wait(tuning) < REPORT_PERIOD) &&
           (tuning->has_report ? overrun >= -REPORT_JITTER
                               : block->side == CHALLENGER && overrun >= REPORT_JITTER);
}

/* The reports that could show the challenger to cost nothing come a period late. So before it is
 * given up as too dear, the incumbent has one more block. */
static enum trial_state change_sides(struct tuning *tuning,
                                     const struct tuning_situation *situation)
{
    struct trial *trial = &tuning->trial;
    enum trial_side next = block_of(tuning, tuning->block)->side == INCUMBENT;
    double cost = loss_of(tuning, 1) * block_seconds(tuning, trial, CHALLENGER);
    if (next == CHALLENGER && trial->turns &&
        (trial->turns >= TURNS_MOST ||
         (cost > 0 && !can_afford(tuning, situation->on_gpu, trial_cost(tuning) + cost)))) {
        if (trial->times_tasks || block_of(tuning, tuning->block - 1)->side == INCUMBENT)
            return TRIAL_LOST;
        next = INCUMBENT;
    }
    trial->turns += next == CHALLENGER;
    block_open(tuning, next);
    block_is_over(tuning, situation); /* which starts it, if it can start now */
    return TRIAL_GOES_ON;
}

/* A trial that is disturbed keeps its evidence, and drops only the block in hand. */
static void interrupt(struct tuning *tuning)
{
    struct tuning_block *block = block_of(tuning, tuning->block);
    if (block->start <= 0 && !block->enrolled)
        return;
    block->start = 0;
    block_open(tuning, block->side);
}

enum trial_state trial_review(struct tuning *tuning, const struct tuning_situation *situation)
{
    struct trial *trial = &tuning->trial;
    double pair =
        block_seconds(tuning, trial, INCUMBENT) + block_seconds(tuning, trial, CHALLENGER);
    if (tuning->experience > trial->news_at + PATIENCE + 2 * pair)
        return TRIAL_LOST;
    if (!situation->may_try)
        trial->resumes_at = situation->now + CALM;
    if (situation->now < trial->resumes_at) {
        interrupt(tuning);
        return TRIAL_GOES_ON;
    }
    bool is_over = block_is_over(tuning, situation);
    bool has_news = trial->times_tasks ? is_over : blocks_judge(tuning);
    enum trial_state state = has_news ? verdict(tuning) : TRIAL_GOES_ON;

    return state == TRIAL_GOES_ON && is_over ? change_sides(tuning, situation) : state;
}
