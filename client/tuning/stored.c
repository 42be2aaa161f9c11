/* What has been learnt, as one line of text for the store. Tabs part the device, its identity and
 * the figures, which are words such as "tasks=4" and, for the curve, "2:1.7:0.03". */
#include <math.h>

#include "client/tuning/parts.h"

#define STORED(name, member) FIELD_AS(name, struct tuning, member, IN_STORE)
static const struct field fields[] = {
    STORED("tasks", choice.tasks),
    STORED("reserves", choice.reserves),
    STORED("placed", choice.placed),
    STORED("base", base),
    STORED("ceiling", ceiling),
    STORED("placement_gain", placement_gain),
    STORED("card_memory", card_memory),
    STORED("experience", experience),
    STORED("lost", lost),
    STORED("rounds", rounds),
    STORED("pause", pause),
    STORED("next_round", next_round),
    STORED("sizes", sizes.count),
    STORED("size_squares", sizes.squares),
    { 0 },
};

static double value_of(const struct field *field, const struct tuning *tuning)
{
    return field->type == FIELD_REAL  ? FIELD_VALUE(double, field, tuning)
           : field->type == FIELD_INT ? FIELD_VALUE(int, field, tuning)
                                      : FIELD_VALUE(bool, field, tuning);
}

char *tuner_write(const struct tuning *tuning)
{
    struct buf line = { 0 };
    buf_printf(&line, "%s\t%s\t", tuning->device, tuning->identity);
    for (const struct field *field = fields; field->name; field++)
        buf_printf(&line, "%s=%.10g ", field->name, value_of(field, tuning));
    for (const struct tuning_point *point = tuning->curve; point < tuning->curve + tuning->points;
         point++)
        buf_printf(&line, "%d:%.6g:%.6g ", point->tasks, point->gain, point->error);
    buf_truncate(&line, line.size - 1);
    return buf_take(&line);
}

static bool read_point(struct tuning *tuning, char *word)
{
    double numbers[3];
    for (size_t i = 0; i < COUNT(numbers); i++)
        numbers[i] = strtod(word + (i && *word), &word);
    if (tuning->points == TUNING_POINTS || !(numbers[0] >= 1 && numbers[0] < INT16_MAX) ||
        !(numbers[1] > 0 && isfinite(numbers[1] + numbers[2])))
        return false;
    tuning->curve[tuning->points++] =
        (struct tuning_point){ (int)numbers[0], numbers[1], numbers[2] };
    return true;
}

/* A name that is not known is from a later release, and is passed over. */
static bool read_word(struct tuning *tuning, char *word)
{
    char *value = strchr(word, '=');
    if (!value)
        return read_point(tuning, word);
    *value++ = '\0';
    const struct field *field = field_find(fields, IN_STORE, word);
    struct error ignored;
    return !field || (field_parse(field, tuning, value, &ignored) && value_of(field, tuning) >= 0);
}

struct tuning *tuner_read(const char *line)
{
    const char *identity = strchr(line, '\t'), *words = strrchr(line, '\t');
    struct tuning read = { 0 };
    bool ok = identity != words;
    for (const char *rest = words; ok && *rest;) {
        size_t length = strcspn(++rest, " ");
        char *word = xstrndup(rest, length);
        ok = read_word(&read, word);
        free(word);
        rest += length;
    }
    if (!ok)
        return NULL;
    read.device = xstrndup(line, (size_t)(identity - line));
    read.identity = xstrndup(identity + 1, (size_t)(words - identity - 1));
    read.planned = read.in_force = read.choice;
    return memcpy(NEW(struct tuning), &read, sizeof read);
}
