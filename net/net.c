#include "net/net.h"

#include "base/option.h"
#include "net/dns.h"
#include "net/sasl/login.h"
#include "net/system.h"
#include "net/tls/tls.h"

static const char *tls_setting(const void *context, const char *name) {
    const kw_config *config = context;
    for (kw_option_id id = KW_OPT_FIRST_TLS; id < KW_OPT_FIRST_LOGIN; id++)
        if (strcmp(kw_option_name(id) + strlen(KW_KAFKA_PREFIX), name) == 0) return config->values[id].text;
    return NULL;
}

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
    kw_status status = kw_loop_init(&net->loop, kw_system_of(config), err);
    static const kw_logger silent = {0};
    if (config->warned) net->logger = &silent;
    if (status == KW_OK && kw_config_security(config) & KW_USES_TLS) {
        kw_tls_settings settings = {
            .get = tls_setting, .context = config, .prefix = KW_KAFKA_PREFIX, .to_brokers = true};
        status = kw_tls_new(net, &settings, &net->tls, err);
    }
    if (status == KW_OK && kw_config_security(config) & KW_USES_LOGIN)
        status = kw_login_new(net, &net->login, err);
    net->logger = &config->logger;
    return status;
}

void kw_net_deinit(kw_net *net) {
    kw_login_free(net->login);
    kw_tls_free(net->tls);
    kw_dns_free(net->dns);
    kw_loop_deinit(&net->loop);
    kw_arena_deinit(&net->scratch);
    kw_budget_deinit(&net->budget);
}

const char *kw_net_principal(const kw_net *net) {
    if (net->login) return kw_login_principal(net->login);
    const char *subject = net->tls ? kw_tls_subject(net->tls) : NULL;
    return subject ? subject : "ANONYMOUS";
}

void kw_net_describe_login(const kw_net *net, char *out, size_t size) {
    if (size) *out = '\0';
    if (net->login) kw_login_describe(net->login, out, size);
}
