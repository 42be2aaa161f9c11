/* The files by which an installer or a user attaches with no manager program: project_init.xml, and
 * the account manager's two. */
#pragma once

#include "client/config/file.h"
#include "client/proto/manager.h"

struct project_init {
    char *url, *name, *account_key;
    bool embedded;
};

extern const struct field project_init_fields[];

/* Attaches the project if the file has its key, and then removes the file. Otherwise `init` is left
 * for managers to ask about. */
void config_take_project_init(struct config *, struct client *, struct project_init *);
/* False if acct_mgr_url.xml is there but cannot be used. */
bool config_read_manager(struct config *, struct manager_login *);
