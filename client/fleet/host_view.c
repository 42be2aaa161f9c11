/* What the view of all hosts is given. It never waits for a host: it gets each one's last answer
 * with its age, and its asking starts the polls whose answers it will get next time. */
#include <math.h>

#include "client/fleet/private.h"

#define POLL_PERIOD 1.5
#define POLL_PERIOD_LONGEST 30.0
#define POLL_REST 20.0 /* a host rests this many times as long as its answer took */
#define RETRY_PERIOD 5.0
#define SLOW_AFTER 2.0
#define FRESH_FOR 3.0 /* after a poll was due */

static void start_poll(struct remote_host *host, const char *language)
{
    host->polled = monotonic_now();
    remote_host_send(host,
                     errand_new(ERRAND_POLL, NULL, (struct fleet_caller){ .language = language }));
}

/* The age of an answer includes the time for which this host has slept. */
void remote_host_has_answered(struct remote_host *host)
{
    host->answered = monotonic_now() + clock_time_asleep();
}

/* A wrong password is tried seldom, since each try makes the host slow down other logins. */
void remote_host_take_poll(struct remote_host *host, struct errand *errand)
{
    double now = monotonic_now();
    host->polled = 0;
    host->trouble = errand->error;
    if (errand->error.code) {
        bool is_refused = errand->error.code == ERR_AUTHENTICATOR;
        host->poll_due = now + (is_refused ? POLL_PERIOD_LONGEST : RETRY_PERIOD);
        return;
    }
    remote_host_has_answered(host);
    host->poll_due =
        now + fmin(fmax(POLL_REST * errand->seconds, POLL_PERIOD), POLL_PERIOD_LONGEST);
    buf_free(&host->summary);
    host->summary = errand->reply;
    errand->reply = (struct buf){ 0 };
}

/* A host is "asking" while an answer is soon expected, and what is known of it is out of date. */
static const char *state_of(const struct remote_host *host, double now)
{
    bool is_polled = host->polled > 0, is_slow = is_polled && now > host->polled + SLOW_AFTER;
    bool is_stale = !(host->poll_due > 0) || host->polled > host->poll_due + FRESH_FOR;
    if (is_polled && !is_slow && is_stale)
        return "asking";
    if (host->trouble.code)
        return "failed";
    return is_slow ? "slow" : "ok";
}

static void write_error(const struct error *error, const char *language, struct buf *out)
{
    if (!error->code)
        return;
    struct buf text = { 0 };
    message_show_line(&text, language, error->message);
    xml_text(out, "trouble", text.data);
    buf_free(&text);
}

static void write_action(const struct remote_host *host, const char *language, struct buf *out)
{
    xml_open(out, "action");
    xml_int(out, "number", host->action.number);
    xml_flag(out, "done", host->action.is_done);
    if (host->action.is_done)
        write_error(&host->action.error, language, out);
    xml_close(out, "action");
}

static void write_host(struct remote_host *host, const char *language, struct buf *out)
{
    double now = monotonic_now();
    if (!(host->polled > 0) && now >= host->poll_due)
        start_poll(host, language);
    xml_open(out, "host");
    xml_text(out, "address", host->login.address);
    xml_flag(out, "encrypted", host->login.key);
    xml_text(out, "state", state_of(host, now));
    write_error(&host->trouble, language, out);
    if (host->answered > 0)
        xml_real(out, "age", now + clock_time_asleep() - host->answered);
    buf_add(out, host->summary.data, host->summary.size);
    if (host->action.number)
        write_action(host, language, out);
    xml_close(out, "host");
}

bool fleet_write(struct fleet *fleet, const char *address, const char *language, struct buf *out,
                 struct error *error)
{
    const struct remote_host *only = *address ? fleet_find(fleet, address, error) : NULL;
    if (*address && !only)
        return false;
    write_error(&fleet->damage, language, out);
    INDEX_EACH (host, &fleet->hosts, struct remote_host)
        if (!only || host == only)
            write_host(host, language, out);
    return true;
}
