/* A Unity Catalog service credential, which only its workspace can turn into keys or a token. */
#include "base/error.h"
#include "base/text.h"
#include "net/cloud/aws.h"
#include "net/cloud/cloud.h"
#include "net/cloud/support.h"
#include "net/token/oauth.h"

#define CATALOG "/api/2.1/unity-catalog"

typedef struct {
    kw_errand *errand;
    const char *name; /* Of the credential. */
    const char *url, *authorization;
} workspace;

kw_cloud kw_databricks_cloud(const char *scope, const char *workspace_url, const char *bootstrap_host) {
    static const struct {
        const char *mark;
        kw_cloud cloud;
    } marks[] = {
        {".azuredatabricks.net", KW_AZURE}, {".databricks.azure.", KW_AZURE}, {".servicebus.", KW_AZURE},
        {".gcp.databricks.com", KW_GOOGLE}, {".cloud.goog", KW_GOOGLE},       {".cloud.databricks.", KW_AWS},
    };
    const char *hosts[] = {workspace_url, bootstrap_host};
    for (size_t host = 0; host < KW_COUNT_OF(hosts); host++)
        for (size_t i = 0; i < KW_COUNT_OF(marks); i++)
            if (strcasestr(hosts[host], marks[i].mark)) return marks[i].cloud;
    return !scope ? KW_AWS : strstr(scope, "googleapis.com") ? KW_GOOGLE : KW_AZURE;
}

static kw_status sign_in(workspace *space, kw_error *err) {
    kw_errand *errand = space->errand;
    const char *host = kw_errand_env(errand, "DATABRICKS_HOST");
    const char *id = kw_errand_env(errand, "DATABRICKS_CLIENT_ID");
    const char *secret = kw_errand_env(errand, "DATABRICKS_CLIENT_SECRET");
    kw_credential bearer = {.token = kw_errand_env(errand, "DATABRICKS_TOKEN")};
    if (!host || !(bearer.token || (id && secret)))
        return kw_error_set(
            err, KW_ERR_CONFIG,
            "only its workspace can resolve it, and %s. Set DATABRICKS_HOST, with DATABRICKS_TOKEN or "
            "with DATABRICKS_CLIENT_ID and DATABRICKS_CLIENT_SECRET; or drop the option, and "
            "configure the cloud's own login",
            host ? "there is nothing to sign in with" : "none is configured");
    space->url = kw_cloud_url(errand, "https://", host);
    if (!bearer.token) {
        kw_status status = kw_oauth_post(errand, kw_errand_printf(errand, "%s/oidc/v1/token", space->url),
                                         kw_errand_printf(errand, "%s:%s", id, secret),
                                         "grant_type=client_credentials&scope=all-apis", &bearer, err);
        if (status != KW_OK) return status;
    }
    space->authorization = kw_errand_printf(errand, "Bearer %s", bearer.token);
    return KW_OK;
}

/* A POST, or without a `body` a GET. */
static kw_status call(const workspace *space, const char *path, const char *body, kw_bytes *reply,
                      kw_error *err) {
    kw_http_request request = {
        .method = body ? "POST" : "GET",
        .url = kw_errand_printf(space->errand, "%s" CATALOG "%s", space->url, path),
        .headers = {{"Authorization", space->authorization},
                    {"Content-Type", body ? "application/json" : NULL}},
        .body = kw_bytes_of(body),
    };
    return kw_errand_fetch(space->errand, &request, reply, err);
}

