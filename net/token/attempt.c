#include "net/token/attempt.h"

#include "base/error.h"
#include "net/http/request.h"
#include "net/tls/crypto.h"

#include <stdarg.h>
#include <stdio.h>

#define ARENA_MAX (32 * KW_MIB)
#define JAAS_PREFIX "the JAAS option "

static kw_attempt *attempt_of(kw_errand *errand) { return KW_CONTAINER_OF(errand, kw_attempt, errand); }

void kw_attempt_init(kw_attempt *attempt, kw_net *net, const kw_jaas *jaas,
                     void (*answered)(kw_attempt *attempt)) {
    kw_arena empty = kw_arena_make(net->secrets, ARENA_MAX);
    *attempt = (kw_attempt){
        .errand = {.net = net, .config = net->config, .jaas = jaas, .arena = empty},
        .answered = answered,
        .memory = empty,
    };
}

static void hang_up(kw_attempt *attempt) {
    kw_http_free(attempt->http);
    attempt->http = NULL;
}

void kw_attempt_reset(kw_attempt *attempt) {
    hang_up(attempt);
    kw_arena_deinit(&attempt->errand.arena);
    kw_arena_deinit(&attempt->memory);
    attempt->known = attempt->sent = 0;
}

void kw_attempt_deinit(kw_attempt *attempt) {
    kw_attempt_reset(attempt);
    kw_tls_free(attempt->tls);
}

/* Warnings */

static void log_once(kw_attempt *attempt, const char *line) {
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (const char *at = line; *at; at++) hash = (hash ^ (uint8_t)*at) * 16777619U;
    for (size_t i = 0; i < KW_MIN(attempt->logged_count, KW_COUNT_OF(attempt->logged)); i++)
        if (attempt->logged[i] == hash) return;
    attempt->logged[attempt->logged_count++ % KW_COUNT_OF(attempt->logged)] = hash;
    kw_log(attempt->errand.net->logger, KW_LOG_WARNING, "%s", line);
}

void kw_errand_warn(kw_errand *errand, const char *format, ...) {
    kw_attempt *attempt = attempt_of(errand);
    if (errand->rehearsal || attempt->warning_count == KW_COUNT_OF(attempt->warnings)) return;
    char line[KW_KIB];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    attempt->warnings[attempt->warning_count++] = kw_errand_text(errand, kw_bytes_of(line));
}

/* Whom to trust. The brokers' settings never apply: their authority is often a private one. */

static const char *jaas_tls_name(const char *option) {
    if (strncmp(option, "oauth.", 6) == 0) option += 6; /* Strimzi's spelling. */
    return strncmp(option, "ssl.", 4) == 0 ? option : NULL;
}

static const char *tls_setting(const void *context, const char *name) {
    const kw_errand *errand = context;
    for (size_t i = 0; i < errand->jaas->count; i++) {
        const char *given = jaas_tls_name(errand->jaas->options[i].name);
        if (given && strcmp(given, name) == 0) return errand->jaas->options[i].value;
    }
    if (strcmp(name, "ssl.ca.location") == 0) return kw_config_text(errand->config, KW_OPT_HTTPS_CA_LOCATION);
    return strcmp(name, "ssl.ca.pem") == 0 ? kw_config_text(errand->config, KW_OPT_HTTPS_CA_PEM) : NULL;
}

static bool has_tls_settings(const kw_errand *errand) {
    for (size_t i = 0; i < errand->jaas->count; i++)
        if (jaas_tls_name(errand->jaas->options[i].name)) return true;
    return tls_setting(errand, "ssl.ca.location") || tls_setting(errand, "ssl.ca.pem");
}

/* TLS knows https.ca.* as ssl.ca.*, so its messages are given the names that the user knows. */
static void rename_settings(kw_error *err) {
    static const char inner[] = JAAS_PREFIX "ssl.ca.", outer[] = "kafka.https.ca.";
    for (char *at; err && (at = strstr(err->message, inner));) {
        const char *rest = at + strlen(inner);
        memmove(mempcpy(at, outer, strlen(outer)), rest, strlen(rest) + 1);
    }
}

static kw_status make_tls(kw_errand *errand, kw_tls **out, kw_error *err) {
    kw_tls_settings settings = {.get = tls_setting, .context = errand, .prefix = JAAS_PREFIX};
    kw_status status = kw_tls_new(errand->net, &settings, out, err);
    if (status != KW_OK) rename_settings(err);
    return status;
}

static kw_status rehearse_tls(kw_errand *errand, kw_error *err) {
    if (!has_tls_settings(errand)) return kw_crypto_require("an https URL", err);
    const kw_logger silence = {0}, *logger = errand->net->logger;
    errand->net->logger = &silence;
    kw_tls *tls = NULL;
    kw_status status = make_tls(errand, &tls, err);
    kw_tls_free(tls);
    errand->net->logger = logger;
    return status;
}

/* Asking */

static const kw_error *remember_failure(kw_attempt *attempt, const kw_error *error) {
    kw_error *copy = kw_arena_alloc(&attempt->memory, 1, sizeof *copy);
    if (!copy) return NULL;
    *copy = *error;
    rename_settings(copy);
    /* To the client these two would mean that a broker is at fault. */
    if (copy->status == KW_ERR_PROTOCOL || copy->status == KW_ERR_TOO_LARGE) copy->status = KW_ERR_AUTH;
    kw_log(attempt->errand.net->logger, KW_LOG_DEBUG, "%s", copy->message);
    return copy;
}

