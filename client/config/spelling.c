/* Suggests a known name for a mistyped one. */
#include "client/config/private.h"

enum { LONGEST = 100 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The Damerau-Levenshtein distance. Only the last three rows of its table are kept. */
static size_t distance(const char *a, const char *b)
{
    size_t a_size = least(strlen(a), LONGEST), b_size = least(strlen(b), LONGEST);
    size_t rows[3][LONGEST + 1] = { 0 };
    for (size_t i = 0; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_size; j++) {
            row[j] = !i || !j ? i + j
                              : least(above[j - 1] + (a[i - 1] != b[j - 1]),
                                      least(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

void spelling_consider(struct spelling *spelling, const char *known)
{
    size_t apart = distance(spelling->typed, known);
    if (!spelling->nearest || apart < spelling->distance) {
        spelling->nearest = known;
        spelling->distance = apart;
    }
}

bool spelling_is_typo(const struct spelling *spelling)
{
    return spelling->nearest && spelling->distance <= 1 + strlen(spelling->nearest) / 5;
}
