/* Reads and writes hosts.xml, which only the daemon's user can read. It holds passwords, so no
 * error quotes it. */
#include "client/fleet/private.h"

enum { FILE_LIMIT = 2 << 20 };

const struct field host_login_fields[] = {
    FIELD(struct host_login, address, IN_FILE),
    FIELD(struct host_login, password, IN_FILE),
    FIELD(struct host_login, key, IN_FILE | IF_SET),
    { 0 },
};

/* One writing of the file. */
struct saving {
    struct work work;
    struct fleet *fleet;
    struct buf text;
    struct error error;
    struct list errands; /* those whose change is in the text */
};

static bool read_host(struct fleet *fleet, const struct xml_node *node, struct error *error)
{
    struct host_login login = { 0 };
    struct rpc_address address;
    bool ok = fields_read(host_login_fields, IN_FILE, &login, node, error) && login.address &&
              rpc_address_parse(login.address, &address, error) &&
              (login.key != NULL) != xml_child_flag(node, "unencrypted");
    if (ok) {
        free(login.address);
        login.address = rpc_address_text(&address);
    }
    if (ok && !index_find(&fleet->hosts, login.address)) {
        struct remote_host *host = remote_host_new(fleet, &login);
        host->may_be_unencrypted = !login.key;
        index_add(&fleet->hosts, &host->entry, host->login.address);
    }
    fields_free(host_login_fields, &login);
    return ok || error_set(error, ERR_XML,
                           _("line %d: a host needs an <address>, and either a <key> or "
                             "<unencrypted/>"),
                           node->line);
}

/* The sound hosts of a faulty file can be used, but the file is not written, lest the others be
 * lost. */
void host_file_read(struct fleet *fleet)
{
    static const char *const texts[] = { "password", NULL };
    static const struct xml_dialect dialect = { .root = "hosts", .text_elements = texts };
    if (!fs_exists(HOSTS_FILE))
        return;
    struct buf text = { 0 };
    struct error error = { 0 };
    struct xml_reader *reader = xml_reader_new(&dialect);
    const struct xml_node *root =
        text_file_read(HOSTS_FILE, FILE_LIMIT, &text, &error)
            ? xml_reader_finish(reader, buf_text(&text), text.size, &error)
            : NULL;
    XML_EACH (node, root)
        if (xml_is(node, "host"))
            read_host(fleet, node, &error);
    if (error.code) {
        error_unwrap(&error, HOSTS_FILE);
        error_set(&fleet->damage, error.code,
                  _("The list of hosts cannot be changed until you mend or delete %s and restart "
                    "Gleaner: %s"),
                  HOSTS_FILE, error.message);
        log_say(fleet->log, LOG_ALERT, NULL, "%s", fleet->damage.message);
    }
    xml_reader_free(reader);
    buf_free(&text);
}

static void write_hosts(const struct fleet *fleet, struct buf *out)
{
    xml_open(out, "hosts");
    INDEX_EACH (host, &fleet->hosts, struct remote_host) {
        xml_open(out, "host");
        fields_write(host_login_fields, IN_FILE, &host->login, out);
        xml_flag(out, "unencrypted", !host->login.key);
        xml_close(out, "host");
    }
    xml_close(out, "hosts");
}

static void store(struct work *work)
{
    struct saving *saving = OWNER(work, struct saving, work);
    if (!fs_replace(HOSTS_FILE, saving->text.data, saving->text.size, &saving->error))
        error_wrap(&saving->error, _("the change to the list of hosts lasts only until Gleaner "
                                     "stops, since it cannot be stored"));
}

static void start_saving(struct fleet *fleet);

static void on_stored(struct work *work)
{
    struct saving *saving = OWNER(work, struct saving, work);
    struct fleet *fleet = saving->fleet;
    if (saving->error.code)
        log_say(fleet->log, LOG_ALERT, NULL, "%s", saving->error.message);
    fleet->saving = NULL;
    start_saving(fleet);
    LIST_EACH (errand, &saving->errands, struct errand, link) {
        errand->error = saving->error;
        errand_finish(errand);
    }
    buf_free(&saving->text);
    free(saving);
}

static void start_saving(struct fleet *fleet)
{
    if (fleet->saving || !fleet->unsaved.count)
        return;
    struct saving *saving = fleet->saving = NEW(struct saving);
    saving->fleet = fleet;
    saving->errands = fleet->unsaved;
    fleet->unsaved = (struct list){ 0 };
    write_hosts(fleet, &saving->text);
    work_start(fleet->loop, &saving->work, store, on_stored);
}

void host_file_save(struct fleet *fleet, struct errand *errand)
{
    if (fleet->damage.code) {
        errand->error = fleet->damage;
        errand_finish(errand);
        return;
    }
    list_append(&fleet->unsaved, &errand->link);
    start_saving(fleet);
}
