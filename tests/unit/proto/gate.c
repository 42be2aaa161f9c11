#include "client/net/private.h"
#include "tests/unit/harness.h"

TEST(a_server_gets_more_connections_only_when_calls_have_waited)
{
    struct index gates = { 0 };
    struct gate *gate = NULL, *other = gate_join(&gates, "https://b.test/x");
    for (int i = 0; i < 5; i++)
        gate = gate_join(&gates, i % 2 ? "https://a.test/x" : "https://a.test/y/z");
    ck_assert(gate_admit(gate, 10, 10) == 0);
    ck_assert_double_eq_tol(gate_admit(gate, 10, 10.04), 0.06, 1e-9);
    ck_assert(gate_admit(other, 10, 10.04) == 0);
    ck_assert(gate_admit(gate, 10, 10.2) == 0);
    ck_assert(gate_admit(gate, 10, 10.2) > 0);
    gate_leave(&gates, gate, true);
    ck_assert(gate_admit(gate, 10, 10.2) == 0);
    for (int i = 0; i < 4; i++)
        gate_leave(&gates, gate, i < 2);
    gate_leave(&gates, other, true);
    ck_assert_uint_eq(index_count(&gates), 0);
}

TEST(short_waits_add_up_to_another_connection)
{
    struct index gates = { 0 };
    struct gate *gate = NULL;
    for (int i = 0; i < 4; i++)
        gate = gate_join(&gates, "https://a.test/x");
    ck_assert(gate_admit(gate, 10, 10) == 0);
    gate_leave(&gates, gate, true);
    ck_assert(gate_admit(gate, 10, 10.06) == 0);
    ck_assert_double_eq_tol(gate_admit(gate, 20, 20), 0.04, 1e-9);
    ck_assert(gate_admit(gate, 20, 20.05) == 0);
    gate_leave(&gates, gate, true);
    gate_join(&gates, "https://a.test/x");
    ck_assert(gate_admit(gate, 20.05, 20.11) == 0);
    ck_assert_double_eq_tol(gate_admit(gate, 30, 30), 0.1, 1e-9); /* a third takes a long wait */
    for (int i = 0; i < 3; i++)
        gate_leave(&gates, gate, i < 2);
}
