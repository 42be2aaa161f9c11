#include "client/store/private.h"
#include "tests/unit/harness.h"

TEST(the_table_keeps_only_the_latest)
{
    struct history history = { 0 };
    struct error error;
    sqlite3 *database = NULL;
    sqlite3_stmt *add = NULL, *count = NULL;
    sqlite3_open(":memory:", &database);
    ck_assert(database_prepare(database, &error) && history_open(&history, database, &error));
    add = table_compile_save(database, table_of(HISTORY_TABLE), &error);
    sqlite3_exec(database, "BEGIN", NULL, NULL, NULL);
    for (int id = 1; id < HISTORY_KEPT + 1000; id++) {
        sqlite3_bind_int(add, 1, id);
        sqlite3_step(add);
        sqlite3_reset(add);
    }
    sqlite3_prepare_v2(database, "SELECT count(*), max(id) FROM history", -1, &count, NULL);
    sqlite3_step(count);
    ck_assert_int_eq(sqlite3_column_int(count, 0), HISTORY_KEPT - 1);
    ck_assert_int_eq(sqlite3_column_int(count, 1), HISTORY_KEPT + 999);
    sqlite3_finalize(add);
    sqlite3_finalize(count);
    sqlite3_close(database);
}

TEST(a_column_that_the_table_lacks_is_added)
{
    struct history history = { 0 };
    struct error error;
    sqlite3 *database = NULL;
    sqlite3_open(":memory:", &database);
    ck_assert(database_run(database,
                           "CREATE TABLE history (id INTEGER PRIMARY KEY, result_name); INSERT "
                           "INTO history VALUES (7, 'old')",
                           &error));
    ck_assert_msg(database_prepare(database, &error) && history_open(&history, database, &error),
                  "%s", error.text);
    ck_assert_int_eq(history.last_id, 7);
    sqlite3_stmt *add = table_compile_save(database, table_of(HISTORY_TABLE), &error);
    ck_assert_msg(add, "%s", error.text);
    sqlite3_finalize(add);
    sqlite3_close(database);
}
