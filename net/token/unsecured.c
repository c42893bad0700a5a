/* The unsigned JWT that a broker takes when it has no validator. Anyone can make one, so it is for tests. */
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "net/token/oauth.h"

typedef struct {
    const char *claims; /* JSON */
    const char *principal_claim, *life_s;
} recipe;

static const char *after(const char *text, const char *prefix) {
    size_t size = strlen(prefix);
    return strncmp(text, prefix, size) == 0 ? text + size : NULL;
}

static const char *json_list(kw_errand *errand, const char *items, char separator) {
    const char *list = "";
    for (kw_bytes rest = kw_bytes_of(items), item; *items && kw_text_split(&rest, separator, &item);)
        list = kw_errand_printf(errand, "%s%s%s", list, *list ? "," : "",
                                kw_errand_quote(errand, kw_errand_text(errand, item)));
    return kw_errand_printf(errand, "[%s]", list);
}

static bool is_number(const char *text) {
    kw_json json;
    kw_json_init(&json, kw_bytes_of(text));
    kw_json_token first = kw_json_next(&json);
    return first.kind == KW_JSON_NUMBER && kw_json_next(&json).kind == KW_JSON_DONE;
}

static kw_status read_jaas_option(kw_errand *errand, const kw_jaas_option *option, recipe *r, kw_error *err) {
    const char *text = after(option->name, "unsecuredLoginStringClaim_");
    const char *number = after(option->name, "unsecuredLoginNumberClaim_");
    const char *list = after(option->name, "unsecuredLoginListClaim_");
    const char *claim = text ? text : number ? number : list, *value = option->value;
    if (strcmp(option->name, "unsecuredLoginPrincipalClaimName") == 0 && *value) r->principal_claim = value;
    if (strcmp(option->name, "unsecuredLoginLifetimeSeconds") == 0) r->life_s = value;
    if (!claim) return KW_OK;

    if (strcmp(claim, "iat") == 0 || strcmp(claim, "exp") == 0)
        return kw_error_set(err, KW_ERR_CONFIG,
                            "the JAAS option %s is not allowed; set unsecuredLoginLifetimeSeconds",
                            option->name);
    if (number && !is_number(value))
        return kw_error_set(err, KW_ERR_CONFIG, "the JAAS option %s must be a number", option->name);
    if (text) value = kw_errand_quote(errand, value);
    if (list) value = json_list(errand, *value ? value + 1 : "", *value);
    r->claims = kw_errand_with(errand, r->claims, claim, value);
    return KW_OK;
}

/* librdkafka's spelling: name=value words in one option. */
static kw_status read_words(kw_errand *errand, recipe *r, kw_error *err) {
    const char *words = kw_config_text(errand->config, KW_OPT_OAUTH_CONFIG);
    const char *principal = NULL, *scope = NULL, *scope_claim = "scope";
    const struct {
        const char *prefix, **value;
    } known[] = {{"principal=", &principal},
                 {"principalClaimName=", &r->principal_claim},
                 {"scope=", &scope},
                 {"scopeClaimName=", &scope_claim},
                 {"lifeSeconds=", &r->life_s}};
    size_t position = 0;
    for (kw_bytes rest = kw_bytes_of(words), item; words && kw_text_split(&rest, ' ', &item);) {
        if (item.size == 0) continue;
        position++;
        const char *word = kw_errand_text(errand, item);
        size_t i = 0;
        while (i < KW_COUNT_OF(known) && !after(word, known[i].prefix)) i++;
        if (i < KW_COUNT_OF(known)) {
            *known[i].value = after(word, known[i].prefix);
        } else if (!after(word, "extension_")) { /* The mechanism reads those. */
            return kw_error_set(err, KW_ERR_CONFIG,
                                "%s: word %zu is none of principal=, principalClaimName=, scope=, "
                                "scopeClaimName=, lifeSeconds= and extension_NAME=",
                                kw_option_name(KW_OPT_OAUTH_CONFIG), position);
        }
    }
    if (principal)
        r->claims = kw_errand_with(errand, r->claims, r->principal_claim, kw_errand_quote(errand, principal));
    if (scope) r->claims = kw_errand_with(errand, r->claims, scope_claim, json_list(errand, scope, ','));
    return KW_OK;
}

static kw_status issue(kw_errand *errand, kw_credential *out, kw_error *err) {
    recipe r = {.claims = "{}", .principal_claim = "sub", .life_s = "3600"};
    kw_status status = KW_OK;
    for (size_t i = 0; status == KW_OK && i < errand->jaas->count; i++)
        status = read_jaas_option(errand, &errand->jaas->options[i], &r, err);
    if (status == KW_OK) status = read_words(errand, &r, err);
    if (status != KW_OK) return status;

    int64_t life_s, now_s = errand->wall_ms / 1000; /* Rounded down: brokers allow no skew by default. */
    if (!kw_text_integer(kw_bytes_of(r.life_s), &life_s) || life_s < 1 || life_s > INT32_MAX)
        return kw_error_set(err, KW_ERR_CONFIG,
                            "unsecuredLoginLifetimeSeconds or lifeSeconds must be a whole number above 0");
    if (!strstr(r.claims, kw_errand_printf(errand, "%s:", kw_errand_quote(errand, r.principal_claim))))
        return kw_error_set(err, KW_ERR_CONFIG,
                            "an unsigned token needs a principal: set the JAAS option "
                            "unsecuredLoginStringClaim_%s, or principal=NAME in %s",
                            r.principal_claim, kw_option_name(KW_OPT_OAUTH_CONFIG));
    r.claims = kw_errand_with(errand, r.claims, "iat", kw_errand_printf(errand, "%" PRId64, now_s));
    int64_t expires_ms = errand->wall_ms + 1000 * life_s;
    r.claims = kw_errand_with(
        errand, r.claims, "exp",
        kw_errand_printf(errand, "%" PRId64 ".%03d", expires_ms / 1000, (int)(expires_ms % 1000)));
    out->token =
        kw_errand_printf(errand, "%s.%s.", kw_errand_base64url(errand, kw_bytes_of("{\"alg\":\"none\"}")),
                         kw_errand_base64url(errand, kw_bytes_of(r.claims)));
    out->source = "the options for an unsigned token";
    return KW_OK;
}

const kw_issuer kw_unsecured_issuer = {
    .uses = "unsecuredLoginStringClaim_* unsecuredLoginNumberClaim_* unsecuredLoginListClaim_* "
            "unsecuredLoginPrincipalClaimName unsecuredLoginScopeClaimName unsecuredLoginLifetimeSeconds "
            "enable.sasl.oauthbearer.unsecure.jwt sasl.oauthbearer.config",
    .issue = issue,
};
