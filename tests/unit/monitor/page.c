/* Who may have the web page. */
#include "client/control/server.h"
#include "tests/unit/harness.h"

static const struct {
    const char *peer;
    bool is_tls, served;
} callers[] = {
    { "127.0.0.1", false, true },
    { "192.0.2.7", false, false },
    { "192.0.2.7", true, true },
};

TEST_LOOP(another_host_gets_the_page_only_over_tls, COUNT(callers))
{
    struct sockaddr_in socket;
    ck_assert_int_eq(uv_ip4_addr(callers[_i].peer, 1, &socket), 0);
    struct address peer = address_from((const struct sockaddr *)&socket);
    struct http_request visit = { .host = "localhost", .is_tls = callers[_i].is_tls };
    ck_assert_int_eq(!page_refusal(&(struct page){ 0 }, &visit, &peer), callers[_i].served);
}
