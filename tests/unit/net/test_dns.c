#include "net/dns.h"

#include <criterion/criterion.h>

typedef struct {
    kw_dns_query query;
    unsigned answers;
} question;

static void on_answer(kw_dns_query *query) { KW_CONTAINER_OF(query, question, query)->answers++; }

/* On the real system: through c-ares, or libc in a build without it. */
Test(dns, localhost_resolves_to_loopback, .timeout = 30) {
    kw_config *config;
    kw_net net;
    cr_assert_eq(kw_config_new(NULL, &config, NULL), KW_OK);
    cr_assert_eq(kw_net_init(&net, config, NULL), KW_OK);
    question asked = {.query.done = on_answer};
    kw_dns_resolve(&net, "localhost", &asked.query);
    while (!asked.answers) cr_assert_eq(kw_loop_turn(&net.loop, KW_NEVER, NULL), KW_OK);

    cr_expect_gt(asked.query.count, 0, "%s", asked.query.fault);
    for (size_t i = 0; i < asked.query.count; i++) {
        char text[KW_ADDRESS_TEXT_SIZE];
        const kw_address *address = &asked.query.addresses[i];
        cr_expect_str_eq(kw_address_text(address, text), address->ipv6 ? "::1" : "127.0.0.1");
    }
    kw_net_deinit(&net);
    kw_config_free(config);
    cr_expect_eq(asked.answers, 1);
}
