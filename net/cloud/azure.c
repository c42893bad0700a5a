/* Entra ID tokens for the identity that the environment or the machine has. */
#include "base/error.h"
#include "base/text.h"
#include "net/cloud/cloud.h"
#include "net/cloud/support.h"
#include "net/token/oauth.h"

#define DEFAULT_SUFFIX "/.default"

const char *kw_azure_scope(kw_errand *errand) {
    return kw_errand_printf(errand, "https://%s" DEFAULT_SUFFIX, kw_errand_bootstrap_host(errand));
}

static kw_status from_application(kw_errand *errand, const char *scope, const char *secret, const char *path,
                                  kw_credential *out, kw_error *err) {
    const char *tenant = kw_errand_env(errand, "AZURE_TENANT_ID"),
               *client = kw_errand_env(errand, "AZURE_CLIENT_ID");
    const char *variable = secret ? "AZURE_CLIENT_SECRET" : "AZURE_FEDERATED_TOKEN_FILE";
    if (!tenant || !client)
        return kw_error_set(err, KW_ERR_CONFIG, "%s is set, but %s is not", variable,
                            tenant ? "AZURE_CLIENT_ID" : "AZURE_TENANT_ID");
    const char *proof = "client_secret";
    if (!secret) {
        proof = "client_assertion_type=urn%3Aietf%3Aparams%3Aoauth%3Aclient-assertion-type%3Ajwt-bearer"
                "&client_assertion";
        kw_status status = kw_oauth_file(errand, variable, path, &secret, err);
        if (status != KW_OK) return status;
    }
    const char *authority = kw_cloud_env(errand, "AZURE_AUTHORITY_HOST", "login.microsoftonline.com");
    const char *url =
        kw_errand_printf(errand, "%s/%s/oauth2/v2.0/token", kw_cloud_url(errand, "https://", authority),
                         kw_errand_escape(errand, tenant));
    const char *form = kw_errand_printf(errand, "grant_type=client_credentials&client_id=%s&scope=%s&%s=%s",
                                        kw_errand_escape(errand, client), kw_errand_escape(errand, scope),
                                        proof, kw_errand_escape(errand, secret));
    kw_status status = kw_oauth_post(errand, url, NULL, form, out, err);
    out->source = kw_errand_printf(errand, "the Entra ID application %s, for the scope %s", client, scope);
    return status;
}

static const char *inferred_query(kw_errand *errand, const char *scope) {
    size_t size = strlen(scope), suffix = strlen(DEFAULT_SUFFIX);
    if (size > suffix && strcmp(scope + size - suffix, DEFAULT_SUFFIX) == 0) size -= suffix;
    const char *resource = kw_errand_printf(errand, "%.*s", (int)size, scope);
    const char *client = kw_errand_env(errand, "AZURE_CLIENT_ID");
    return kw_errand_printf(errand, "api-version=2018-02-01&resource=%s%s%s",
                            kw_errand_escape(errand, resource), client ? "&client_id=" : "",
                            client ? kw_errand_escape(errand, client) : "");
}

/* A `query=`, or a query in the endpoint's URL, is sent as it stands. */
static kw_status identity_url(kw_errand *errand, const char *scope, const char **out, kw_error *err) {
    const char *url = kw_config_text(errand->config, KW_OPT_TOKEN_ENDPOINT);
    if (!url) {
        const char *service = kw_cloud_env(errand, "AZURE_POD_IDENTITY_AUTHORITY_HOST", "169.254.169.254");
        url = kw_errand_printf(errand, "%s/metadata/identity/oauth2/token",
                               kw_cloud_url(errand, "http://", service));
    }
    kw_bytes given = kw_text_trim(kw_bytes_of(kw_config_text(errand->config, KW_OPT_OAUTH_CONFIG)));
    if (given.size && !kw_text_take(&given, "query="))
        return kw_error_set(err, KW_ERR_CONFIG,
                            "for a managed identity, %s takes query=api-version=...&resource=...",
                            kw_option_name(KW_OPT_OAUTH_CONFIG));
    const char *own = strchr(url, '?');
    const char *query = given.size ? kw_errand_text(errand, given) : own ? own + 1 : NULL;
    if (query && kw_config_given(errand->config, KW_OPT_OAUTH_SCOPE))
        kw_errand_warn(errand, "%s has no effect beside a query for the managed identity",
                       kw_option_name(KW_OPT_OAUTH_SCOPE));
    *out = kw_errand_printf(errand, "%.*s?%s", (int)strcspn(url, "?"), url,
                            query ? query : inferred_query(errand, scope));
    return KW_OK;
}

static kw_status from_managed_identity(kw_errand *errand, const char *scope, kw_credential *out,
                                       kw_error *err) {
    kw_http_request request = {.method = "GET", .headers = {{"Metadata", "true"}}};
    kw_bytes reply;
    kw_status status = identity_url(errand, scope, &request.url, err);
    if (status == KW_OK) status = kw_cloud_probe(errand, request, &reply, err);
    if (status == KW_OK) status = kw_oauth_read(errand, reply, out, err);
    if (status == KW_ERR_AUTH) kw_error_prefix(err, "the machine's managed identity gave no token: ");
    out->source = "the machine's managed identity";
    return status;
}

static kw_status issue(kw_errand *errand, kw_credential *out, kw_error *err) {
    const kw_config *config = errand->config;
    const char *scope = kw_config_text(config, KW_OPT_OAUTH_SCOPE);
    if (!scope) scope = kw_azure_scope(errand);
    if (kw_config_number(config, KW_OPT_OAUTH_METADATA) || kw_config_given(config, KW_OPT_OAUTH_CONFIG) ||
        kw_config_given(config, KW_OPT_TOKEN_ENDPOINT))
        return from_managed_identity(errand, scope, out, err);

    const char *secret = kw_errand_env(errand, "AZURE_CLIENT_SECRET");
    const char *path = kw_errand_env(errand, "AZURE_FEDERATED_TOKEN_FILE");
    if (secret || path) return from_application(errand, scope, secret, path, out, err);
    kw_status status = from_managed_identity(errand, scope, out, err);
    if (status == KW_ERR_AUTH)
        kw_error_prefix(
            err, "found no Azure identity: AZURE_CLIENT_SECRET and AZURE_FEDERATED_TOKEN_FILE are not set; ");
    return status;
}

const kw_issuer kw_azure_issuer = {
    .uses = "sasl.oauthbearer.scope sasl.oauthbearer.method sasl.oauthbearer.metadata.authentication.type "
            "sasl.oauthbearer.config sasl.oauthbearer.token.endpoint.url",
    .issue = issue,
};
