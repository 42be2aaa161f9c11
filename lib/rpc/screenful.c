#include "lib/rpc/screenful.h"

enum { FOUND_MOST = 1000 };

static bool read_count(const struct xml_node *request, const char *name, int *count)
{
    const char *text = xml_child_text(request, name);
    return !*text || (text_to_int(text, count) && *count >= 0);
}

bool screenful_read(struct screenful *screenful, const struct xml_node *request, const char *keys,
                    struct error *error)
{
    const char *sort = xml_child_text(request, "sort");
    *screenful = (struct screenful){ .limit = FOUND_MOST,
                                     .sort = *sort ? choice_of(keys, sort) : -1,
                                     .descending = xml_child_flag(request, "descending") };
    if (*sort && screenful->sort < 0)
        return error_set(error, ERR_INVALID, _("the list can be sorted by %s, not \"%.60s\""), keys,
                         sort);
    return (read_count(request, "offset", &screenful->offset) &&
            read_count(request, "limit", &screenful->limit) && screenful->limit <= FOUND_MOST) ||
           error_set(error, ERR_INVALID,
                     _("the offset must be 0 or more, and the limit from 0 to %d"), FOUND_MOST);
}

/* Runs of digits compare as numbers, so that task 9 comes before task 10. */
static int compare_names(const char *a, const char *b)
{
    for (size_t digits = 0; *a || *b; a++, b++) {
        if (!digits) {
            size_t others = strspn(b, DIGITS);
            digits = strspn(a, DIGITS);
            if (digits && others && digits != others)
                return digits < others ? -1 : 1;
        }
        if (text_lower(*a) != text_lower(*b))
            return (unsigned char)text_lower(*a) - (unsigned char)text_lower(*b);
        digits -= digits > 0;
    }
    return 0;
}

static int compare_rows(const void *one, const void *other)
{
    const struct row *a = one, *b = other;
    int order = a->text ? compare_names(a->text, b->text)
                        : (a->number > b->number) - (a->number < b->number);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

void screenful_add(struct screenful *screenful, const void *record, const char *text, double number)
{
    size_t place = screenful->count;
    *ARRAY_ADD(screenful->rows, screenful->count) = (struct row){ record, text, number, place };
}

void screenful_sort(struct screenful *screenful)
{
    if (screenful->count)
        qsort(screenful->rows, screenful->count, sizeof *screenful->rows, compare_rows);
}

const void *screenful_record(const struct screenful *screenful, size_t place)
{
    size_t at = (size_t)screenful->offset + place;
    if (place >= (size_t)screenful->limit || at >= screenful->count)
        return NULL;
    return screenful->rows[screenful->descending ? screenful->count - 1 - at : at].record;
}
