/* Which setting is tried next, and when.
 *
 * The first round takes only long steps, doubling the tasks on a card or halving those on the CPUs
 * for as long as that wins. Later rounds try steps of both lengths in both directions, so they also
 * undo a choice that was wrong or has become so. They grow rarer while nothing changes. */
#include <math.h>

#include "client/tuning/parts.h"

#define PAUSE_SHORTEST 600.0
#define PAUSE_LONGEST (7 * DAY)
#define PAUSE_GROWTH 4

/* A failure that does not recur alone may be chance. Two of them within a few tasks are not. */
#define STRIKES_MOST 1.5
#define STRIKE_FADING 0.9

static bool same_setting(struct tuning_setting a, struct tuning_setting b)
{
    return a.tasks == b.tasks && a.reserves == b.reserves && a.placed == b.placed;
}

/* The choice, with its number of tasks spelt out. */
static struct tuning_setting incumbent_of(const struct tuning *tuning,
                                          const struct tuning_situation *situation)
{
    struct tuning_setting setting = tuning->choice;
    setting.tasks = setting.tasks ? setting.tasks : situation->untuned;
    return setting;
}

static bool is_untried(const struct tuning *tuning, struct tuning_setting setting)
{
    for (int i = 0; i < tuning->tried_count; i++)
        if (same_setting(tuning->tried[i], setting))
            return false;
    return tuning->tried_count < TRIALS_A_ROUND;
}

static void note_tried(struct tuning *tuning, struct tuning_setting setting)
{
    if (is_untried(tuning, setting))
        tuning->tried[tuning->tried_count++] = setting;
}

static bool find_challenger(const struct tuning *tuning, const struct tuning_situation *situation,
                            struct tuning_setting *challenger)
{
    static const double card_steps[] = { 2, 0.5, 1.5, 0.75 }, cpu_steps[] = { 0.5, 2, 0.75, 1.5 };
    struct tuning_setting incumbent = incumbent_of(tuning, situation);
    double most = lesser(situation->most, tuning->ceiling ? tuning->ceiling : situation->most);
    for (size_t i = 0; i < (tuning->rounds ? COUNT(card_steps) : 1); i++) {
        double step = (situation->on_gpu ? card_steps : cpu_steps)[i];
        double tasks = step > 1 ? floor(incumbent.tasks * step) : ceil(incumbent.tasks * step);
        *challenger = incumbent;
        challenger->tasks = (int)(step > 1 ? greater(lesser(tasks, most), incumbent.tasks)
                                           : greater(tasks, situation->least));
        if (challenger->tasks != incumbent.tasks &&
            (challenger->tasks > incumbent.tasks) == (step > 1) && is_untried(tuning, *challenger))
            return true;
    }
    *challenger = incumbent;
    challenger->reserves = !incumbent.reserves;
    if (tuning->choice.tasks && situation->others > 0 && is_untried(tuning, *challenger))
        return true;
    *challenger = incumbent;
    challenger->placed = !incumbent.placed;
    return situation->placeable && is_untried(tuning, *challenger);
}

static void end_round(struct tuning *tuning)
{
    tuning->pause = tuning->round_has_changed || !tuning->rounds
                        ? PAUSE_SHORTEST
                        : lesser(PAUSE_GROWTH * tuning->pause, PAUSE_LONGEST);
    if (tuning->pause >= PAUSE_LONGEST)
        tuning->ceiling = 0;
    tuning->next_round = tuning->experience + tuning->pause;
    tuning->rounds++;
    tuning->tried_count = 0;
    tuning->round_has_changed = false;
}

/* Goes back to timing the tasks of the chosen setting, in case a trial needs them. */
static void watch_steady(struct tuning *tuning, int tasks, struct moments speeds)
{
    tuning->trial = (struct trial){ .speeds[INCUMBENT] = speeds };
    tuning->steady_tasks = tasks;
    block_open(tuning, INCUMBENT);
    tuning->judged = tuning->block;
}

