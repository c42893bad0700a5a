/* Tokens from a token endpoint, by the options of the Java client, librdkafka and Strimzi. */
#include "base/error.h"
#include "base/text.h"
#include "net/http/url.h"
#include "net/token/oauth.h"

#define RETRIEVERS "org.apache.kafka.common.security.oauthbearer."

typedef enum { BY_URL, CLIENT_CREDENTIALS, JWT_BEARER, FROM_FILE } retriever;

static const char *nonempty(const char *text) { return text && *text ? text : NULL; }

static const char *from_jaas(const kw_errand *errand, const char *name) {
    return nonempty(kw_jaas_get(errand->jaas, name));
}

/* Like Java, this drops the white space around a value. KIP-1139's option beats KIP-768's JAAS option. */
static const char *setting(kw_errand *errand, kw_option_id id, const char *jaas_name) {
    const char *value = nonempty(kw_config_text(errand->config, id));
    if (!value && jaas_name) value = from_jaas(errand, jaas_name);
    return value ? nonempty(kw_errand_text(errand, kw_text_trim(kw_bytes_of(value)))) : NULL;
}

static const char *with_field(kw_errand *errand, const char *form, const char *name, const char *value) {
    return value ? kw_errand_printf(errand, "%s&%s=%s", form, name, kw_errand_escape(errand, value)) : form;
}

static const char *with_scope(kw_errand *errand, const char *form) {
    const char *scope = setting(errand, KW_OPT_OAUTH_SCOPE, "scope");
    /* librdkafka sends it as typed, so its users encode it themselves. */
    bool as_typed = scope && kw_config_number(errand->config, KW_OPT_OAUTH_METHOD) && strpbrk(scope, "%+&");
    if (as_typed) return kw_errand_printf(errand, "%s&scope=%s", form, scope);
    return with_field(errand, form, "scope", scope ? scope : kw_event_hubs_scope(errand));
}

/* A secret is about to be sent, so a URL without a scheme means https. */
static kw_status post(kw_errand *errand, const char *what, const char *url, const char *basic,
                      const char *form, kw_credential *out, kw_error *err) {
    if (strncmp(url + strcspn(url, ":/?#"), "://", 3) != 0) url = kw_errand_printf(errand, "https://%s", url);
    kw_url parsed;
    const char *fault = kw_url_parse(url, &parsed);
    if (fault) return kw_error_set(err, KW_ERR_CONFIG, "cannot use the URL in %s: %s", what, fault);
    return kw_oauth_post(errand, url, basic, form, out, err);
}

static kw_status from_file(kw_errand *errand, const char *what, const char *path, kw_credential *out,
                           kw_error *err) {
    out->source = kw_errand_printf(errand, "the file %s", path);
    return kw_oauth_file(errand, what, path, &out->token, err);
}

/* NULL unless it is a file: URL. */
static const char *path_of(const char *url) {
    if (strncasecmp(url, "file:", 5) != 0) return NULL;
    if (strncmp(url + 5, "//localhost/", 12) == 0) return url + 16;
    return strncmp(url + 5, "//", 2) == 0 ? url + 7 : url + 5;
}

static kw_status choose_retriever(kw_errand *errand, bool is_file, retriever *out, kw_error *err) {
    static const char *const classes[] = {
        [BY_URL] = RETRIEVERS "DefaultJwtRetriever",
        [CLIENT_CREDENTIALS] = RETRIEVERS "ClientCredentialsJwtRetriever",
        [JWT_BEARER] = RETRIEVERS "JwtBearerJwtRetriever",
        [FROM_FILE] = RETRIEVERS "FileJwtRetriever",
    };
    const char *what = kw_option_name(KW_OPT_JWT_RETRIEVER),
               *name = setting(errand, KW_OPT_JWT_RETRIEVER, NULL);
    size_t i = 0;
    while (name && i < KW_COUNT_OF(classes) && strcmp(kw_class_unshaded(name), classes[i]) != 0) i++;
    if (i == KW_COUNT_OF(classes))
        return kw_error_set(err, KW_ERR_CONFIG,
                            "%s: kwire cannot run the Java class %.200s; it does the job of " RETRIEVERS
                            "DefaultJwtRetriever, ClientCredentialsJwtRetriever, JwtBearerJwtRetriever and "
                            "FileJwtRetriever",
                            what, name);

    retriever by_grant =
        kw_config_number(errand->config, KW_OPT_OAUTH_GRANT) ? JWT_BEARER : CLIENT_CREDENTIALS;
    *out = i != BY_URL ? (retriever)i : is_file ? FROM_FILE : by_grant;
    if (is_file != (*out == FROM_FILE))
        return kw_error_set(err, KW_ERR_CONFIG, "with that %s, %s must be %s URL", what,
                            kw_option_name(KW_OPT_TOKEN_ENDPOINT), is_file ? "an https" : "a file:");
    if (!is_file && kw_config_given(errand->config, KW_OPT_OAUTH_GRANT) && *out != by_grant)
        return kw_error_set(err, KW_ERR_CONFIG, "%s and %s name different grants; drop one", what,
                            kw_option_name(KW_OPT_OAUTH_GRANT));
    return KW_OK;
}

