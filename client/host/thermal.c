/* Reads the cards' temperature and power. NVIDIA's come from a helper process that loads
 * NVML. */
#include "client/host/thermal.h"

#include "client/host/probe.h"

#define NVML_PERIOD 0.5
#define NVML_RETRY 60.0

void thermal_choose_cards(struct thermal *thermal, const struct devices *devices)
{
    struct buf uuids = { 0 };
    strings_free(&thermal->addresses);
    for (size_t i = 0; i < devices->count && i < CARDS_SENSED; i++) {
        const struct device *card = &devices->items[i];
        bool by_nvml = card->usable && card->uuid && text_equal(card->type, NVIDIA);
        if (by_nvml)
            buf_printf(&uuids, "%zu=%s ", i, card->uuid);
        strings_add(&thermal->addresses,
                    card->usable && !by_nvml ? text_or_empty(card->pci_address) : "");
    }
    free(thermal->uuids);
    thermal->uuids = buf_take(&uuids);
}

/* Takes the helper's latest temperatures and the mean of its power readings. It writes whole
 * lines, so a read never ends within one. */
static void read_nvml(struct thermal *thermal, struct readings *readings)
{
    enum { PIPE_SIZE = 64 << 10 };
    char *text = xcalloc(PIPE_SIZE + 1, 1), *rest = NULL;
    int counts[CARDS_SENSED] = { 0 };
    if (!helper_read(&thermal->nvml, text, PIPE_SIZE))
        helper_stop(&thermal->nvml);
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *at = line;
        size_t place = strtoul(line, &at, 10);
        if (at == line || place >= CARDS_SENSED)
            continue;
        struct card_readings *card = &readings->cards[place];
        card->temperature = (float)thermal_plausible(strtod(at, &at));
        card->watts += (strtof(at, NULL) - card->watts) / (float)++counts[place];
    }
    free(text);
}

void thermal_read_cards(struct thermal *thermal, struct readings *readings)
{
    double now = monotonic_now();
    if (!text_equal(thermal->uuids, thermal->watched) ||
        (!thermal->nvml.pid && now >= thermal->restart_at)) {
        helper_stop(&thermal->nvml);
        text_set(&thermal->watched, thermal->uuids);
        thermal->restart_at = now + NVML_RETRY;
        if (thermal->watched)
            helper_start(&thermal->nvml, CARDS_FLAG, thermal->watched);
    }
    if (thermal->nvml.pid)
        read_nvml(thermal, readings);
    for (size_t i = 0; i < thermal->addresses.count; i++)
        if (!text_is_empty(thermal->addresses.items[i]))
            readings->cards[i] = thermal_read_card(thermal->addresses.items[i]);
}

void thermal_release(struct thermal *thermal)
{
    helper_stop(&thermal->nvml);
    strings_free(&thermal->addresses);
    free(thermal->uuids);
    free(thermal->watched);
    *thermal = (struct thermal){ 0 };
}

struct watched_card {
    void *handle;
    unsigned long long energy;
    double at;
};

/* The energy counter gives the exact mean power. Samples of the power could fall in step with
 * the pauses of a throttled task. */
static void print_card(size_t place, struct watched_card *card)
{
    unsigned degrees = 0, milliwatts = 0;
    unsigned long long energy = 0;
    nvml.temperature(card->handle, 0, &degrees);
    if (nvml.energy)
        nvml.energy(card->handle, &energy);
    double now = monotonic_now(), watts = (double)(energy - card->energy) / 1e3 / (now - card->at);
    if (!card->energy || energy < card->energy)
        watts = nvml.power(card->handle, &milliwatts) == 0 ? milliwatts / 1e3 : 0;
    card->energy = energy;
    card->at = now;
    printf("%zu %u %.1f\n", place, degrees, watts);
}

int cards_main(const char *uuids)
{
    if (!nvml_load())
        return EXIT_FAILURE;
    struct watched_card cards[CARDS_SENSED] = { 0 };
    char *words = xstrdup(uuids), *rest = NULL;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        size_t place = strtoul(word, &word, 10);
        if (*word == '=' && place < CARDS_SENSED)
            cards[place].handle = nvml_card(word + 1);
    }
    free(words);
    do {
        for (size_t i = 0; i < CARDS_SENSED; i++)
            if (cards[i].handle)
                print_card(i, &cards[i]);
    } while (helper_sleep(NVML_PERIOD));
    return EXIT_SUCCESS;
}
