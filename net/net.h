/* What the connections of one client share. */
#ifndef KW_NET_NET_H
#define KW_NET_NET_H

#include "base/arena.h"
#include "base/budget.h"
#include "base/config.h"
#include "net/loop.h"

#include <kwire/client.h>

typedef struct kw_net {
    const kw_config *config;
    const kw_allocator *allocator;
    const kw_allocator *secrets; /* Wipes what it frees. */
    const kw_logger *logger;
    kw_loop loop;
    kw_budget budget;
    kw_arena scratch; /* For the request being built or the reply being handled; reset after each. */
    kw_stats stats;
    struct kw_dns *dns;     /* Made when the first name is resolved. */
    struct kw_tls *tls;     /* NULL unless brokers speak TLS. */
    struct kw_login *login; /* NULL unless they want a login. */
    kw_list starved;        /* Connections that hold back a reply until the budget has room. */
} kw_net;

/* `config` must outlive it. kw_net_deinit() is due even after a failure. */
KW_MUST_USE kw_status kw_net_init(kw_net *net, const kw_config *config, kw_error *err);
void kw_net_deinit(kw_net *net);

static inline int64_t kw_net_option(const kw_net *net, kw_option_id id) {
    return kw_config_number(net->config, id);
}

#endif
