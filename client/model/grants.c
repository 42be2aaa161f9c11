#include "client/model/grants.h"

const struct field grants_fields[] = {
    FIELD(struct grants, url, IN_FILE),
    FIELD(struct grants, allow_read, IN_FILE),
    FIELD(struct grants, allow_write, IN_FILE),
    FIELD(struct grants, allow_device, IN_FILE),
    FIELD(struct grants, allow_namespaces, IN_FILE),
    { 0 },
};

static void add_paths(struct strings *paths, const struct strings *more)
{
    for (size_t i = 0; i < more->count; i++)
        strings_add(paths, more->items[i]);
}

void grants_add(struct grants *grants, const struct grants *more)
{
    add_paths(&grants->allow_read, &more->allow_read);
    add_paths(&grants->allow_write, &more->allow_write);
    add_paths(&grants->allow_device, &more->allow_device);
    grants->allow_namespaces |= more->allow_namespaces;
}
