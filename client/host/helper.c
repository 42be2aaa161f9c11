/* Helpers that answer one question and end. */
#include "client/host/inquiries.h"

#define TIMEOUT 10.0
#define ANSWER_END "\nend\n"

enum { POLL_MS = 5, PIECE_SIZE = 4096, ANSWER_LONGEST = 1 << 20 };

char *helper_answer(const char *flag, const char *word)
{
    struct helper helper = { 0 };
    struct buf answer = { 0 };
    double deadline = monotonic_now() + TIMEOUT;
    for (bool open = helper_start(&helper, flag, word);
         open && !strstr(buf_text(&answer), ANSWER_END) && answer.size < ANSWER_LONGEST &&
         monotonic_now() < deadline;) {
        char piece[PIECE_SIZE] = "";
        open = helper_read(&helper, piece, sizeof piece - 1);
        buf_puts(&answer, piece);
        if (open && !*piece)
            uv_sleep(POLL_MS);
    }
    helper_stop(&helper);
    char *text = xstrdup(buf_text(&answer));
    buf_free(&answer);
    return text;
}

void helper_finish(void)
{
    fputs(ANSWER_END, stdout);
    fflush(stdout);
    _Exit(EXIT_SUCCESS);
}
