#include "net/token/oauth.h"

#include "base/base64.h"
#include "base/error.h"
#include "base/text.h"
#include "net/http/url.h"

bool kw_thousandths(const char *text, int64_t *out) {
    if (!text) return false;
    size_t whole = strspn(text, "0123456789");
    const char *fraction = text + whole + (text[whole] == '.');
    size_t places = strspn(fraction, "0123456789");
    if (whole + places == 0 || whole > 15 || fraction[places] != '\0') return false;
    *out = 0;
    for (size_t i = 0; i < whole; i++) *out = *out * 10 + (text[i] - '0');
    for (size_t i = 0; i < 3; i++) *out = *out * 10 + (i < places ? fraction[i] - '0' : 0);
    return true;
}

const char *kw_jwt_claim(kw_errand *errand, const char *token, const char *name) {
    const char *first = strchr(token, '.'), *second = first ? strchr(first + 1, '.') : NULL;
    if (!second) return NULL;
    size_t size = (size_t)(second - first - 1);
    char *claims = kw_arena_text(&errand->arena, (kw_bytes){(const uint8_t *)first + 1, size});
    if (!claims) return NULL;
    for (char *at = claims; (at = strpbrk(at, "-_"));) *at = *at == '-' ? '+' : '/';
    if (!kw_base64_decode(kw_bytes_of(claims), (uint8_t *)claims, &size)) return NULL;
    return kw_errand_json(errand, (kw_bytes){(const uint8_t *)claims, size}, name);
}

int64_t kw_jwt_expiry(kw_errand *errand, const char *token) {
    int64_t ms;
    return kw_thousandths(kw_jwt_claim(errand, token, "exp"), &ms) ? KW_MAX(ms, 1) : 0;
}

kw_status kw_jwt_sign(kw_errand *errand, kw_signature kind, kw_bytes key, const char *password,
                      const char *header, const char *claims, const char **out, kw_error *err) {
    const char *text = kw_errand_printf(errand, "%s.%s", kw_errand_base64url(errand, kw_bytes_of(header)),
                                        kw_errand_base64url(errand, kw_bytes_of(claims)));
    kw_buffer signature = kw_buffer_make(errand->net->secrets, 16 * KW_KIB);
    kw_status status = kw_sign(kind, key, password, kw_bytes_of(text), &signature, err);
    if (status == KW_OK && signature.status != KW_OK) status = kw_error_nomem(err, "a signature");
    *out = kw_errand_printf(errand, "%s.%s", text, kw_errand_base64url(errand, kw_buffer_bytes(&signature)));
    kw_buffer_deinit(&signature);
    return status;
}

kw_status kw_oauth_read(kw_errand *errand, kw_bytes reply, kw_credential *out, kw_error *err) {
    out->token = kw_errand_json(errand, reply, "access_token");
    if (!out->token) out->token = kw_errand_json(errand, reply, "id_token");
    if (!out->token || !*out->token)
        return kw_error_set(err, KW_ERR_AUTH, "the reply is not JSON with an access_token");
    out->expires_ms = kw_jwt_expiry(errand, out->token);
    int64_t life_ms;
    if (!out->expires_ms && kw_thousandths(kw_errand_json(errand, reply, "expires_in"), &life_ms) && life_ms)
        out->expires_ms = errand->wall_ms + life_ms;
    return KW_OK;
}

kw_status kw_oauth_post(kw_errand *errand, const char *url, const char *basic, const char *form,
                        kw_credential *out, kw_error *err) {
    const char *login =
        basic ? kw_errand_printf(errand, "Basic %s", kw_errand_base64(errand, kw_bytes_of(basic))) : NULL;
    kw_http_request request = {
        .method = "POST",
        .url = url,
        .headers = {{"Accept", "application/json"},
                    {"Content-Type", "application/x-www-form-urlencoded"},
                    {"Authorization", login}},
        .body = kw_bytes_of(form),
    };
    kw_bytes reply;
    kw_status status = kw_errand_fetch(errand, &request, &reply, err);
    if (status == KW_ERR_AUTH || status == KW_ERR_UNREACHABLE) kw_error_prefix(err, "the token endpoint ");
    if (status != KW_OK) return status;

    kw_url parsed;
    char shown[KW_URL_SHOWN_SIZE];
    (void)kw_url_parse(url, &parsed);
    out->source = kw_errand_text(errand, kw_bytes_of(kw_url_show(&parsed, shown)));
    if (kw_oauth_read(errand, reply, out, err) == KW_OK) return KW_OK;
    /* Some servers refuse with 200, and give their reason all the same. */
    status = kw_errand_refusal(errand, &request, &(kw_http_reply){200, reply}, err);
    kw_error_append(err, ", but no access_token in JSON; is that the token endpoint?");
    return status;
}

kw_status kw_oauth_file(kw_errand *errand, const char *what, const char *path, const char **out,
                        kw_error *err) {
    kw_bytes file;
    kw_status status = kw_errand_file(errand, what, path, &file, err);
    if (status != KW_OK) return status;
    *out = kw_errand_text(errand, kw_text_trim(file));
    return **out ? KW_OK : kw_error_set(err, KW_ERR_CONFIG, "%s: %s is empty", what, path);
}

const char *kw_event_hubs_scope(kw_errand *errand) {
    static const char *const clouds[] = {"windows.net", "usgovcloudapi.net", "chinacloudapi.cn",
                                         "cloudapi.de"};
    static const char service[] = ".servicebus.";
    const char *host = kw_errand_bootstrap_host(errand), *found = strcasestr(host, service);
    for (size_t i = 0; found && i < KW_COUNT_OF(clouds); i++)
        if (kw_text_is(kw_bytes_of(found + strlen(service)), clouds[i]))
            return kw_errand_printf(errand, "https://%s/.default", host);
    return NULL;
}
