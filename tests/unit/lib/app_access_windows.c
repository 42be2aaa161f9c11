/* The access lists that confine apps, judged by AccessCheck.
 *
 * Windows checks a restricted token a second time, as if it had only its restricting SIDs. Wine
 * does not, and cannot make a token with SIDs of our choice. So that second check is made here with
 * a plain token, in which groups that it does have stand in for the apps' SIDs. Wine does not pass
 * entries on to a directory's contents either, so inherit() does that by Microsoft's rules. */
#include "lib/os/app_token_windows.h"
#include "tests/unit/harness.h"

#include <sddl.h> /* after windows.h */

#define SERVICE "S-1-5-80-1-2-3-4-5"
#define ALL_APPS "S-1-5-4"   /* Interactive */
#define PROJECT_A "S-1-2-0"  /* Local */
#define PROJECT_B "S-1-5-11" /* Authenticated Users */

/* As the service's installer leaves it, as BOINC's does, as ProgramData has it, and wide open. */
static const char *const data_directories[] = {
    "D:P(A;OICI;FA;;;" SERVICE ")(A;OICI;FA;;;SY)",
    "D:P(A;OICI;FA;;;" SERVICE ")(A;OICI;FR;;;WD)",
    "D:(A;OICIID;FA;;;" SERVICE ")(A;OICIID;FR;;;BU)(A;CIID;FW;;;BU)",
    "D:NO_ACCESS_CONTROL",
};

static PSID sid_named(const char *text)
{
    PSID sid = NULL;
    ck_assert(ConvertStringSidToSidA(text, &sid));
    return sid;
}

static ACL *list_from(const char *text)
{
    PSECURITY_DESCRIPTOR descriptor = NULL;
    ACL *list = NULL;
    BOOL present = FALSE, defaulted = FALSE;
    if (strstr(text, "NO_ACCESS_CONTROL"))
        return NULL;
    ck_assert(ConvertStringSecurityDescriptorToSecurityDescriptorA(text, SDDL_REVISION_1,
                                                                   &descriptor, NULL) &&
              GetSecurityDescriptorDacl(descriptor, &present, &list, &defaulted));
    return list;
}

static ACL *inherit(ACL *parent, bool is_directory)
{
    ACL *child = xcalloc(1, parent->AclSize);
    InitializeAcl(child, parent->AclSize, parent->AclRevision);
    ACE_HEADER *entry = NULL;
    for (DWORD i = 0; i < parent->AceCount && GetAce(parent, i, (void **)&entry); i++) {
        BYTE flags = entry->AceFlags;
        if (!(flags & (is_directory ? CONTAINER_INHERIT_ACE : OBJECT_INHERIT_ACE)))
            continue;
        entry->AceFlags = INHERITED_ACE | (is_directory ? flags & ~INHERIT_ONLY_ACE : 0);
        ck_assert(AddAce(child, parent->AclRevision, MAXDWORD, entry, entry->AceSize));
        entry->AceFlags = flags;
    }
    return child;
}

/* Whether an app of a project passes the second check. */
static bool may(const char *project, ACL *list, DWORD rights)
{
    SID_AND_ATTRIBUTES dropped[] = {
        { sid_named(text_equal(project, PROJECT_A) ? PROJECT_B : PROJECT_A) },
        { sid_named("S-1-5-32-544") },
    };
    HANDLE own = NULL, reduced = NULL, token = NULL;
    ck_assert(OpenProcessToken(GetCurrentProcess(), TOKEN_ALL_ACCESS, &own) &&
              CreateRestrictedToken(own, 0, COUNT(dropped), dropped, 0, NULL, 0, NULL, &reduced) &&
              DuplicateToken(reduced, SecurityImpersonation, &token));
    SECURITY_DESCRIPTOR descriptor;
    InitializeSecurityDescriptor(&descriptor, SECURITY_DESCRIPTOR_REVISION);
    SetSecurityDescriptorOwner(&descriptor, sid_named(SERVICE), FALSE);
    SetSecurityDescriptorGroup(&descriptor, sid_named(SERVICE), FALSE);
    SetSecurityDescriptorDacl(&descriptor, TRUE, list, FALSE);
    GENERIC_MAPPING files = { FILE_GENERIC_READ, FILE_GENERIC_WRITE, FILE_GENERIC_EXECUTE,
                              FILE_ALL_ACCESS };
    PRIVILEGE_SET privileges;
    DWORD size = sizeof privileges, granted = 0;
    BOOL allowed = FALSE;
    ck_assert(
        AccessCheck(&descriptor, token, rights, &files, &privileges, &size, &granted, &allowed));
    return allowed;
}

