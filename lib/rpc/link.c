/* The calling side of the link between two Gleaners: start_tls, the check of the daemon's key, and
 * a login that is bound to the connection. client/control/link_login.c is the other side. */
#include "lib/rpc/rpc.h"

#define CODE_PREFIX "gleaner"
#define NONCE_PREFIX "11e7c0de"

enum { CODE_GROUPS = 6, GROUP_LENGTH = 4 };

struct hex128 link_nonce_new(void)
{
    struct hex128 nonce = random_secret();
    for (size_t i = 0; i < strlen(NONCE_PREFIX); i++)
        nonce.text[i] = NONCE_PREFIX[i];
    return nonce;
}

struct link_code link_code_new(void)
{
    struct hex128 secret = random_secret();
    struct link_code code = { CODE_PREFIX };
    for (size_t i = 0; i < CODE_GROUPS; i++) {
        size_t length = strlen(code.text);
        snprintf(code.text + length, sizeof code.text - length, "-%.*s", GROUP_LENGTH,
                 secret.text + i * GROUP_LENGTH);
    }
    return code;
}

/* A code with a slip in it counts too, so that what is nearly the code is never sent over a
 * connection that is not encrypted. */
bool link_code_read(const char *typed, struct link_code *code)
{
    *code = (struct link_code){ "" };
    size_t dashes = 0;
    for (size_t i = 0; typed[i] && i + 1 < sizeof code->text; i++) {
        code->text[i] = text_lower(typed[i]);
        dashes += typed[i] == '-';
    }
    return text_starts(code->text, CODE_PREFIX "-") && dashes >= CODE_GROUPS - 1 &&
           strlen(typed) < sizeof code->text;
}

/* BOINC's daemon answers that it knows no such operation, or that the caller must log in first. */
static bool offers_none(const struct error *error)
{
    return error->code == ERR_NO_OPERATION || error->code == ERR_AUTHENTICATOR;
}

static bool log_in_encrypted(struct rpc *rpc, const char *password, struct error *error)
{
    xml_text(&rpc->arguments, "proof", tls_proof(rpc->tls, TLS_CALLER, password).text);
    const struct xml_node *proof = rpc_call(rpc, "link_log_in", "proof", error);
    if (!proof && error->code == ERR_AUTHENTICATOR)
        return error_set(error, ERR_AUTHENTICATOR, _("the password is wrong"));
    if (!proof && error->code == ERR_REFUSED)
        error->code = ERR_AUTHENTICATOR;
    struct hex128 expected = tls_proof(rpc->tls, TLS_DAEMON, password);
    return proof && (secret_matches(&expected, proof->text) ||
                     error_set(error, ERR_AUTHENTICATOR,
                               _("the machine that answers does not know the password, so it may "
                                 "be posing as that host")));
}

static bool log_in_unencrypted(struct rpc *rpc, const char *password, struct error *error)
{
    const struct xml_node *nonce = rpc_call(rpc, "auth1", "nonce", error);
    if (nonce && text_starts(nonce->text, NONCE_PREFIX))
        return error_set(
            error, ERR_AUTHENTICATOR,
            _("it is a Gleaner, and a machine on the way keeps its link from being encrypted"));
    return nonce && rpc_answer_nonce(rpc, nonce->text, password, error);
}

static bool go_on_unencrypted(struct rpc *rpc, const struct link_terms *terms, bool has_code,
                              struct error *error)
{
    if (*terms->key.text)
        return error_set(error, ERR_KEY_CHANGED,
                         _("it had an encrypted link and now offers none, so another machine may "
                           "be posing as it"));
    if (has_code)
        return error_set(error, ERR_AUTHENTICATOR,
                         _("that code is for an encrypted link, and the machine that answers "
                           "offers none"));
    if (!terms->may_be_unencrypted)
        return error_set(error, ERR_UNENCRYPTED, _("it offers no encrypted link"));
    return !*terms->password || log_in_unencrypted(rpc, terms->password, error);
}

bool rpc_open_link(struct rpc *rpc, struct link_terms *terms, struct error *error)
{
    struct link_code code;
    bool has_code = link_code_read(terms->password, &code);
    const struct xml_node *answer = rpc_exchange(rpc, "<start_tls/>\n", error);
    if (!answer)
        return false;
    if (rpc_is_refusal(answer, error))
        return offers_none(error) && go_on_unencrypted(rpc, terms, has_code, error);
    if (!rpc_start_tls(rpc, error))
        return false;
    struct hex128 key = tls_peer_key(rpc->tls);
    if (*terms->key.text && !secret_matches(&terms->key, key.text))
        return error_set(error, ERR_KEY_CHANGED,
                         _("its key has changed, so another machine may be posing as it"));
    if (!*terms->password)
        return true;
    if (!log_in_encrypted(rpc, has_code ? code.text : terms->password, error))
        return false;
    terms->key = key;
    return true;
}