static const char *request_body(const workspace *space) {
    kw_errand *errand = space->errand;
    const char *scope = kw_config_text(errand->config, KW_OPT_SERVICE_CREDENTIAL_SCOPE), *options = "";
    switch (kw_databricks_cloud(scope, space->url, kw_errand_bootstrap_host(errand))) {
    case KW_AWS:
        if (scope)
            kw_errand_warn(errand, "%s has no effect on AWS",
                           kw_option_name(KW_OPT_SERVICE_CREDENTIAL_SCOPE));
        break;
    case KW_AZURE:
        options = kw_errand_printf(errand, ",\"azure_options\":{\"resources\":[%s]}",
                                   kw_errand_quote(errand, scope ? scope : kw_azure_scope(errand)));
        break;
    case KW_GOOGLE:
        options = kw_errand_printf(errand, ",\"gcp_options\":{\"scopes\":[%s]}",
                                   kw_errand_quote(errand, scope ? scope : KW_GOOGLE_SCOPE));
        break;
    }
    return kw_errand_printf(errand, "{\"credential_name\":%s%s}", kw_errand_quote(errand, space->name),
                            options);
}

/* The token does not say whose it is, but the credential's description does. */
static kw_status wrap_for_google(const workspace *space, kw_credential *out, kw_error *err) {
    kw_errand *errand = space->errand;
    if (kw_errand_env(errand, KW_GOOGLE_PRINCIPAL)) return kw_google_wrap(errand, NULL, out, err);
    const char *path = kw_errand_printf(errand, "/credentials/%s", kw_errand_escape(errand, space->name));
    kw_bytes reply;
    kw_status status = call(space, path, NULL, &reply, err);
    if (status == KW_ERR_AUTH) kw_error_append(err, "; set " KW_GOOGLE_PRINCIPAL " to its service account");
    if (status != KW_OK) return status;
    return kw_google_wrap(errand, kw_errand_json(errand, reply, "databricks_gcp_service_account.email"), out,
                          err);
}

static kw_status read_reply(const workspace *space, kw_bytes reply, kw_credential *out, kw_error *err) {
    kw_errand *errand = space->errand;
    *out = (kw_credential){.source = kw_errand_printf(errand, "the service credential %s", space->name)};
    const char *expiry = kw_errand_json(errand, reply, "expiration_time");
    if (expiry && (!kw_text_integer(kw_bytes_of(expiry), &out->expires_ms) || out->expires_ms <= 0))
        return kw_error_set(err, KW_ERR_AUTH, "the expiration_time from %s is not a time", space->url);

    out->token = kw_errand_json(errand, reply, "azure_aad.aad_token");
    if (out->token) return KW_OK;
    out->token = kw_errand_json(errand, reply, "gcp_oauth_token.oauth_token");
    if (out->token) return wrap_for_google(space, out, err);
    out->key_id = kw_errand_json(errand, reply, "aws_temp_credentials.access_key_id");
    out->secret_key = kw_errand_json(errand, reply, "aws_temp_credentials.secret_access_key");
    out->session_token = kw_errand_json(errand, reply, "aws_temp_credentials.session_token");
    out->region = kw_aws_region(errand);
    if (out->key_id && out->secret_key) return KW_OK;
    return kw_error_set(err, KW_ERR_AUTH, "the reply of %s holds neither AWS keys nor a token", space->url);
}

static kw_status resolve(workspace *space, kw_credential *out, kw_error *err) {
    kw_status status = sign_in(space, err);
    if (status != KW_OK) return status;
    kw_bytes reply;
    status = call(space, "/temporary-service-credentials", request_body(space), &reply, err);
    if (status == KW_ERR_AUTH) kw_error_append(err, "; the caller needs ACCESS on the credential");
    return status == KW_OK ? read_reply(space, reply, out, err) : status;
}

static kw_status issue(kw_errand *errand, kw_credential *out, kw_error *err) {
    workspace space = {.errand = errand, .name = kw_config_text(errand->config, KW_OPT_SERVICE_CREDENTIAL)};
    kw_status status = resolve(&space, out, err);
    if (status != KW_OK && status != KW_AGAIN)
        kw_error_prefix(err, "%s %s: ", kw_option_name(KW_OPT_SERVICE_CREDENTIAL), space.name);
    return status;
}

const kw_issuer kw_databricks_issuer = {
    .uses = "databricks.serviceCredential databricks.serviceCredential.scope sasl.aws.region",
    .issue = issue,
};
