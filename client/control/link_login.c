/* The daemon's side of the encrypted link: its key, the login, and the code by which other hosts
 * may manage this one. lib/rpc/link.c is the calling side. */
#include "client/config/config.h"
#include "client/control/server.h"

#define KEY_FILE "link_key"
#define CODE_FILE "link_code"

void link_read_code(struct control *control)
{
    struct error error = { 0 };
    char *line = fs_exists(CODE_FILE) ? text_file_first_line(CODE_FILE, &error) : NULL;
    if (line && !link_code_read(line, &control->link.code)) {
        control->link.code = (struct link_code){ "" };
        error_set(&error, ERR_DAMAGED, _("%s holds no code"), CODE_FILE);
    }
    if (error.code)
        log_say(control->client->log, LOG_ALERT, NULL,
                _("Remote control is off until you run \"boinccmd --remote_control on\": %s"),
                error.message);
    free(line);
}

void link_read_key(struct control *control)
{
    control->link.secret = login_read_secret(KEY_FILE, &control->link.trouble);
}

void link_close(struct control *control)
{
    tls_identity_free(control->link.identity);
    free(control->link.secret);
}

/* The key is made of its secret only now, since OpenSSL's providers take memory that most daemons
 * never need. */
bool handle_start_tls(struct call *call)
{
    struct exchange *exchange = call->exchange;
    struct link_end *link = &call->control->link;
    if (exchange->signature || exchange->tls)
        return error_set(&call->error, ERR_INVALID,
                         _("start_tls needs a plain connection of GUI RPC"));
    if (!link->secret)
        return error_set(&call->error, ERR_INVALID, _("the daemon has no key for the link: %s"),
                         link->trouble.message);
    if (!link->identity)
        link->identity = tls_identity_new(link->secret, &call->error);
    exchange->next_tls = link->identity ? tls_accept(link->identity, &call->error) : NULL;
    return exchange->next_tls != NULL;
}

static bool refuse_login(struct call *call)
{
    call->hang_up = true;
    if (call->session->is_stranger)
        return error_set(&call->error, ERR_AUTHENTICATOR,
                         _("that is not the code which \"boinccmd --remote_control on\" prints "
                           "there, and from this host it takes no other password"));
    xml_flag(call->out, "unauthorized", true);
    return true;
}

/* The caller proves first, so that one who only guesses learns nothing to try guesses on. */
bool handle_link_log_in(struct call *call)
{
    const struct tls *tls = call->exchange->tls;
    struct session *session = call->session;
    const char *code = call->control->link.code.text,
               *guess = xml_child_text(call->request, "proof");
    if (!tls)
        return error_set(&call->error, ERR_INVALID, _("link_log_in needs start_tls"));
    struct hex128 proof = tls_proof(tls, TLS_CALLER, code);
    session->by_code = *code && secret_matches(&proof, guess);
    const char *password = session->by_code ? code : call->control->password;
    proof = tls_proof(tls, TLS_CALLER, password);
    session->authorized =
        session->by_code || (!session->is_stranger && login_by_proof(call, &proof, guess));
    if (!session->authorized)
        return call->retry_after > 0 || refuse_login(call);
    xml_text(call->out, "proof", tls_proof(tls, TLS_DAEMON, password).text);
    return true;
}

/* Its text is the code, or empty if remote control is off. */
static bool store_code(struct async_op *async_op)
{
    struct error *error = &async_op->error;
    const struct buf *code = &async_op->text;
    return (code->size ? fs_replace(CODE_FILE, code->data, code->size, error)
                       : fs_remove(CODE_FILE, error) && fs_sync_parent(CODE_FILE, error)) ||
           error_wrap(error, _("the change lasts only until Gleaner stops"));
}

/* The addresses by which other hosts may reach this one. */
static void write_addresses(const struct call *call, struct buf *out)
{
    const struct strings *chosen = &call->hooks->flags->gui_rpc_address;
    for (size_t i = 0; i < chosen->count; i++)
        xml_text(out, "address", chosen->items[i]);
    uv_interface_address_t *interfaces = NULL;
    int count = 0;
    if (chosen->count || uv_interface_addresses(&interfaces, &count) != 0)
        return;
    for (const uv_interface_address_t *each = interfaces; each < interfaces + count; each++) {
        struct address address = address_from((const struct sockaddr *)&each->address);
        bool is_link_local = address.bytes[0] == 0xfe && (address.bytes[1] & 0xc0) == 0x80;
        if (!each->is_internal && !is_link_local)
            xml_text(out, "address", address_text(&address).text);
    }
    uv_free_interface_addresses(interfaces, count);
}

static bool may_see_code(struct call *call)
{
    const struct exchange *exchange = call->exchange;
    if (!call->control->listener_count || call->hooks->flags->gui_rpc_unix_domain)
        return error_set(&call->error, ERR_INVALID,
                         _("the daemon listens on no port, so no other host can reach it"));
    if (exchange->signature || !(exchange->tls || address_is_local(&exchange->peer)))
        return error_set(&call->error, ERR_INVALID,
                         _("remote control is switched by boinccmd, on the host itself or over the "
                           "encrypted link"));
    return true;
}

/* The code stays the same while it is on, so that it can be asked for again. */
static bool switch_remote_control(struct call *call, bool on)
{
    struct control *control = call->control;
    if (on == (*control->link.code.text != '\0'))
        return true;
    control->link.code = on ? link_code_new() : (struct link_code){ "" };
    if (!on)
        connections_drop_managers(control);
    bool is_listening = listeners_renew(control, &call->error);
    if (!is_listening)
        log_say(call->client->log, LOG_ALERT, NULL, "%s", call->error.message);
    if (!is_listening && on) {
        struct error unused;
        control->link.code = (struct link_code){ "" };
        listeners_renew(control, &unused);
        return false;
    }
    log_say(call->client->log, LOG_INFO, NULL,
            on ? _("Remote control is on: other hosts that have its code can manage this one")
               : _("Remote control is off"));
    return true;
}

bool handle_set_remote_control(struct call *call)
{
    bool on = false;
    if (!text_to_bool(xml_child_text(call->request, "enabled"), &on))
        return error_set(&call->error, ERR_INVALID, _("enabled must be 0 or 1"));
    if (!may_see_code(call) || !switch_remote_control(call, on))
        return false;
    struct async_op *async_op = call_async_op(call, store_code);
    struct buf *out = &async_op->reply;
    buf_puts(&async_op->text, call->control->link.code.text);
    xml_flag(out, "enabled", on);
    xml_text(out, "code", call->control->link.code.text);
    xml_text(out, "host_name", call->client->machine.info.domain_name);
    xml_int(out, "port", call->hooks->flags->gui_rpc_port);
    if (on)
        write_addresses(call, out);
    return true;
}
