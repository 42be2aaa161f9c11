/* The CPU benchmarks: floating point, integers and memory bandwidth. */
#include <math.h>

#include "client/host/host.h"

#define ROUND_SECONDS 0.01

enum { ROUNDS = 5, STEPS = 20000, COPY_SIZE = 32 << 20 };

/* Inputs and results pass through these, so that the compiler can drop nothing. */
static volatile double float_seed = 0.5;
static volatile uint64_t integer_seed = 1;

/* Each kernel returns the operations that it did. Like BOINC's Whetstone and Dhrystone, they are
 * scalar code in which most steps wait for an earlier one. */
static double float_kernel(void *unused)
{
    (void)unused;
    double a = float_seed, b = -a, c = a / 2, d = a / 3, scale = float_seed * 0.999;
    for (int i = 0; i < STEPS; i++) {
        double next = d * scale + 0.25;
        d = c * scale - 0.125;
        c = b * scale + 0.5;
        b = a * scale - 0.75;
        a = next;
    }
    float_seed = 0.5 + 0 * (a + b + c + d);
    return 8.0 * STEPS;
}

static double integer_kernel(void *unused)
{
    (void)unused;
    uint64_t a = integer_seed, b = ~a, c = a + 7, d = a + 11;
    for (uint64_t i = 0; i < STEPS; i++) {
        a += b ^ i;
        c -= d | i;
        b ^= c >> 3;
        d += a << 2;
    }
    integer_seed = a + b + c + d;
    return 10.0 * STEPS; /* with the loop's own count and test */
}

static double memory_kernel(void *memory)
{
    memmove(memory, (char *)memory + COPY_SIZE / 2, COPY_SIZE / 2);
    return COPY_SIZE / 2.0;
}

/* Waits until the clock ticks. The clock may be coarse, and a round that began between two ticks
 * would be mistimed. */
static double await_clock_step(void)
{
    double before = system_thread_time(), now = before;
    while (now == before)
        now = system_thread_time();
    return now;
}

/* The best of several rounds, since a disturbance can only slow one down. */
static double rate_of(double (*kernel)(void *), void *memory, int rounds)
{
    double best = 0;
    for (int round = 0; round < rounds; round++) {
        double began = await_clock_step(), seconds = 0, operations = 0;
        while (seconds < ROUND_SECONDS) {
            operations += kernel(memory);
            seconds = system_thread_time() - began;
        }
        best = fmax(best, operations / seconds);
    }
    return best;
}

struct speed benchmark_run(void)
{
    void *memory = memset(xrealloc(NULL, COPY_SIZE), 1, COPY_SIZE);
    struct speed speed = { .fpops = rate_of(float_kernel, NULL, ROUNDS),
                           .iops = rate_of(integer_kernel, NULL, ROUNDS),
                           .membw = rate_of(memory_kernel, memory, 1) };
    free(memory);
    return speed;
}
