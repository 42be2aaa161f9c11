/* The CPU app: counts the primes among `size` numbers from `first`, with a segmented sieve. */
#include <math.h>
#include <string.h>

#include "demo/apps/app.h"

enum { SEGMENT = 1 << 17 }; /* odd numbers at a time, which stay in the cache */

/* Element i says whether 2i + 1 is composite, up to `last`. */
static bool *sieve_small(uint64_t last)
{
    bool *composite = calloc((size_t)(last / 2 + 1), sizeof *composite);
    if (!composite)
        app_fail("out of memory");
    for (uint64_t p = 3; p * p <= last; p += 2)
        for (uint64_t multiple = p * p; !composite[p / 2] && multiple <= last; multiple += 2 * p)
            composite[multiple / 2] = true;
    return composite;
}

/* Among `count` odd numbers from `low`, which is odd and at least 3. */
static uint64_t count_segment(const bool *composite, uint64_t low, uint64_t count)
{
    static unsigned char prime[SEGMENT];
    memset(prime, 1, (size_t)count);
    for (uint64_t p = 3; p * p < low + 2 * count; p += 2) {
        if (composite[p / 2])
            continue;
        uint64_t factor = (low + p - 1) / p | 1;
        for (uint64_t i = ((factor > p ? factor : p) * p - low) / 2; i < count; i += p)
            prime[i] = 0;
    }
    uint64_t found = 0;
    for (uint64_t i = 0; i < count; i++)
        found += prime[i];
    return found;
}

static uint64_t count_primes(const struct problem *problem, unsigned step)
{
    uint64_t begin = problem->first + step_start(problem->size, step);
    uint64_t end = problem->first + step_start(problem->size, step + 1);
    uint64_t found = begin <= 2 && end > 2;
    bool *composite = sieve_small((uint64_t)sqrt((double)end) + 1);
    for (uint64_t low = begin < 3 ? 3 : begin | 1; low < end; low += 2 * SEGMENT) {
        uint64_t left = (end - low + 1) / 2;
        found += count_segment(composite, low, left < SEGMENT ? left : SEGMENT);
    }
    free(composite);
    return found;
}

static const char *open_cpu(void)
{
    return "CPU";
}

int main(int argc, char **argv)
{
    return app_main(&(struct app){ open_cpu, count_primes }, argc, argv);
}
