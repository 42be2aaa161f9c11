/* A card that the daemon can see may still be of no use to apps: its driver may need a file, a
 * socket or a variable that they do not get, or may lack its compiler. A project would then send
 * task after task, and all would fail. So each card is tried first, through each of its APIs, by a
 * process that is started as an app is. */
#include "client/host/private.h"

#include "client/host/probe.h"

struct rehearsals {
    struct host *host;
    struct log *log;
    int patience; /* in seconds */
    int unfinished;
    void (*done)(void *);
    void *context;
};

struct api_rehearsal {
    struct card_rehearsal *card;
    const char *api;
    bool *has_api; /* in the device */
    char *word;    /* for REHEARSAL_FLAG, or NULL if this API is not tried */
    bool proven;   /* it passed in an earlier search, under the card's `proven_under` */
    bool failed;
};

struct card_rehearsal {
    struct rehearsals *all;
    struct device *device;
    struct api_rehearsal verdicts[2];
    enum app_conditions proven_under;
    int unfinished;
};

static void release(struct rehearsals *all)
{
    if (--all->unfinished)
        return;
    all->done(all->context);
    free(all);
}

static bool has_an_api_left(const struct card_rehearsal *card)
{
    bool left = false;
    for (size_t i = 0; i < COUNT(card->verdicts); i++)
        left |= *card->verdicts[i].has_api && !card->verdicts[i].failed;
    return left;
}

/* Moves on to the next looser conditions that some project has. False if there are none. */
static bool loosen(enum app_conditions *conditions, const struct settings *settings)
{
    bool grants_devices = false;
    for (size_t i = 0; i < settings->grant_count; i++)
        grants_devices |= settings->grants[i].allow_device.count > 0;
    if (*conditions == APPS_CONFINED && grants_devices)
        *conditions = APPS_GRANTED_DEVICES;
    else if (*conditions != APPS_UNCONFINED && settings->unconfined.count)
        *conditions = APPS_UNCONFINED;
    else
        return false;
    return true;
}

static bool start_round(struct card_rehearsal *);

/* A card that fails under confinement may still serve the projects that the user has given more. */
static void end_round(struct card_rehearsal *card)
{
    const struct client *client = card->all->host->client;
    while (!has_an_api_left(card) && !client->quitting &&
           loosen(&card->device->needs, &client->settings))
        if (start_round(card))
            return;
    bool works = has_an_api_left(card);
    for (size_t i = 0; i < COUNT(card->verdicts); i++) {
        *card->verdicts[i].has_api &= !card->verdicts[i].failed;
        free(card->verdicts[i].word);
    }
    card->device->rehearsal = works ? REHEARSAL_PASSED : REHEARSAL_FAILED;
    release(card->all);
    free(card);
}

/* Returns why a rehearsal has failed, which the caller frees, or NULL. One that never came to its
 * first step, as on a full disk, says nothing against the card. */
static char *find_failure(const char *output, const struct ending *ending, int patience)
{
    struct devices none = { 0 };
    struct strings problems = { 0 };
    probe_read(output, &none, &problems);
    char *failure = NULL;
    if (problems.count)
        failure = xstrdup(problems.items[0]);
    else if (strstr(output, REHEARSAL_BEGUN) && !strstr(output, PROBE_END))
        failure = xstrdup(ending ? M_("the driver crashed")
                                 : M_("the driver gave no answer in %d seconds", patience));
    strings_free(&problems);
    devices_free(&none);
    return failure;
}

static void on_verdict(void *context, const char *output, const struct ending *ending)
{
    struct api_rehearsal *verdict = context;
    struct card_rehearsal *card = verdict->card;
    char *failure = card->all->host->client->quitting
                        ? NULL
                        : find_failure(output, ending, card->all->patience);
    verdict->failed = failure;
    card->device->failed_a_test |= verdict->failed;
    if (failure && card->device->needs == APPS_CONFINED)
        log_say(card->all->log, LOG_ALERT, NULL,
                _("%s GPU %d fails a test of %s under the conditions that tasks get: %s"),
                card->device->type, card->device->number, verdict->api, failure);
    free(failure);
    if (!--card->unfinished)
        end_round(card);
}

/* An API that has passed is not tried again under the same conditions: tasks may be using the card,
 * and a rehearsal would take memory from them. False if there was nothing to try. */
static bool start_round(struct card_rehearsal *card)
{
    const struct rehearsal_runner *runner = &card->all->host->runner;
    for (size_t i = 0; i < COUNT(card->verdicts); i++) {
        card->verdicts[i].failed = false;
        if (!card->verdicts[i].word ||
            (card->verdicts[i].proven && card->device->needs >= card->proven_under))
            continue;
        card->unfinished++;
        runner->start(runner->self, &(struct rehearsal_order){ .program = own_program(),
                                                               .flag = REHEARSAL_FLAG,
                                                               .word = card->verdicts[i].word,
                                                               .conditions = card->device->needs,
                                                               .patience = card->all->patience,
                                                               .handler = on_verdict,
                                                               .context = &card->verdicts[i] });
    }
    return card->unfinished > 0;
}

static void recall_passes(struct card_rehearsal *card, const struct devices *known)
{
    for (size_t i = 0; i < known->count; i++) {
        const struct device *old = &known->items[i];
        if (devices_are_same_card(old, card->device) && old->rehearsal == REHEARSAL_PASSED) {
            card->proven_under = old->needs;
            card->verdicts[0].proven = old->has_cuda;
            card->verdicts[1].proven = old->has_opencl;
        }
    }
}

/* A card that admits one process at a time would refuse the second rehearsal. */
static void try_card(struct rehearsals *all, struct device *device)
{
    struct card_rehearsal *card = NEW(struct card_rehearsal);
    bool tries_opencl = device->has_opencl && !device->cuda.exclusive;
    *card = (struct card_rehearsal){
        .all = all,
        .device = device,
        .verdicts = { { card, "CUDA", &device->has_cuda,
                        device->has_cuda ? probe_cuda_word(device->number) : NULL },
                      { card, "OpenCL", &device->has_opencl,
                        tries_opencl
                            ? probe_opencl_word(device->opencl_index, device->opencl.vendor)
                            : NULL } },
    };
    all->unfinished++;
    recall_passes(card, &all->host->client->machine.devices);
    if (!start_round(card))
        end_round(card);
}

void gpu_rehearsals_start(struct host *host, struct devices *cards, struct log *log, int patience,
                          void (*done)(void *), void *context)
{
    const struct client *client = host->client;
    struct rehearsals *all = NEW(struct rehearsals);
    *all = (struct rehearsals){ host, log, patience, 1, done, context };
    for (size_t i = 0; i < cards->count && !client->quitting; i++) {
        struct device *device = &cards->items[i];
        if (!text_equal(device->type, "CPU") && !device->withheld_by &&
            (device->has_cuda || device->opencl.available) &&
            !card_is_ignored(device, &client->settings.options))
            try_card(all, device);
    }
    release(all);
}