TEST_LOOP(an_app_has_its_projects_files_and_no_others, COUNT(data_directories))
{
    const DWORD use = FILE_GENERIC_READ | FILE_WRITE_DATA | FILE_EXECUTE;
    struct app_rule closing = app_rule_closing(sid_named(ALL_APPS));
    struct app_rule opening = app_rule_opening(sid_named(PROJECT_A), sid_named(SERVICE));
    ACL *before = list_from(data_directories[_i]), *data = app_rule_apply(&closing, before);
    ACL *password = inherit(data, false), *projects = inherit(data, true);
    ACL *project = app_rule_apply(&opening, inherit(projects, true));
    ACL *input = inherit(project, false), *deep = inherit(inherit(project, true), false);

    ck_assert(_i == 0 || may(PROJECT_A, before, FILE_READ_DATA));
    ck_assert(!may(PROJECT_A, password, FILE_READ_DATA) && !may(PROJECT_A, password, WRITE_DAC));
    ck_assert(!may(PROJECT_A, data, FILE_LIST_DIRECTORY) && !may(PROJECT_A, data, FILE_ADD_FILE));
    ck_assert(may(PROJECT_A, project, use) && !may(PROJECT_A, project, DELETE));
    ck_assert(may(PROJECT_A, input, use | DELETE) && may(PROJECT_A, deep, use | DELETE));
    ck_assert(!may(PROJECT_A, input, WRITE_DAC) && !may(PROJECT_A, input, WRITE_OWNER));
    ck_assert(!may(PROJECT_B, input, FILE_READ_DATA) && !may(PROJECT_B, project, FILE_ADD_FILE));
    ck_assert(!app_rule_apply(&closing, password) && !app_rule_apply(&opening, input));
}

static bool names(ACL *list, PSID sid)
{
    bool found = false;
    ACCESS_ALLOWED_ACE *entry = NULL;
    for (DWORD i = 0; i < list->AceCount && GetAce(list, i, (void **)&entry); i++)
        found |= EqualSid(&entry->SidStart, sid);
    return found;
}

/* A private file has its directory's entries as its own, and so the denial too. */
TEST(a_slot_that_goes_to_another_project_forgets_the_last)
{
    struct sid all, first, second;
    struct app_rule closing = app_rule_closing(app_sid(NULL, &all));
    struct app_rule rules[] = { app_rule_opening(app_sid("projects/a", &first), own_sid()),
                                app_rule_opening(app_sid("projects/b", &second), own_sid()) };
    ACL *slot = app_rule_apply(&closing, list_from(data_directories[0]));
    for (size_t turn = 0; turn < 6; turn++) {
        slot = app_rule_apply(&rules[turn % 2], slot);
        ck_assert(names(slot, rules[turn % 2].sid) && !names(slot, rules[1 - turn % 2].sid));
        ck_assert(!names(slot, &all) && slot->AceCount == 6);
    }
}

TEST(the_token_is_restricted_to_public_groups_and_the_apps_own)
{
    struct restricting_sids sids;
    struct sid all, own, other;
    PSID wanted[] = { app_sid(NULL, &all), app_sid("projects/a", &own), sid_named("S-1-1-0") };
    PSID unwanted[] = { app_sid("projects/b", &other), own_sid(), sid_named("S-1-5-11") };
    app_token_list_sids("projects/a", &sids);
    for (size_t i = 0; i < COUNT(wanted); i++) {
        bool found = false;
        for (DWORD n = 0; n < sids.count; n++) {
            found |= EqualSid(sids.items[n].Sid, wanted[i]);
            ck_assert(!EqualSid(sids.items[n].Sid, unwanted[i]));
        }
        ck_assert(found);
    }
    HANDLE token = app_token_new("projects/a");
    ck_assert(token && CloseHandle(token));
}