static void on_reply(void *context, const kw_http_reply *reply, const kw_error *error) {
    kw_attempt *attempt = context;
    kw_answer *answer = &attempt->answers[attempt->known++];
    if (reply) {
        kw_log(attempt->errand.net->logger, KW_LOG_DEBUG, "%s answered HTTP %d, %zu bytes", attempt->asking,
               reply->status, reply->body.size);
        const char *body = kw_arena_text(&attempt->memory, reply->body);
        answer->reply = (kw_http_reply){reply->status, {(const uint8_t *)body, reply->body.size}};
    } else {
        answer->failure = remember_failure(attempt, error);
    }
    hang_up(attempt);
    attempt->answered(attempt);
}

static kw_status send_request(kw_attempt *attempt, kw_http_request request, const kw_url *url,
                              kw_error *err) {
    kw_errand *errand = &attempt->errand;
    kw_url_show(url, attempt->asking);
    if (attempt->sent == KW_ATTEMPT_ASKS_MAX)
        return kw_error_set(err, KW_ERR_CONFIG, "%d requests gave no credential; the next was to be for %s",
                            KW_ATTEMPT_ASKS_MAX, attempt->asking);
    kw_status status = url->tls && !attempt->tls ? make_tls(errand, &attempt->tls, err) : KW_OK;
    if (status != KW_OK) return status;
    if (!url->tls && !request.direct && !kw_url_is_loopback(url))
        log_once(attempt, kw_errand_printf(errand,
                                           "%s is plain http, so anyone on the way can read the secrets "
                                           "that go to it and come from it; use https",
                                           attempt->asking));

    attempt->known = attempt->replayed; /* What an earlier run asked from here on no longer applies. */
    attempt->answers[attempt->known] = (kw_answer){
        .method = kw_arena_text(&attempt->memory, kw_bytes_of(request.method)),
        .url = kw_arena_text(&attempt->memory, kw_bytes_of(request.url)),
    };
    if (attempt->memory.status != KW_OK) return kw_error_nomem(err, "an HTTP request");
    if (!request.connect_ms) request.connect_ms = kw_net_option(errand->net, KW_OPT_LOGIN_CONNECT_MS);
    if (!request.read_ms) request.read_ms = kw_net_option(errand->net, KW_OPT_LOGIN_READ_MS);
    kw_log(errand->net->logger, KW_LOG_DEBUG, "%s %s", request.method, attempt->asking);
    kw_loop_refresh(&errand->net->loop); /* Reading stores and signing took time. */
    status = kw_http_start(errand->net, attempt->tls, &request, on_reply, attempt, &attempt->http, err);
    if (status != KW_OK) return status;
    attempt->sent++;
    return KW_AGAIN;
}

kw_status kw_errand_ask(kw_errand *errand, const kw_http_request *request, kw_http_reply *reply,
                        kw_error *err) {
    kw_attempt *attempt = attempt_of(errand);
    *reply = (kw_http_reply){.body = kw_bytes_of("")};
    if (errand->arena.status != KW_OK || attempt->memory.status != KW_OK)
        return kw_error_nomem(err, "an HTTP request");
    if (attempt->http) return KW_AGAIN;

    const kw_answer *answer = &attempt->answers[attempt->replayed];
    if (attempt->replayed < attempt->known && strcmp(answer->method, request->method) == 0 &&
        strcmp(answer->url, request->url) == 0) {
        attempt->replayed++;
        if (answer->failure) return kw_error_copy(err, answer->failure);
        *reply = answer->reply;
        return KW_OK;
    }
    kw_url url;
    kw_status status = kw_http_check(request, &url, err);
    if (status != KW_OK) return status;
    if (!errand->rehearsal) return send_request(attempt, *request, &url, err);
    if (url.tls) status = rehearse_tls(errand, err);
    return status == KW_OK ? KW_AGAIN : status;
}

kw_status kw_errand_fetch(kw_errand *errand, const kw_http_request *request, kw_bytes *body, kw_error *err) {
    kw_http_reply reply;
    kw_status status = kw_errand_ask(errand, request, &reply, err);
    *body = reply.body;
    if (status != KW_OK || reply.status == 200 || reply.status == 201) return status;
    return kw_errand_refusal(errand, request, &reply, err);
}

kw_status kw_attempt_run(kw_attempt *attempt, const kw_issuer *issuer, kw_credential *out, kw_error *err) {
    kw_errand *errand = &attempt->errand;
    const kw_system *system = errand->net->loop.system;
    if (attempt->sent == 0) errand->wall_ms = system->wall_ms(system->context);
    kw_arena_deinit(&errand->arena);
    attempt->replayed = attempt->warning_count = 0;
    *out = (kw_credential){0};

    kw_status status = issuer->issue(errand, out, err);
    if (errand->arena.status != KW_OK || attempt->memory.status != KW_OK)
        status = kw_error_nomem(err, "a credential");
    if (status == KW_AGAIN) return status;
    hang_up(attempt);
    for (size_t i = 0; status != KW_ERR_NOMEM && i < attempt->warning_count; i++)
        log_once(attempt, attempt->warnings[i]);
    return status;
}
