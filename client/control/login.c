/* The password and BOINC's two proofs of it: a hashed nonce on a connection, and a signature on
 * each HTTP request. After a wrong guess, a host must wait before its next. */
#include <math.h>

#include "client/control/server.h"

#define FIRST_PENALTY 0.25
#define LONGEST_PENALTY 1.0
#define PENALTY_MEMORY 600.0

/* An empty password would let every user and every app of the host control the daemon. */
static void replace_empty_password(struct control *control)
{
    struct error error;
    struct log *log = control->client->log;
    text_set(&control->password, random_secret().text);
    if (fs_hide_from_others(RPC_PASSWORD_FILE, &error) &&
        fs_replace(RPC_PASSWORD_FILE, control->password, strlen(control->password), &error))
        log_say(
            log, LOG_ALERT, NULL,
            _("%s was empty, so it now holds a random password. A manager needs to read that file"),
            RPC_PASSWORD_FILE);
    else
        log_say(
            log, LOG_ALERT, NULL,
            _("Nothing can control Gleaner until you write a password to %s and restart it: %s"),
            RPC_PASSWORD_FILE, error.message);
}

bool login_read_password(struct control *control, struct error *error)
{
    struct hex128 secret = random_secret();
    if (!fs_exists(RPC_PASSWORD_FILE) &&
        !fs_replace(RPC_PASSWORD_FILE, secret.text, strlen(secret.text), error))
        return false;
    control->password = text_file_first_line(RPC_PASSWORD_FILE, error);
    if (control->password && !*control->password)
        replace_empty_password(control);
    return control->password != NULL;
}

char *login_read_secret(const char *path, struct error *error)
{
    error->code = 0;
    char *secret = fs_exists(path) ? text_file_first_line(path, error) : NULL;
    struct hex128 fresh = random_secret();
    if (text_is_empty(secret) && !error->code)
        text_set(&secret,
                 fs_replace(path, fresh.text, strlen(fresh.text), error) ? fresh.text : "");
    return secret;
}

/* Penalties are kept by a hash of the address, and hosts that collide share one. An IPv6 host can
 * use any address of its /64, so only that prefix counts. */
static struct penalty *penalty_of(const struct call *call)
{
    const unsigned char *bytes = call->exchange->peer.bytes;
    size_t place = 0;
    for (size_t i = 0; i < (bytes[0] ? 8 : 16); i++)
        place = (place * 256 + bytes[i]) % PENALTIES;
    return &call->control->penalties[place];
}

/* After a wrong password, no guess from that host is checked for a while, right or wrong. So
 * opening more connections gives no more guesses. */
static bool must_wait(struct call *call)
{
    call->retry_after = penalty_of(call)->until - monotonic_now();
    return call->retry_after > 0;
}

static bool check_guess(struct call *call, const struct hex128 *proof, const char *guess)
{
    if (secret_matches(proof, guess))
        return true;
    struct penalty *penalty = penalty_of(call);
    double now = monotonic_now();
    if (now > penalty->until + PENALTY_MEMORY)
        penalty->failures = 0;
    if (!penalty->failures)
        log_say(call->client->log, LOG_INFO, NULL, _("A wrong control password came from %s"),
                address_text(&call->exchange->peer).text);
    penalty->until = now + fmin(ldexp(FIRST_PENALTY, penalty->failures++), LONGEST_PENALTY);
    return false;
}

bool handle_auth1(struct call *call)
{
    call->session->nonce = link_nonce_new();
    xml_text(call->out, "nonce", call->session->nonce.text);
    return true;
}

bool handle_auth2(struct call *call)
{
    struct session *session = call->session;
    if (*session->nonce.text && must_wait(call))
        return true;
    struct hex128 proof = md5_of_pair(session->nonce.text, call->control->password);
    session->authorized = *session->nonce.text &&
                          check_guess(call, &proof, xml_child_text(call->request, "nonce_hash"));
    session->nonce = (struct hex128){ 0 };
    call->hang_up = !session->authorized;
    xml_flag(call->out, session->authorized ? "authorized" : "unauthorized", true);
    return true;
}

/* Replaces the least recently used ticket. Anyone may ask for one, so those that were never used go
 * first. */
bool handle_get_auth_id(struct call *call)
{
    struct control *control = call->control;
    struct ticket *ticket = control->tickets;
    for (struct ticket *other = ticket; other < control->tickets + TICKETS_MOST; other++)
        if (other->used < ticket->used || (other->used <= ticket->used && other->id < ticket->id))
            ticket = other;
    session_end(control, &ticket->session);
    control->last_ticket = control->last_ticket % INT32_MAX + 1;
    *ticket = (struct ticket){ .id = control->last_ticket, .salt = random_secret() };
    xml_int(call->out, "auth_id", ticket->id);
    xml_text(call->out, "auth_salt", ticket->salt.text);
    return true;
}

static bool is_signed(struct call *call, struct ticket *ticket)
{
    const struct signature *signature = call->exchange->signature;
    const char *password = call->control->password;
    double seqno = 0;
    if (!signature->seqno || !signature->hash || !text_to_real(signature->seqno, &seqno) ||
        seqno <= ticket->seqno || must_wait(call))
        return false;
    struct md5 *md5 = md5_new();
    md5_add(md5, signature->seqno, strlen(signature->seqno));
    md5_add(md5, password, strlen(password));
    md5_add(md5, ticket->salt.text, strlen(ticket->salt.text));
    md5_add(md5, call->exchange->request, call->exchange->size);
    struct hex128 proof = md5_finish(md5);
    if (!check_guess(call, &proof, signature->hash))
        return false;
    ticket->seqno = seqno;
    ticket->used = monotonic_now();
    return true;
}

bool login_by_proof(struct call *call, const struct hex128 *proof, const char *guess)
{
    return !must_wait(call) && check_guess(call, proof, guess);
}

bool login_by_password(struct call *call, const char *guess)
{
    struct hex128 proof = md5_of_pair(call->control->password, ""),
                  guessed = md5_of_pair(guess, "");
    return login_by_proof(call, &proof, guessed.text);
}

void login_by_signature(struct call *call)
{
    struct signature *signature = call->exchange->signature;
    if (signature->by_page) {
        page_resume_login(call, signature->token);
        return;
    }
    int id = 0;
    if (!signature->id || !text_to_int(signature->id, &id) || id <= 0)
        return;
    for (size_t i = 0; i < TICKETS_MOST; i++) {
        struct ticket *ticket = &call->control->tickets[i];
        if (ticket->id == id && (signature->accepted || is_signed(call, ticket))) {
            signature->accepted = ticket->session.authorized = true;
            call->session = &ticket->session;
        }
    }
}
