/* The run port's work on a slot. */
#include <unistd.h>

#include "client/run/slot.h"
#include "lib/os/os.h"
#include "tests/unit/harness.h"

TEST(an_output_that_cannot_be_packed_says_why)
{
    struct error error = { 0 };
    struct task_outputs outputs = { 0 };
    struct scratch directory = scratch_directory();
    struct slot_file output = { .path = "projects/p/out",
                                .slot_path = "slots/0/out",
                                .gzip = true };
    struct slot_plan plan = {
        .path = "slots/0", .project_path = "projects/p", .outputs = &output, .output_count = 1
    };
    ck_assert(chdir(directory.path) == 0 && fs_write(output.path, "x", 1, &error) &&
              fs_write("projects/p/out%/in the way", "", 0, &error));
    ck_assert(!slot_collect(&plan, &outputs, &error) && error.code);
    assert_contains(error.text, "projects/p/out%");
    free(outputs.files);
    free(outputs.stderr_text);
    ck_assert(chdir("/") == 0 && fs_remove(directory.path, &error));
}