static void end_trial(struct tuning *tuning, const struct tuning_situation *situation,
                      enum trial_side winner)
{
    const struct trial *trial = &tuning->trial;
    struct tuning_setting old = trial->sides[INCUMBENT], new = trial->sides[CHALLENGER];
    struct evidence evidence = evidence_of(tuning);
    if (evidence.exists && new.tasks != old.tasks)
        curve_add(tuning, old.tasks, new.tasks, evidence);
    if (evidence.exists && new.placed != old.placed)
        tuning->placement_gain = exp(new.placed ? evidence.gain : -evidence.gain);
    tuning->lost += trial_cost(tuning);
    if (evidence.exists || !trial->is_quick ||
        trial->challenger_seconds <= 0) { /* else it is tried again */
        note_tried(tuning, old);
        note_tried(tuning, new);
    }
    if (winner == CHALLENGER) {
        bool is_untuned = new.tasks == old.tasks ? !tuning->choice.tasks
                          : situation->on_gpu    ? new.tasks <= situation->least
                                                 : new.tasks >= situation->most;
        tuning->choice = is_untuned ? (struct tuning_setting){ .placed = new.placed } : new;
        tuning->round_has_changed = true;
    }
    watch_steady(tuning, trial->sides[winner].tasks, trial->speeds[winner]);
}

/* Returns whether a round has ended. One in which there was nothing to try has not, unless a
 * ceiling is in the way, since only the passing of rounds lifts that. */
static bool begin_next(struct tuning *tuning, const struct tuning_situation *situation)
{
    struct tuning_setting challenger, incumbent = incumbent_of(tuning, situation);
    if (!find_challenger(tuning, situation, &challenger)) {
        bool ends = tuning->tried_count || tuning->ceiling;
        if (ends)
            end_round(tuning);
        return ends;
    }
    if (!tuning->choice.tasks && tuning->base != incumbent.tasks) {
        tuning->base = incumbent.tasks;
        tuning->points = 0;
    }
    trial_begin(tuning, situation, incumbent, challenger);
    return false;
}

/* The plan makes room for the larger side, so that changing sides only suspends and resumes. */
static void decide(struct tuning *tuning)
{
    const struct tuning_setting *sides = tuning->trial.sides;
    tuning->planned = tuning->in_force = tuning->choice;
    if (!tuning->trial.is_on || tuning->now < tuning->trial.resumes_at)
        return;
    tuning->in_force = sides[block_of(tuning, tuning->block)->side];
    tuning->planned.reserves = sides[INCUMBENT].reserves && sides[CHALLENGER].reserves;
    if (sides[CHALLENGER].tasks > sides[INCUMBENT].tasks)
        tuning->planned.tasks = sides[CHALLENGER].tasks;
}

bool tuner_review(struct tuning *tuning, const struct tuning_situation *situation)
{
    const struct trial *trial = &tuning->trial;
    int tasks = incumbent_of(tuning, situation).tasks;
    bool has_news = false;
    tuner_note_running(tuning, tuning->running, situation->now);
    if (!trial->is_on && tasks && tasks != tuning->steady_tasks)
        watch_steady(tuning, tasks, (struct moments){ 0 });
    if (trial->is_on) {
        enum trial_state state = trial_review(tuning, situation);
        has_news = state != TRIAL_GOES_ON;
        if (has_news)
            end_trial(tuning, situation, state == TRIAL_WON ? CHALLENGER : INCUMBENT);
    }
    if (situation->may_try && !trial->is_on && tuning->experience >= tuning->next_round &&
        situation->held > 0 && tuner_task_seconds(tuning) > 0)
        has_news |= begin_next(tuning, situation);
    tuning->has_report = false;
    decide(tuning);
    return has_news;
}

bool tuner_is_settled(const struct tuning *tuning)
{
    return tuning->rounds && !tuning->trial.is_on;
}

void tuner_note_failure(struct tuning *tuning, int tasks)
{
    tuning->strikes = tasks ? tuning->strikes + 1 : tuning->strikes * STRIKE_FADING;
    if (!tasks || (tasks <= tuning->choice.tasks && tuning->strikes <= STRIKES_MOST))
        return;
    tuning->strikes = 0;
    tuning->ceiling = tasks > tuning->choice.tasks ? tuning->choice.tasks : (tasks + 1) / 2;
    tuning->ceiling = tuning->ceiling > tuning->base ? tuning->ceiling : tuning->base;
    if (tuning->choice.tasks > tuning->ceiling)
        tuning->choice.tasks = tuning->ceiling > tuning->base ? tuning->ceiling : 0;
    tuning->pause = PAUSE_SHORTEST;
    watch_steady(tuning, 0, (struct moments){ 0 });
    decide(tuning);
}
