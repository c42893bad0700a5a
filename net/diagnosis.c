#include "net/diagnosis.h"

#include "proto/api_versions.h"
#include "proto/errors.h"

static void suggest_tls(const kw_net *net, kw_error *err) {
    kw_error_append(err, ": set kafka.security.protocol to %s", net->login ? "SASL_SSL" : "SSL or SASL_SSL");
}

void kw_diagnose_hang_up(const kw_net *net, const kw_api *asked, kw_error *err) {
    kw_error_format(err, KW_ERR_UNREACHABLE, "it hung up");
    if (asked) kw_error_append(err, " before answering %s", asked->name);
    if (asked != &kw_api_versions_api) return;
    kw_error_append(err, "; check that the port is a Kafka listener");
    if (net->tls) return;
    kw_error_append(err, ". It may expect TLS");
    suggest_tls(net, err);
}

kw_status kw_diagnose_stranger(const kw_net *net, uint32_t prefix, kw_error *err) {
    bool alert = prefix >> 16 == 0x1503 && !net->tls;
    kw_error_format(err, KW_ERR_UNREACHABLE, "the answer to ApiVersions %s",
                    prefix == 0x48545450 /* "HTTP" */ ? "is HTTP; this is not a Kafka port"
                    : alert                           ? "is a TLS alert; this port expects TLS"
                                                      : "is not Kafka's; check the port");
    if (alert) suggest_tls(net, err);
    return KW_ERR_UNREACHABLE;
}

static bool login_options_given(const kw_config *config) {
    for (kw_option_id id = KW_OPT_FIRST_LOGIN; id <= KW_OPT_LAST_LOGIN; id++)
        if (kw_config_given(config, id)) return true;
    return false;
}

kw_status kw_diagnose_probe(const kw_net *net, const kw_sasl_handshake_response *reply, kw_error *err) {
    if (reply->error_code != KW_E_UNSUPPORTED_SASL_MECHANISM || reply->mechanism_count == 0) return KW_OK;
    kw_error_format(err, KW_ERR_AUTH,
                    "it answers ApiVersions and then hangs up, since it requires a SASL login by ");
    kw_sasl_handshake_list(reply, err);
    kw_error_append(err, "; set kafka.security.protocol to %s%s", net->tls ? "SASL_SSL" : "SASL_PLAINTEXT",
                    login_options_given(net->config)
                        ? ", without which the SASL options that were given are not used"
                        : ", with kafka.sasl.mechanism and credentials");
    return KW_ERR_AUTH;
}
