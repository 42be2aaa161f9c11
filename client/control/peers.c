/* Callers' addresses, and remote_hosts.cfg, which says who may call from another host. */
#include "client/control/server.h"

enum { IPV4_AT = 12, ADDRESS_BITS = 128 };

static const struct address mapped = { { [10] = 0xff, [11] = 0xff } };

struct address address_from(const struct sockaddr *given)
{
    struct address address = { { 0 } };
    if (given->sa_family == AF_INET6) {
        memcpy(address.bytes, &((const struct sockaddr_in6 *)given)->sin6_addr, sizeof address);
    } else if (given->sa_family == AF_INET) {
        address = mapped;
        memcpy(address.bytes + IPV4_AT, &((const struct sockaddr_in *)given)->sin_addr, 4);
    }
    return address;
}

/* Only a Unix socket, ::1 and 127.0.0.1 are local. As in BOINC, 127.0.0.2 is another host, so that
 * a tunnel or a container can be given an address that is not trusted. */
bool address_is_local(const struct address *address)
{
    static const struct address local[] = {
        { { 0 } }, { { [15] = 1 } }, { { [10] = 0xff, [11] = 0xff, [12] = 127, [15] = 1 } }
    };
    for (size_t i = 0; i < COUNT(local); i++)
        if (memcmp(address, &local[i], sizeof *address) == 0)
            return true;
    return false;
}

struct message address_text(const struct address *address)
{
    struct message name = { "" };
    bool is_ipv4 = memcmp(address, &mapped, IPV4_AT) == 0;
    uv_inet_ntop(is_ipv4 ? AF_INET : AF_INET6, address->bytes + (is_ipv4 ? IPV4_AT : 0), name.text,
                 sizeof name.text);
    return address_is_local(address) ? message_of(N_("this host")) : name;
}

static char *without_comment(char *line)
{
    line[strcspn(line, "#;")] = '\0';
    return text_trim(line);
}

bool hosts_are_listed(void)
{
    struct strings lines = { 0 };
    struct error unused;
    bool any = false;
    text_file_read_lines(ALLOWED_HOSTS_FILE, &lines, &unused);
    for (size_t i = 0; i < lines.count; i++)
        any = any || *without_comment(lines.items[i]);
    strings_free(&lines);
    return any;
}

/* An entry is a name, an address, or a range such as 10.0.0.0/24. */
static bool add_entry(struct allowed_hosts *list, char *entry)
{
    char *slash = strchr(entry, '/');
    int bits = 0;
    if (slash)
        *slash = '\0';
    if (slash && (!text_to_int(slash + 1, &bits) || bits < 0 || bits > ADDRESS_BITS))
        return false;
    struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found = NULL;
    if (getaddrinfo(entry, NULL, &hints, &found) != 0)
        return false;
    bool ok = true;
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        int prefix = !slash ? ADDRESS_BITS : each->ai_family == AF_INET ? 8 * IPV4_AT + bits : bits;
        ok = ok && prefix <= ADDRESS_BITS;
        if (ok)
            *ARRAY_ADD(list->hosts, list->count) =
                (struct allowed_host){ address_from(each->ai_addr), prefix };
    }
    freeaddrinfo(found);
    return ok;
}

void allowed_hosts_read(struct allowed_hosts *list)
{
    struct strings lines = { 0 };
    if (text_file_read_lines(ALLOWED_HOSTS_FILE, &lines, &list->error) ||
        list->error.code == ERR_NOT_FOUND)
        list->error.code = 0;
    for (size_t i = 0; i < lines.count; i++) {
        char *entry = without_comment(lines.items[i]);
        /* What follows a host may be a password, so it is neither looked up nor shown. */
        bool is_one_word = !entry[text_word_length(entry)];
        if (!is_one_word && !list->error.code)
            error_set(&list->error, ERR_INVALID,
                      _("%s: line %zu: it must hold one host and no more"), ALLOWED_HOSTS_FILE,
                      i + 1);
        if (*entry && is_one_word && !add_entry(list, entry) && !list->error.code)
            error_set(&list->error, ERR_NAME_LOOKUP,
                      _("%s: line %zu: %.200s is no known host, address or range"),
                      ALLOWED_HOSTS_FILE, i + 1, entry);
    }
    strings_free(&lines);
}

bool allowed_hosts_include(const struct allowed_hosts *list, const struct address *address)
{
    for (size_t i = 0; i < list->count; i++) {
        const unsigned char *bytes = list->hosts[i].address.bytes;
        size_t whole = (size_t)list->hosts[i].bits / 8;
        int rest = list->hosts[i].bits % 8;
        if (memcmp(bytes, address->bytes, whole) == 0 &&
            (!rest || (bytes[whole] ^ address->bytes[whole]) >> (8 - rest) == 0))
            return true;
    }
    return false;
}
