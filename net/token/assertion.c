/* The signed JWT by which a client proves who it is (RFC 7523, KIP-1139). */
#include "base/error.h"
#include "base/json.h"
#include "net/token/oauth.h"

typedef struct {
    const char *header, *claims;
} jwt_parts;

static bool is_object(kw_bytes text) {
    kw_json json;
    kw_json_init(&json, text);
    kw_json_token first = kw_json_next(&json);
    return first.kind == KW_JSON_OBJECT && kw_json_skip(&json, first).data &&
           kw_json_next(&json).kind == KW_JSON_DONE;
}

static kw_status read_template(kw_errand *errand, jwt_parts *out, kw_error *err) {
    *out = (jwt_parts){"{}", "{}"};
    const char *what = kw_option_name(KW_OPT_ASSERTION_TEMPLATE);
    const char *path = kw_config_text(errand->config, KW_OPT_ASSERTION_TEMPLATE);
    if (!path) return KW_OK;
    kw_bytes file;
    kw_status status = kw_errand_file(errand, what, path, &file, err);
    if (status != KW_OK) return status;
    const char *header = kw_errand_json(errand, file, "header"),
               *claims = kw_errand_json(errand, file, "payload");
    if (header) out->header = header;
    if (claims) out->claims = claims;
    if (is_object(file) && (header || claims) && is_object(kw_bytes_of(out->header)) &&
        is_object(kw_bytes_of(out->claims)))
        return KW_OK;
    return kw_error_set(err, KW_ERR_CONFIG,
                        "%s: %s must be JSON of the form {\"header\": {...}, \"payload\": {...}}", what,
                        path);
}

static void set_text(kw_errand *errand, const char **object, const char *name, const char *text) {
    if (text) *object = kw_errand_with(errand, *object, name, kw_errand_quote(errand, text));
}

/* As in the Java client, what the template gives beats the options. */
static void offer_text(kw_errand *errand, const char **object, const char *name, const char *text) {
    if (!kw_errand_json(errand, kw_bytes_of(*object), name)) set_text(errand, object, name, text);
}

static void set_time(kw_errand *errand, const char **object, const char *name, int64_t from_now_s) {
    const char *seconds = kw_errand_printf(errand, "%" PRId64, errand->wall_ms / 1000 + from_now_s);
    *object = kw_errand_with(errand, *object, name, seconds);
}

static kw_status fill_in(kw_errand *errand, kw_signature kind, jwt_parts *jwt, kw_error *err) {
    const kw_config *config = errand->config;
    set_text(errand, &jwt->header, "alg", kind == KW_RS256 ? "RS256" : "ES256");
    offer_text(errand, &jwt->header, "typ", "JWT");
    offer_text(errand, &jwt->claims, "aud", kw_config_text(config, KW_OPT_ASSERTION_AUDIENCE));
    offer_text(errand, &jwt->claims, "iss", kw_config_text(config, KW_OPT_ASSERTION_ISSUER));
    offer_text(errand, &jwt->claims, "sub", kw_config_text(config, KW_OPT_ASSERTION_SUBJECT));
    set_time(errand, &jwt->claims, "iat", 0);
    set_time(errand, &jwt->claims, "exp", kw_config_number(config, KW_OPT_ASSERTION_LIFE));
    set_time(errand, &jwt->claims, "nbf", -kw_config_number(config, KW_OPT_ASSERTION_BACKDATE));
    if (!kw_config_number(config, KW_OPT_ASSERTION_ID)) return KW_OK;

    uint8_t id[16];
    const kw_system *system = errand->net->loop.system;
    int result = system->random(system->context, id, sizeof id);
    if (result < 0)
        return kw_error_set(err, KW_ERR_SYSTEM, "no random bytes for a jti: %s", strerror(-result));
    set_text(errand, &jwt->claims, "jti", kw_errand_base64url(errand, (kw_bytes){id, sizeof id}));
    return KW_OK;
}

/* Of the options from the key file on, which serve only to sign an assertion. */
static void warn_if_idle(kw_errand *errand, const char *why) {
    for (kw_option_id id = KW_OPT_ASSERTION_KEY_FILE; id <= KW_OPT_ASSERTION_ID; id++)
        if (kw_config_given(errand->config, id))
            kw_errand_warn(errand, "%s has no effect %s", kw_option_name(id), why);
}

kw_status kw_oauth_assertion(kw_errand *errand, const char **out, kw_error *err) {
    const kw_config *config = errand->config;
    *out = NULL;
    const char *ready = kw_config_text(config, KW_OPT_ASSERTION_FILE);
    if (ready) warn_if_idle(errand, "beside a ready assertion");
    if (ready) return kw_oauth_file(errand, kw_option_name(KW_OPT_ASSERTION_FILE), ready, out, err);

    const char *path = kw_config_text(config, KW_OPT_ASSERTION_KEY_FILE);
    const char *what = kw_option_name(path ? KW_OPT_ASSERTION_KEY_FILE : KW_OPT_ASSERTION_KEY_PEM);
    kw_bytes key = kw_bytes_of(kw_config_text(config, KW_OPT_ASSERTION_KEY_PEM));
    if (!path && !key.data) {
        warn_if_idle(errand, "without a private key");
        return KW_OK;
    }
    if (path && key.data)
        return kw_error_set(err, KW_ERR_CONFIG, "give %s or %s, not both", what,
                            kw_option_name(KW_OPT_ASSERTION_KEY_PEM));

    kw_signature kind = kw_config_number(config, KW_OPT_ASSERTION_ALGORITHM) == 0 ? KW_RS256 : KW_ES256;
    jwt_parts jwt;
    kw_status status = read_template(errand, &jwt, err);
    if (status == KW_OK) status = fill_in(errand, kind, &jwt, err);
    if (status == KW_OK && path) status = kw_errand_file(errand, what, path, &key, err);
    if (status != KW_OK) return status;
    const char *password = kw_config_text(config, KW_OPT_ASSERTION_PASSPHRASE);
    status = kw_jwt_sign(errand, kind, key, password, jwt.header, jwt.claims, out, err);
    if (status != KW_OK) kw_error_prefix(err, "%s: ", what);
    return status;
}
