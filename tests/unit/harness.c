#include "tests/unit/harness.h"

#include <string.h>
#include <uv.h>

enum { TIMEOUT_SECONDS = 120 }; /* only a hang should reach it, also on a busy machine */

static SRunner *runner;

void harness_add(const TTest *test, int rounds)
{
    static const char *file;
    static TCase *tests;
    if (!runner)
        runner = srunner_create(NULL);
    if (!file || strcmp(file, test->file) != 0) {
        static char names[256][64];
        static size_t count;
        const char *base = strrchr(file = test->file, '/') + 1;
        char *name = memcpy(names[count++], base, strlen(base) - strlen(".c"));
        Suite *suite = suite_create(name);
        tests = tcase_create(name);
        tcase_set_timeout(tests, TIMEOUT_SECONDS);
        suite_add_tcase(suite, tests);
        srunner_add_suite(runner, suite);
    }
    tcase_add_loop_test(tests, test, 0, rounds);
}

int main(void)
{
    atexit(uv_library_shutdown); /* so that its workers free what they hold of other libraries */
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
