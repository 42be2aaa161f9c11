/* The CPU benchmarks: floating point, integers and memory bandwidth.
 *
 * Servers grant credit by the figure that BOINC gets from Whetstone, and list the one that it gets
 * from Dhrystone. Neither counts the operations that a CPU does. Each times a fixed mix of work and
 * gives that mix a rating. So the kernels here do as many operations of each kind, each waiting for
 * the one before as it does there, and take the same rating. */
#include <math.h>

#include "client/host/host.h"

#define WARM_UP_SECONDS 0.01 /* for the caches and the clock speed */
#define FLOAT_SECONDS 0.05
#define INTEGER_SECONDS 0.03
#define MEMORY_SECONDS 0.01

enum { COPY_SIZE = 32 << 20, THREADS_MOST = 256 };

/* The steps of each kind in the work that Whetstone rates at 100,000 operations. */
enum {
    WHETSTONE_RATING = 100000,
    FOUR_TERM_SUMS = 816,
    TWO_TERM_SUMS = 2697,
    INTEGER_PRODUCTS = 630,
    TRIGONOMETRIC_STEPS = 64,
    EXPONENTIAL_STEPS = 93,
    MOVES_AND_JUMPS = 961,
};

/* Dhrystone rates a run against the VAX 11/780, which made 1,757 a second at a nominal 1 MIPS. */
#define DHRYSTONE_RATING (1e6 / 1757)
enum { INTEGER_RUNS = 2000 };

struct sample_record {
    _Alignas(16) int kind; /* so that no run is timed across two cache lines */
    int count;
    char name[8];
};

/* What a thread works on. Inputs and results pass through the volatile members, so that the
 * compiler can drop nothing. */
struct bench {
    volatile double real;
    volatile unsigned whole;
    struct sample_record records[2], *volatile partner;
    void *memory;

    uv_thread_t thread;
    struct speed speed;
};

/* Two linear filters, whose outputs settle at values of an ordinary size. */
static double filter(double input)
{
    double a = input, b = input, c = input, d = input;
    for (int i = 0; i < FOUR_TERM_SUMS; i++) {
        double newest = (c - d + a + b) * 0.5;
        d = c, c = b, b = a, a = newest;
    }
    for (int i = 0; i < TWO_TERM_SUMS; i++)
        a = (a + input) * 0.6;
    return a;
}

static double call_library(double x)
{
    for (int i = 0; i < TRIGONOMETRIC_STEPS; i++)
        x = atan((sin(x) + cos(x * 0.5)) / (cos(x) + cos(x + 0.25) + 1.5));
    for (int i = 0; i < EXPONENTIAL_STEPS; i++)
        x = log(exp(x) * 1.001);
    return x;
}

/* Each kernel returns the rating of the work that it did. */
static double float_kernel(struct bench *bench)
{
    unsigned whole = (unsigned)(call_library(filter(bench->real)) * 1000);
    for (int i = 0; i < INTEGER_PRODUCTS; i++)
        whole = whole * whole + 3;
    for (unsigned i = 0; i < MOVES_AND_JUMPS; i++)
        bench->whole = whole > i ? i : whole;
    bench->real = 0.5 + (whole & 1) * 1e-3;
    return WHETSTONE_RATING;
}

/* All that an optimising compiler leaves of a run of Dhrystone is this kind of work: a small record
 * is copied through a pointer, and then edited. Each copy reads a field that was just written on
 * its own, and the wait for that sets the pace. */
static double integer_kernel(struct bench *bench)
{
    struct sample_record *first = bench->records;
    for (int i = 0; i < INTEGER_RUNS; i++) {
        struct sample_record *copy = bench->partner;
        *copy = *first;
        first->count = i;
    }
    return INTEGER_RUNS * DHRYSTONE_RATING;
}

static double memory_kernel(struct bench *bench)
{
    memmove(bench->memory, (char *)bench->memory + COPY_SIZE / 2, COPY_SIZE / 2);
    return COPY_SIZE / 2.0;
}

/* The thread's clock may be coarse, so a round begins just as it ticks. */
static double rate_of(double (*kernel)(struct bench *), struct bench *bench, double least)
{
    double before = system_thread_time(), began = before, seconds = 0, rating = 0;
    while (began == before)
        began = system_thread_time();
    while (seconds < least) {
        for (int i = 0; i < (kernel == memory_kernel ? 1 : 10); i++)
            rating += kernel(bench);
        seconds = system_thread_time() - began;
    }
    return rating / seconds;
}

static void measure_cpu(void *context)
{
    struct bench *bench = context;
    bench->real = 0.5;
    bench->partner = &bench->records[1];
    rate_of(float_kernel, bench, WARM_UP_SECONDS);
    bench->speed.fpops = rate_of(float_kernel, bench, FLOAT_SECONDS);
    bench->speed.iops = rate_of(integer_kernel, bench, INTEGER_SECONDS);
}

/* All CPUs work at once, as they will for tasks, since they share cores, caches and a power budget.
 * If the host refuses a thread, the others suffice. */
struct speed benchmark_run(int cpus)
{
    size_t wanted = cpus < 1 ? 1 : cpus > THREADS_MOST ? THREADS_MOST : (size_t)cpus, count = 1;
    struct bench *benches = xcalloc(wanted, sizeof *benches);
    while (count < wanted &&
           !uv_thread_create(&benches[count].thread, measure_cpu, &benches[count]))
        count++;
    measure_cpu(benches);
    struct speed speed = { 0 };
    for (size_t i = 0; i < count; i++) {
        if (i)
            uv_thread_join(&benches[i].thread);
        speed.fpops += benches[i].speed.fpops / (double)count;
        speed.iops += benches[i].speed.iops / (double)count;
    }
    benches->memory = memset(xrealloc(NULL, COPY_SIZE), 1, COPY_SIZE);
    speed.membw = rate_of(memory_kernel, benches, MEMORY_SECONDS);
    free(benches->memory);
    free(benches);
    return speed;
}
