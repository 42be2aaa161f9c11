/* What each platform must give alike. */
#include "client/host/host.h"
#include "lib/os/os.h"
#include "tests/unit/harness.h"

TEST(the_time_zone_follows_summer_time)
{
    set_time_zone("EST5EDT,M3.2.0,M11.1.0");
    ck_assert_int_eq(system_timezone(1799000000), -5 * 3600);
    ck_assert_int_eq(system_timezone(1814000000), -4 * 3600);
}

/* As a client finds the segment of an app that an earlier one has left running. */
TEST(a_slots_segment_is_found_again_and_holds_one_message)
{
    enum { KEY = 7654321 };
    static const char init_data[] = "<comm_obj_name>boinc_7654321</comm_obj_name>\n";
    struct error error;
    struct scratch slot = scratch_directory();
    char *path = text_format("%s/init_data.xml", slot.path), text[CHANNEL_SIZE];
    ck_assert(fs_write(path, init_data, strlen(init_data), &error));
    ck_assert_ptr_null(segment_open(slot.path, &error));
    struct segment *first = segment_create(slot.path, segment_needs_key(false) ? KEY : -1, &error);
    struct segment *second = segment_open(slot.path, &error);
    ck_assert(first && second && channel_send(second, CHANNEL_CONTROL, "<quit/>"));
    ck_assert(!channel_send(second, CHANNEL_CONTROL, "<abort/>"));
    ck_assert(channel_receive(first, CHANNEL_CONTROL, text));
    ck_assert_str_eq(text, "<quit/>");
    ck_assert(!channel_receive(first, CHANNEL_CONTROL, text));
    segment_close(second);
    segment_close(first);
    free(path);
    ck_assert(fs_remove(slot.path, &error));
}
