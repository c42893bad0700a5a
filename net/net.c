#include "net/net.h"

#include "net/dns.h"
#include "net/system.h"

kw_status kw_net_init(kw_net *net, const kw_config *config, kw_error *err) {
    size_t limit = kw_config_size(config, KW_OPT_MEMORY_LIMIT);
    *net = (kw_net){
        .config = config,
        .allocator = config->allocator,
        .secrets = &config->secrets,
        .logger = &config->logger,
        .budget = kw_budget_make(config->allocator, limit),
        .scratch = kw_arena_make(config->allocator, limit),
    };
    kw_list_init(&net->starved);
    return kw_loop_init(&net->loop, kw_system_of(config), err);
}

void kw_net_deinit(kw_net *net) {
    kw_dns_free(net->dns);
    kw_loop_deinit(&net->loop);
    kw_arena_deinit(&net->scratch);
    kw_budget_deinit(&net->budget);
}
