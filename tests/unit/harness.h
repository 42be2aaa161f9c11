/* Tests register themselves with Check, one suite a file. CK_RUN_SUITE=name runs only name.c. */
#pragma once

#include <check.h>

#include "lib/util/util.h"

void harness_add(const TTest *, int rounds);

/* Makes an empty directory, where syncs cost nothing if the system has such a place. */
struct scratch {
    char path[512];
};
struct scratch scratch_directory(void);
void set_time_zone(const char *zone);

/* Runs `rounds` times, with `_i` counting from 0: once for each row of a table, or each seed. */
#define TEST_LOOP(name, rounds)                                        \
    static void name(int);                                             \
    __attribute__((constructor)) static void name##_register(void)     \
    {                                                                  \
        static const TTest test = { #name, name, __FILE__, __LINE__ }; \
        harness_add(&test, rounds);                                    \
    }                                                                  \
    static void name(int _i __attribute__((unused)))

#define TEST(name) TEST_LOOP(name, 1)

#define assert_contains(text, part) \
    ck_assert_msg(strstr(text, part), "\"%s\" is not in: %.3000s", part, text)
#define assert_lacks(text, part) \
    ck_assert_msg(!strstr(text, part), "\"%s\" is in: %.3000s", part, text)

static inline struct error error_of(int code, const char *text)
{
    struct error error;
    error_set(&error, code, "%s", text);
    return error;
}
