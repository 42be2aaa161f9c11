/* Access lists that keep apps to their own files.
 *
 * Windows checks a token with restricting SIDs twice: as its user, and as if it had only those
 * SIDs. Apps get two that no account has: one that all apps share, and one for their project. The
 * data directory denies the first, and a project's directories allow the second. An object's own
 * entries come before those that it inherits, so there the project's entry wins. */
#pragma once

#include "lib/os/windows.h"

struct sid {
    DWORD room[SECURITY_MAX_SID_SIZE / sizeof(DWORD)];
};

/* The SID for a project's directory, or for NULL that of all apps. It is kept in `room`. */
PSID app_sid(const char *project, struct sid *room);

struct app_rule {
    PSID sid;
    bool denies;
    DWORD rights; /* to the object itself */
    DWORD inside; /* to all that is in it, or 0 */
    PSID user;    /* or NULL; it is allowed the same, for the first of the two checks */
};

struct app_rule app_rule_closing(PSID all_apps);
/* The directory itself cannot be removed or renamed, so an app cannot put a link in its place. */
struct app_rule app_rule_opening(PSID project, PSID user);

/* Returns `old`, which may be NULL, with the rule in place of any other that it has for apps. Gives
 * NULL if nothing would change. The caller frees the list. */
ACL *app_rule_apply(const struct app_rule *, const ACL *old);

/* These return 0, or the cause of the failure. The first can take long, since Windows passes the
 * change on to all that is in a directory. */
DWORD app_rule_apply_to_path(const struct app_rule *, const char *path);
DWORD app_rule_apply_to_object(const struct app_rule *, HANDLE);
