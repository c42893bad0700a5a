/* Words a server's refusal. Servers quote what they were sent, so its secrets are masked. */
#include "base/base64.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "net/http/url.h"
#include "net/token/errand.h"

#define REASON_MAX 400
/* So much of a secret is masked wherever it stands, since a server may cut one short. */
#define PIECE_MIN 8

typedef struct {
    kw_errand *errand;
    kw_bytes text;
    bool hidden[REASON_MAX];
} reason;

static void hide_exactly(reason *r, kw_bytes secret) {
    size_t piece = KW_MIN(secret.size, PIECE_MIN);
    for (size_t i = 0; piece && i < REASON_MAX && i + piece <= r->text.size; i++)
        if (memmem(secret.data, secret.size, r->text.data + i, piece))
            memset(r->hidden + i, true, KW_MIN(piece, REASON_MAX - i));
}

/* As it is, decoded and encoded. */
static void hide(reason *r, kw_bytes secret) {
    hide_exactly(r, secret);
    hide_exactly(r, kw_bytes_of(kw_errand_escape(r->errand, kw_errand_text(r->errand, secret))));
    uint8_t *plain = kw_arena_alloc(&r->errand->arena, secret.size + 1, 1);
    if (!plain) return;
    kw_bytes decoded = {plain, kw_url_decode(secret, plain)};
    hide_exactly(r, decoded);
    for (size_t i = 0; i < decoded.size; i++)
        if (plain[i] == '+') plain[i] = ' ';
    hide_exactly(r, decoded);
}

static bool names_secret(reason *r, kw_bytes name) {
    static const char *const signs[] = {"auth", "token", "secret", "assertion", "password", "identity"};
    const char *text = kw_errand_text(r->errand, name);
    for (size_t i = 0; i < KW_COUNT_OF(signs); i++)
        if (strcasestr(text, signs[i])) return !strcasestr(text, "type");
    return false;
}

static void hide_header(reason *r, const kw_http_header *header) {
    if (!header->name || !header->value || !names_secret(r, kw_bytes_of(header->name))) return;
    const char *space = strrchr(header->value, ' ');
    kw_bytes value = kw_bytes_of(space ? space + 1 : header->value);
    hide(r, value);

    uint8_t *pair = kw_arena_alloc(&r->errand->arena, value.size + 1, 1);
    size_t size;
    if (!pair || strncmp(header->value, "Basic ", 6) != 0 || !kw_base64_decode(value, pair, &size)) return;
    const char *colon = strchr((const char *)pair, ':');
    if (colon) hide(r, kw_bytes_of(colon + 1));
}

static void hide_fields(reason *r, kw_bytes form) {
    for (kw_bytes field, name; form.size && kw_text_split(&form, '&', &field);)
        if (kw_text_split(&field, '=', &name) && field.size && names_secret(r, name)) hide(r, field);
}

static void hide_members(reason *r, kw_bytes object) {
    kw_json json;
    kw_json_init(&json, object);
    for (kw_json_token last = {0}, token; (token = kw_json_next(&json)).kind > KW_JSON_DONE; last = token)
        if (last.kind == KW_JSON_KEY && token.kind == KW_JSON_STRING && names_secret(r, last.text))
            hide(r, token.text);
}

static void append_masked(kw_errand *errand, const kw_http_request *request, const char *text,
                          kw_error *err) {
    reason r = {.errand = errand, .text = kw_bytes_of(text)};
    for (size_t i = 0; i < KW_COUNT_OF(request->headers); i++) hide_header(&r, &request->headers[i]);
    const char *query = strchr(request->url, '?');
    if (query) hide_fields(&r, kw_bytes_of(query + 1));
    hide_fields(&r, request->body);
    hide_members(&r, request->body);
    if (errand->arena.status != KW_OK) return;

    char shown[3 * REASON_MAX + 1], *to = shown;
    for (size_t i = 0; i < KW_MIN(r.text.size, REASON_MAX); i++) {
        if (!r.hidden[i]) {
            *to++ = text[i];
        } else if (i == 0 || !r.hidden[i - 1]) {
            to = stpcpy(to, "***");
        }
    }
    *to = '\0';
    kw_error_append(err, ": %s%s", shown, r.text.size > REASON_MAX ? "..." : "");
}

static const char *element(kw_errand *errand, kw_bytes xml, const char *tag) {
    const uint8_t *start = memmem(xml.data, xml.size, tag, strlen(tag));
    if (!start) return NULL;
    start += strlen(tag);
    return kw_errand_text(errand, (kw_bytes){start, strcspn((const char *)start, "<")});
}

static const char *first_of(kw_errand *errand, kw_bytes body, const char *paths, const char *tag) {
    for (kw_bytes rest = kw_bytes_of(paths), path; kw_text_split(&rest, ' ', &path);) {
        const char *text = kw_errand_json(errand, body, kw_errand_text(errand, path));
        if (text && *text && *text != '{') return text;
    }
    return element(errand, body, tag);
}

kw_status kw_errand_refusal(kw_errand *errand, const kw_http_request *request, const kw_http_reply *reply,
                            kw_error *err) {
    kw_url url;
    char shown[KW_URL_SHOWN_SIZE];
    kw_status status = kw_http_may_pass(reply->status) ? KW_ERR_UNREACHABLE : KW_ERR_AUTH;
    kw_error_format(err, status, "%s answered HTTP %d",
                    kw_url_parse(request->url, &url) ? "the server" : kw_url_show(&url, shown),
                    reply->status);
    if (reply->status / 100 == 3)
        kw_error_append(err, ", a redirect, which is not followed; give the final URL");

    const char *code =
        first_of(errand, reply->body, "error error.status error_code errorCode Code code", "<Code>");
    const char *words = first_of(errand, reply->body,
                                 "error_description error.message errorSummary Message message", "<Message>");
    if (code) append_masked(errand, request, code, err);
    if (words) append_masked(errand, request, words, err);
    return status;
}