static kw_status lacks(kw_option_id id, const char *alternative, kw_error *err) {
    return kw_error_set(err, KW_ERR_CONFIG, "to get a token, set %s%s", kw_option_name(id), alternative);
}

static kw_status issue_oidc(kw_errand *errand, kw_credential *out, kw_error *err) {
    const char *what = kw_option_name(KW_OPT_TOKEN_ENDPOINT),
               *url = setting(errand, KW_OPT_TOKEN_ENDPOINT, NULL);
    if (!url) return lacks(KW_OPT_TOKEN_ENDPOINT, "", err);
    const char *id = setting(errand, KW_OPT_OAUTH_CLIENT_ID, "clientId");
    const char *secret = setting(errand, KW_OPT_OAUTH_CLIENT_SECRET, "clientSecret");
    const char *path = path_of(url), *assertion = NULL, *basic = NULL,
               *form = "grant_type=client_credentials";
    retriever how = BY_URL;
    kw_status status = choose_retriever(errand, path != NULL, &how, err);
    if (status == KW_OK && !path) status = kw_oauth_assertion(errand, &assertion, err);
    if (status != KW_OK) return status;
    if (secret && (path || assertion))
        kw_errand_warn(errand, "the client secret has no effect, since %s",
                       path ? "the token comes from a file" : "an assertion takes its place");
    for (kw_option_id option = KW_OPT_ASSERTION_FILE; path && option <= KW_OPT_ASSERTION_ID; option++)
        if (kw_config_given(errand->config, option))
            kw_errand_warn(errand, "%s has no effect, since the token comes from a file",
                           kw_option_name(option));
    if (path) return from_file(errand, what, path, out, err);

    if (how == JWT_BEARER) {
        if (!assertion)
            return lacks(KW_OPT_ASSERTION_KEY_FILE, ", or assertion.file for a ready assertion", err);
        form = with_field(errand, "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer",
                          "assertion", assertion);
    } else if (assertion) { /* KIP-1258 */
        form = with_field(errand, form, "client_assertion_type",
                          "urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
        form = with_field(errand, with_field(errand, form, "client_assertion", assertion), "client_id", id);
    } else {
        if (!id) return lacks(KW_OPT_OAUTH_CLIENT_ID, " or the JAAS option clientId", err);
        if (!secret) return lacks(KW_OPT_OAUTH_CLIENT_SECRET, " or the JAAS option clientSecret", err);
        bool encode = kw_config_number(errand->config, KW_OPT_OAUTH_URLENCODE);
        basic = kw_errand_printf(errand, "%s:%s", encode ? kw_errand_escape(errand, id) : id,
                                 encode ? kw_errand_escape(errand, secret) : secret);
    }
    return post(errand, what, url, basic, with_scope(errand, form), out, err);
}

const kw_issuer kw_oidc_issuer = {
    .uses = "clientId clientSecret scope sasl.oauthbearer.method sasl.oauthbearer.token.endpoint.url "
            "sasl.oauthbearer.client.credentials.* sasl.oauthbearer.scope sasl.oauthbearer.header.urlencode "
            "sasl.oauthbearer.grant.type sasl.oauthbearer.jwt.retriever.class sasl.oauthbearer.assertion.*",
    .issue = issue_oidc,
};

static kw_status issue_strimzi(kw_errand *errand, kw_credential *out, kw_error *err) {
    out->token = from_jaas(errand, "oauth.access.token");
    out->source = "the JAAS option oauth.access.token";
    if (out->token) return KW_OK;

    const char *url = from_jaas(errand, "oauth.token.endpoint.uri"),
               *id = from_jaas(errand, "oauth.client.id");
    const char *secret = from_jaas(errand, "oauth.client.secret"), *scope = from_jaas(errand, "oauth.scope");
    if (!url || !id || !secret)
        return kw_error_set(err, KW_ERR_CONFIG,
                            "Strimzi's handler needs the JAAS option oauth.%s, or a ready oauth.access.token",
                            !url  ? "token.endpoint.uri"
                            : !id ? "client.id"
                                  : "client.secret");
    const char *form = with_field(errand, "grant_type=client_credentials", "scope",
                                  scope ? scope : kw_event_hubs_scope(errand));
    form = with_field(errand, form, "audience", from_jaas(errand, "oauth.audience"));
    return post(errand, "the JAAS option oauth.token.endpoint.uri", url,
                kw_errand_printf(errand, "%s:%s", id, secret), form, out, err);
}

const kw_issuer kw_strimzi_issuer = {
    .uses = "oauth.access.token oauth.token.endpoint.uri oauth.client.id oauth.client.secret oauth.scope "
            "oauth.audience oauth.ssl.truststore.* oauth.ssl.endpoint.identification.algorithm",
    .issue = issue_strimzi,
};
