/* The faults that fuzzing can find, each as the plainest input that shows it. */
#include "lib/url.h"
#include "tests/fuzz/world.h"
#include "tests/unit/config/desk.h"

/* Or a project could be attached, and its account file refused at the next start. */
TEST_LOOP(a_url_of_any_length_that_is_taken_is_taken_again_in_canonical_form, 10)
{
    struct error error;
    char *given = text_format("https://%0*d", 225 + _i, 0), *url = url_canonical(given, &error);
    char *again = url ? url_canonical(url, &error) : NULL;
    ck_assert_int_eq(url != NULL, _i < 5);
    ck_assert_pstr_eq(again, url);
    free(again);
    free(url);
    free(given);
}

static const char *const untidy_options[] = {
    "<cc_config><options><ncpus>2</ncpus></options></cc_config></options>",
    "<cc_config><options><ncpus>2</ncpus></OPTIONS></cc_config>",
    "<cc_config><options><ncpus>2</ncpus><device_name>a < b</device_name></options></cc_config>",
    "<cc_config><!-- --flag --><options><ncpus>2</ncpus></options></cc_config>",
};

TEST_LOOP(a_cc_config_that_needs_repair_reaches_a_manager_as_xml, COUNT(untidy_options))
{
    struct desk *desk = desk_new();
    struct world *world = world_new();
    put(OPTIONS_FILE, untidy_options[_i]);
    world_ask(world, "<get_cc_config/>");
    assert_contains(world->reply.data, "<ncpus>2</ncpus>");
    world_free(world);
    desk_free(desk);
}
