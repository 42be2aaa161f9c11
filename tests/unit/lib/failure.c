/* The words for why a task failed. */
#include "lib/boinc/boinc.h"
#include "tests/unit/harness.h"

#define EXITED "process exited with code"

static const struct {
    int status;
    const char *told, *written, *cause;
} cases[] = {
    { 127, EXITED,
      "./a: error while loading shared libraries: libx.so.1: cannot open shared object file\n",
      "the library libx.so.1," },
    { 127, EXITED, "Error loading shared library libx.so.1: No such file (needed by a)",
      "the library libx.so.1," },
    { 1, EXITED, "dlopen: libcuda.so: cannot open shared object file", "the library libcuda.so," },
    { 1, EXITED, "a: /lib/libc.so.6: version `GLIBC_2.38' not found (required by a)",
      "one that has GLIBC_2.38" },
    { 127, EXITED, NULL, "lacks a library or a program" },
    { 193, EXITED, "SIGILL: illegal instruction\nStack trace (9 frames):\nExiting...",
      "an instruction that this processor lacks" },
    { 193, EXITED, "what():  std::bad_alloc\nSIGABRT: abort called", "could not get the memory" },
    { 11, "process got signal 11", NULL, "memory that is not its own" },
    { 5, "process got signal 5", NULL, "crashed with signal 5" },
    { 11, EXITED, NULL, "error code 11" },
    { 197, EXITED, NULL, "error code 197" },
    { 197, "exceeded elapsed time limit", "SIGABRT", "ran for longer than" },
    { 3, EXITED, "no\x1c input\n12:00:00 (9): called boinc_finish(3)\n\n",
      "last words were \"no  input\"" },
    { (int)0xc0000135, EXITED, NULL, "needs a DLL" },
    { 0, "upload failure: file a_0: error -161: not found", NULL, "did not write its output a_0" },
    { 0, "upload failure: file a_0: error -131: file size too big", NULL, "output a_0 is larger" },
    { 0, NULL, NULL, "an output is missing or too large" },
    { ERR_TASK_DOWNLOAD, "download failure", NULL, "could not be downloaded" },
};

TEST_LOOP(a_cause_is_found_in_the_status_or_in_stderr, COUNT(cases))
{
    struct buf text = { 0 };
    message_show(&text, NULL,
                 failure_cause(cases[_i].status, cases[_i].told, cases[_i].written).text);
    assert_contains(text.data, cases[_i].cause);
    buf_free(&text);
}

TEST(the_tail_of_stderr_begins_at_a_line)
{
    struct buf text = { 0 };
    for (int i = 0; i < 1000; i++)
        buf_printf(&text, "line %04d\n", i);
    ck_assert(text_starts(stderr_tail(text.data), "line 0591\n"));
    ck_assert_str_eq(stderr_tail("short"), "short");
    ck_assert_ptr_null(stderr_tail(NULL));
    buf_free(&text);
}

TEST(a_missing_output_is_a_failure_and_an_abort_is_none)
{
    ck_assert_int_eq(outcome_of(RESULT_UPLOADED, 0), OUTCOME_SUCCESS);
    ck_assert_int_eq(outcome_of(RESULT_COMPUTE_ERROR, 0), OUTCOME_FAILURE);
    ck_assert_int_eq(outcome_of(RESULT_ABORTED, EXIT_UNSTARTED_LATE), OUTCOME_FAILURE);
    ck_assert_int_eq(outcome_of(RESULT_ABORTED, EXIT_ABORTED_BY_PROJECT), OUTCOME_ABORTED);
}
