/* The pages through which a manager adds the project. */
#include "demo/project/pages.h"
#include "lib/xml/xml.h"

enum { ACCOUNTS_MOST = 1000 };
enum { NO_ACCOUNT = -136, IN_USE = -137, BAD_EMAIL = -205, BAD_PASSWORD = -206, CLOSED = -208 };

const struct account *account_add(struct project *project, const char *email,
                                  const char *password_hash, const char *name)
{
    struct account *account = ARRAY_ADD(project->accounts, project->account_count);
    text_set(&account->email, email);
    text_set(&account->password_hash, password_hash);
    text_set(&account->name, name);
    account->key = random_secret();
    return account;
}

void page_master(const struct request *request, struct buf *out)
{
    buf_printf(out,
               "<!DOCTYPE html>\n<title>" PROJECT_NAME "</title>\n"
               "<link rel=\"boinc_scheduler\" href=\"%sscheduler\">\n"
               "<p>A small BOINC project that runs on this machine.</p>\n",
               request->project->url);
}

void page_config(const struct request *request, struct buf *out)
{
    xml_open(out, "project_config");
    xml_text(out, "name", request->project->name);
    xml_text(out, "master_url", request->project->url);
    xml_text(out, "web_rpc_url_base", request->project->url);
    xml_int(out, "min_passwd_length", 6);
    xml_close(out, "project_config");
}

static void write_error(struct buf *out, int number, const char *message)
{
    xml_open(out, "error");
    xml_int(out, "error_num", number);
    xml_text(out, "error_msg", message);
    xml_close(out, "error");
}

static void write_key(struct buf *out, const struct account *account)
{
    xml_open(out, "account_out");
    xml_text(out, "authenticator", account->key.text);
    xml_close(out, "account_out");
}

static const struct account *find_account(const struct request *request)
{
    const struct project *project = request->project;
    for (size_t i = 1; i < project->account_count; i++)
        if (!text_compare_folded(project->accounts[i].email, request_value(request, "email_addr")))
            return &project->accounts[i];
    return NULL;
}

static bool knows_password(const struct request *request, const struct account *account)
{
    return text_equal(account->password_hash, request_value(request, "passwd_hash"));
}

void page_lookup_account(const struct request *request, struct buf *out)
{
    const struct account *account = find_account(request);
    if (!account)
        write_error(out, NO_ACCOUNT, "Not found");
    else if (!knows_password(request, account))
        write_error(out, BAD_PASSWORD, "Invalid password");
    else
        write_key(out, account);
}

/* As on BOINC's servers, creating one's own account again gives its key. */
void page_create_account(const struct request *request, struct buf *out)
{
    const char *email = request_value(request, "email_addr");
    const char *hash = request_value(request, "passwd_hash");
    const struct account *account = find_account(request);
    if (account && knows_password(request, account))
        write_key(out, account);
    else if (account)
        write_error(out, IN_USE, "That email address is in use");
    else if (!strchr(email, '@'))
        write_error(out, BAD_EMAIL, "Invalid email address");
    else if (strlen(hash) != 32)
        write_error(out, BAD_PASSWORD, "The password hash is not 32 digits long");
    else if (request->project->account_count >= ACCOUNTS_MOST)
        write_error(out, CLOSED, "There are too many accounts");
    else
        write_key(out,
                  account_add(request->project, email, hash, request_value(request, "user_name")));
}
