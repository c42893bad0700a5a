#include "net/sasl/password.h"

#include "base/error.h"

#include <stdio.h>

static const char *find(const kw_login *login, kw_option_id id, const char *jaas_name) {
    const char *given = kw_config_text(login->net->config, id);
    return given ? given : kw_jaas_get(&login->jaas, jaas_name);
}

kw_status kw_password_find(kw_login *login, kw_error *err) {
    login->username = find(login, KW_OPT_SASL_USERNAME, "username");
    login->password = find(login, KW_OPT_SASL_PASSWORD, "password");
    const char *missing = !login->username || !*login->username   ? "username"
                          : !login->password || !*login->password ? "password"
                                                                  : NULL;
    if (missing)
        return kw_error_set(err, KW_ERR_CONFIG,
                            "%s needs a %s: set kafka.sasl.%s, or %s=\"...\" in kafka.sasl.jaas.config",
                            login->mechanism->name, missing, missing, missing);
    (void)snprintf(login->principal, sizeof login->principal, "%s", login->username);
    return KW_OK;
}

void kw_password_hint(const kw_login *login, kw_error *err) {
    if (kw_config_given(login->net->config, KW_OPT_SASL_PASSWORD)) return;
    const char *entry = kw_config_text(login->net->config, KW_OPT_JAAS_CONFIG);
    if (entry && (strstr(entry, "=\u201c") || strstr(entry, "=\u2018")))
        kw_error_append(err, "; the JAAS entry has typographic quotes, which became part of a value");
    kw_error_append(err,
                    "; a backslash in a password takes two in a JAAS entry, and four in a properties file");
}
