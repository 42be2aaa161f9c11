#include "lib/catalogue.h"

#include "lib/fs.h"

#define MAGIC 0x950412deU

enum { FILE_LIMIT = 16 << 20, RULE_LONGEST = 400 };
enum { COUNT_AT = 8, ENGLISH_AT = 12, TRANSLATIONS_AT = 16, HEADER_SIZE = 20, ROW_SIZE = 8 };

/* A file has the byte order of the machine that made it. */
static size_t word_at(const struct catalogue *catalogue, size_t offset)
{
    uint32_t magic, word;
    memcpy(&magic, catalogue->file.data, sizeof magic);
    memcpy(&word, catalogue->file.data + offset, sizeof word);
    return magic == MAGIC ? word : __builtin_bswap32(word);
}

/* A row of a table is a length and an offset. */
static const char *string_at(const struct catalogue *catalogue, size_t table, size_t index,
                             const char **end)
{
    size_t row = word_at(catalogue, table) + index * ROW_SIZE;
    const char *start = catalogue->file.data + word_at(catalogue, row + 4);
    *end = start + word_at(catalogue, row);
    return start;
}

static bool table_is_sound(const struct catalogue *catalogue, size_t table)
{
    size_t size = catalogue->file.size, row = word_at(catalogue, table);
    if (row > size || catalogue->count > (size - row) / ROW_SIZE)
        return false;
    for (size_t i = 0; i < catalogue->count; i++, row += ROW_SIZE) {
        uint64_t end = (uint64_t)word_at(catalogue, row) + word_at(catalogue, row + 4);
        if (end >= size || catalogue->file.data[end])
            return false;
    }
    return true;
}

struct catalogue *catalogue_read(const char *path, const char *name)
{
    struct catalogue *catalogue = NEW(struct catalogue);
    struct error ignored;
    if (fs_read(path, FILE_LIMIT, &catalogue->file, &ignored) &&
        catalogue->file.size >= HEADER_SIZE && word_at(catalogue, 0) == MAGIC)
        catalogue->count = word_at(catalogue, COUNT_AT);
    if (!catalogue->count || !table_is_sound(catalogue, ENGLISH_AT) ||
        !table_is_sound(catalogue, TRANSLATIONS_AT)) {
        catalogue_free(catalogue);
        return NULL;
    }
    snprintf(catalogue->name, sizeof catalogue->name, "%s", name);
    const char *rule = strstr(catalogue_at(catalogue, 0).translation, "plural=");
    catalogue->plural_rule =
        rule && strcspn(rule, ";\n") < RULE_LONGEST ? rule + strlen("plural=") : "n != 1";
    return catalogue;
}

void catalogue_free(struct catalogue *catalogue)
{
    if (catalogue)
        buf_free(&catalogue->file);
    free(catalogue);
}

struct catalogue_entry catalogue_at(const struct catalogue *catalogue, size_t index)
{
    struct catalogue_entry entry;
    entry.english = string_at(catalogue, ENGLISH_AT, index, &entry.english_end);
    entry.translation = string_at(catalogue, TRANSLATIONS_AT, index, &entry.translation_end);
    return entry;
}

size_t catalogue_seek(const struct catalogue *catalogue, const char *english)
{
    size_t low = 1, high = catalogue->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(catalogue_at(catalogue, middle).english, english) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *catalogue_text(const struct catalogue_entry *entry, size_t form)
{
    const char *text = entry->translation;
    for (; form && text + strlen(text) < entry->translation_end; form--)
        text += strlen(text) + 1;
    return text;
}

/* A plural rule is an expression of C in the count, n. */
struct rule {
    const char *at;
    uint64_t n;
};

enum operation { OR, AND, SAME, OTHER, AT_MOST, AT_LEAST, LESS, MORE, REMAINDER, OPERATIONS };

static const struct {
    const char *sign;
    int rank;
} operations[OPERATIONS] = { { "||", 1 }, { "&&", 2 }, { "==", 3 }, { "!=", 3 }, { "<=", 4 },
                             { ">=", 4 }, { "<", 4 },  { ">", 4 },  { "%", 5 } };

static uint64_t apply(enum operation operation, uint64_t a, uint64_t b)
{
    const uint64_t results[OPERATIONS] = {
        [OR] = a || b,
        [AND] = a && b,
        [SAME] = a == b,
        [OTHER] = a != b,
        [AT_MOST] = a <= b,
        [AT_LEAST] = a >= b,
        [LESS] = a<b, [MORE] = a> b,
        [REMAINDER] = b ? a % b : 0,
    };
    return results[operation];
}

static bool take(struct rule *rule, const char *sign)
{
    rule->at += strspn(rule->at, " ");
    bool there = text_starts(rule->at, sign);
    rule->at += there ? strlen(sign) : 0;
    return there;
}

/* Reads on for as long as the operators have at least this rank; that of "?:" is 0. */
static uint64_t evaluate(struct rule *rule, int rank)
{
    uint64_t value = rule->n;
    if (take(rule, "(")) {
        value = evaluate(rule, 0);
        take(rule, ")");
    } else if (!take(rule, "n")) {
        char *end = NULL;
        value = strtoul(rule->at, &end, 10);
        rule->at = end;
    }
    for (enum operation i = OR; i < OPERATIONS;)
        if (operations[i].rank >= rank && take(rule, operations[i].sign)) {
            value = apply(i, value, evaluate(rule, operations[i].rank + 1));
            i = OR;
        } else {
            i++;
        }
    if (rank > 0 || !take(rule, "?"))
        return value;
    uint64_t chosen = evaluate(rule, 0), otherwise = take(rule, ":") ? evaluate(rule, 0) : 0;
    return value ? chosen : otherwise;
}

size_t catalogue_form(const struct catalogue *catalogue, uint64_t count)
{
    return (size_t)evaluate(&(struct rule){ catalogue->plural_rule, count }, 0);
}
