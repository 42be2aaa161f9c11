#include "demo/project/science.h"

#include "lib/os/os.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct figure {
    char text[32];
};

/* 1234567 as 1,234,567. */
static struct figure grouped(uint64_t number)
{
    struct figure figure = { 0 };
    char digits[24], *out = figure.text;
    for (int i = 0, length = sprintf(digits, "%" PRIu64, number); i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = translator.users ? ' ' : ','; /* elsewhere a comma is a decimal point */
        *out++ = digits[i];
    }
    return figure;
}

static uint64_t whole_root(uint64_t number)
{
    uint64_t root = (uint64_t)sqrt((double)number);
    while (root * root > number)
        root--;
    while ((root + 1) * (root + 1) <= number)
        root++;
    return root;
}

/* Legendre's recurrence, which finds no prime above the square root. few[v] and many[k] count the
 * numbers in 2..v and 2..last/k that the primes so far have not struck out. */
static uint64_t primes_below(uint64_t end)
{
    if (end < 3)
        return 0;
    uint64_t last = end - 1, root = whole_root(last);
    size_t count = (size_t)root + 1;
    uint64_t *few = xcalloc(count, sizeof *few), *many = xcalloc(count, sizeof *many);
    for (uint64_t v = 1; v <= root; v++) {
        few[v] = v - 1;
        many[v] = last / v - 1;
    }
    for (uint64_t p = 2; p <= root; p++) {
        uint64_t smaller = few[p - 1];
        if (few[p] == smaller)
            continue;
        for (uint64_t k = 1; k <= root && last / k >= p * p; k++)
            many[k] -= (k * p <= root ? many[k * p] : few[last / (k * p)]) - smaller;
        for (uint64_t v = root; v >= p * p; v--)
            few[v] -= few[v / p] - smaller;
    }
    uint64_t primes = many[1];
    free(few);
    free(many);
    return primes;
}

static struct problem pose_primes(unsigned number, double scale)
{
    uint64_t size = (uint64_t)llround(1e9 * scale);
    return (struct problem){ number % 100 * size, size };
}

static uint64_t solve_primes(const struct problem *problem)
{
    return primes_below(problem->first + problem->size) - primes_below(problem->first);
}

static char *explain_primes(const struct problem *problem, uint64_t answer)
{
    return text_format(_("%s primes between %g and %g billion"), grouped(answer).text,
                       (double)problem->first / 1e9,
                       (double)(problem->first + problem->size) / 1e9);
}

static struct problem pose_circle(unsigned number, double scale)
{
    return (struct problem){ 0, (uint64_t)llround(1e4 * (10 + number % 10) * sqrt(scale)) };
}

static uint64_t solve_circle(const struct problem *problem)
{
    uint64_t radius = problem->size, points = 2 * radius + 1;
    for (uint64_t y = 1; y <= radius; y++)
        points += 2 * (2 * whole_root(radius * radius - y * y) + 1);
    return points;
}

static char *explain_circle(const struct problem *problem, uint64_t answer)
{
    return text_format(_("%s grid points in a circle, so pi is near %.6f"), grouped(answer).text,
                       (double)answer / (double)(problem->size * problem->size));
}

static struct problem pose_vectors(unsigned number, double scale)
{
    (void)scale;
    return (struct problem){ 1 + number * STEPS, 1000000 };
}

/* The sum of (i + 1)(i² + f i) over every i and factor f, from the formulas for sums of powers. */
static uint64_t solve_vectors(const struct problem *problem)
{
    uint64_t n = problem->size - 1, ones = n * (n + 1) / 2;
    uint64_t squares = ones * (2 * n + 1) / 3, cubes = ones * ones;
    uint64_t factors = STEPS * problem->first + STEPS * (STEPS - 1) / 2;
    return STEPS * (cubes + squares) + factors * (squares + ones);
}

static char *explain_vectors(const struct problem *problem, uint64_t answer)
{
    return text_format(_("%s doubles added, checksum %016llx"), grouped(problem->size).text,
                       (unsigned long long)answer);
}

const struct science sciences[KINDS] = {
    [KIND_CPU] = { "cpu", N_("CPU"), "primes", NULL, false, pose_primes, solve_primes,
                   explain_primes },
    [KIND_CUDA] = { "cuda", N_("CUDA"), "circle", "cuda", true, pose_circle, solve_circle,
                    explain_circle },
    [KIND_OPENCL] = { "opencl", N_("OpenCL on a GPU"), "vectors", "opencl", true, pose_vectors,
                      solve_vectors, explain_vectors },
    [KIND_OPENCL_CPU] = { "opencl_cpu", N_("OpenCL on the CPU"), "vectors", "opencl_cpu", false,
                          pose_vectors, solve_vectors, explain_vectors },
    [KIND_CONTAINER] = { "container", N_("Containers"), "boxed", "docker", false, pose_circle,
                         solve_circle, explain_circle },
};
