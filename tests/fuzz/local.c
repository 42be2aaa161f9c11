/* The targets for the data directory's files and for control requests. */
#include <math.h>

#include "client/config/prices.h"
#include "client/handover/handover.h"
#include "tests/fuzz/world.h"

#define PROJECT_DIRECTORY "projects/alpha.test/"

static void give_work(struct world *world)
{
    stage_give(world->stage, world->project,
               (struct job_spec){ .input = "input", .has_output = true });
    stage_give(world->stage, world->project, (struct job_spec){ .gpus = 1 });
}

static void tolerate(void *context, const struct error *error)
{
    (void)context;
    ck_assert(*error->text);
}

static struct client *read_state(struct world *world, bool *sound)
{
    struct client *client = client_new(world->client->log, 1, START_TIME);
    struct host_info info = { .p_ncpus = 4, .m_nbytes = 16e9, .d_total = 1e12, .d_free = 1e12 };
    struct error error;
    strings_add(&info.platforms, "test");
    client->ports = world->client->ports;
    client_describe_host(client, &info);
    *sound = state_read(client, STATE_FILE, &(struct state_hooks){ .problem = tolerate }, &error);
    return client;
}

/* What can be read can be exported and read again, and a client can start from it. */
static void client_state(const struct buf *input)
{
    struct world *world = world_new();
    struct error error;
    bool sound = false;
    put_file(STATE_FILE, input);
    struct client *client = read_state(world, &sound);
    if (sound) {
        ck_assert_msg(export_state(&(struct state_keeper){ .client = client }, &error), "%s",
                      error.text);
        client_free(read_state(world, &sound));
        ck_assert(sound);
        world_replace_client(world, &client);
        world_live(world);
    }
    client_free(client);
    world_free(world);
}

/* The input becomes the last file whose mark it holds, or else the first. */
static void read_as(const struct buf *input, const char *const files[][2])
{
    struct world *world = world_new();
    give_work(world);
    put_file(PROJECT_DIRECTORY "program", input);
    const char *path = files[0][1];
    for (size_t i = 0; files[i][0]; i++)
        if (strstr(input->data, files[i][0]))
            path = files[i][1];
    put_file(path, input);
    if (text_starts(path, "account_"))
        config_take_accounts(&world->config, world->client);
    world_configure(world);
    world_live(world);
    world_ask(world, "<get_settings/>");
    world_free(world);
}

static void settings(const struct buf *input)
{
    read_as(input, (const char *const[][2]){ { "<cc_config", OPTIONS_FILE },
                                             { "<gleaner", OWN_FILE },
                                             { "<global_preferences", OVERRIDE_FILE },
                                             { "<source_project", PREFS_FILE },
                                             { NULL } });
}

static void app_config(const struct buf *input)
{
    read_as(input, (const char *const[][2]){ { "", PROJECT_DIRECTORY APP_CONFIG_FILE }, { NULL } });
}

static void app_info(const struct buf *input)
{
    read_as(input, (const char *const[][2]){ { "", PROJECT_DIRECTORY "app_info.xml" }, { NULL } });
}

static void account_files(const struct buf *input)
{
    read_as(input, (const char *const[][2]){ { "<account", "account_alpha.test.xml" },
                                             { "<project_init", "project_init.xml" },
                                             { "<acct_mgr", MANAGER_URL_FILE },
                                             { "<acct_mgr_login", MANAGER_LOGIN_FILE },
                                             { NULL } });
}

static void prices(const struct buf *input)
{
    struct prices found;
    struct error error;
    prices_parse(buf_text(input), input->size % 4 ? 0 : 3, &found, &error);
    for (const struct price *price = found.items; price && price < found.items + found.count;
         price++)
        ck_assert(isfinite(price->value) && price->start < price->end &&
                  price->end <= price->start + DAY &&
                  (price == found.items || price[-1].end <= price->start));
    free(found.items);
}

static void secret(const struct buf *input)
{
    struct secret accounts = { 0 };
    struct error error;
    struct buf text = { 0 };
    buf_add(&text, input->data, input->size);
    secret_parse(&text, &accounts, &error);
    secret_free(&accounts);
    buf_free(&text);
}

/* Requests as on the wire, each ended by RPC_END. */
static void control(const struct buf *input)
{
    struct world *world = world_new();
    give_work(world);
    for (const char *at = input->data, *end = at + input->size, *stop; at < end; at = stop + 1) {
        stop = memchr(at, RPC_END, (size_t)(end - at));
        stop = stop ? stop : end;
        world_serve(world, at, (size_t)(stop - at));
    }
    world_live(world);
    world_free(world);
}

const struct target local_targets[] = {
    { "client_state", client_state },
    { "settings", settings },
    { "app_config", app_config },
    { "app_info", app_info },
    { "account_files", account_files },
    { "prices", prices },
    { "secret", secret },
    { "control", control },
    { 0 },
};
