#include "net/sasl/unused.h"

#include "base/error.h"
#include "base/option.h"
#include "base/text.h"
#include "net/token/oauth.h"

#define LOGIN_USES \
    "sasl.mechanism sasl.jaas.config java.security.auth.login.config databricks.serviceCredential"
#define KEEPER_USES "sasl.login.* sasl.client.callback.handler.class https.ca.* ssl.*"

static bool listed(const char *uses, const char *name) {
    for (kw_bytes rest = kw_bytes_of(uses), word; kw_text_split(&rest, ' ', &word);) {
        if (kw_bytes_equal(word, kw_bytes_of(name))) return true;
        bool open = word.size > 0 && word.data[word.size - 1] == '*';
        if (open && strncmp(name, (const char *)word.data, word.size - 1) == 0) return true;
    }
    return false;
}

static bool used(const kw_login *login, const kw_issuer *issuer, const char *name) {
    return listed(LOGIN_USES, name) || (login->mechanism && listed(login->mechanism->uses, name)) ||
           (issuer && (listed(KEEPER_USES, name) || listed(issuer->uses, name)));
}

void kw_login_warn_unused(const kw_login *login, const kw_issuer *issuer) {
    kw_error list = {0};
    for (kw_option_id id = KW_OPT_FIRST_LOGIN; id <= KW_OPT_LAST_LOGIN; id++) {
        const char *name = kw_option_name(id), *setting = kw_option_after(name, KW_KAFKA_PREFIX);
        if (kw_config_given(login->net->config, id) && !used(login, issuer, setting ? setting : name))
            kw_error_append(&list, ", %s", name);
    }
    for (size_t i = 0; i < login->jaas.count; i++)
        if (!used(login, issuer, login->jaas.options[i].name))
            kw_error_append(&list, ", JAAS %.40s", login->jaas.options[i].name);
    if (login->net->config->token_callback && issuer != &kw_callback_issuer)
        kw_error_append(&list, ", the token callback");
    if (*list.message)
        kw_log(login->net->logger, KW_LOG_WARNING, "these options have no effect on this %s login: %s",
               login->mechanism ? login->mechanism->name : "service credential's",
               list.message + strlen(", "));
}
