#include "net/http/http.h"

#include "base/alloc.h"
#include "base/error.h"
#include "net/http/reply.h"
#include "net/http/request.h"

#include <stdio.h>

#define REQUEST_MAX (4 * KW_MIB)
#define LATE_MS 1000

typedef enum { CONNECTING, SENDING, RECEIVING } http_state;

struct kw_http {
    kw_net *net;
    kw_tls *tls;
    kw_http_done *done;
    void *context;
    int64_t connect_ms, read_ms;

    kw_stream *stream;
    kw_timer timer;
    http_state state;
    bool extended;
    kw_buffer tunnel; /* A CONNECT, until the proxy has granted it. */
    kw_buffer request;
    size_t sent;
    kw_http_parser parser;
    char host[sizeof((kw_url *)0)->host];
    char where[2 * KW_URL_SHOWN_SIZE + 64];
};

static bool tunnelling(const kw_http *http) { return http->tunnel.size > 0; }
static int64_t patience_ms(const kw_http *http) {
    return tunnelling(http) ? http->connect_ms : http->read_ms;
}

static void set_timer(kw_http *http, int64_t delay_ms) {
    kw_timer_set(&http->net->loop, &http->timer, kw_time_after(http->net->loop.now, delay_ms));
}

static void hang_up(kw_http *http) {
    set_timer(http, KW_FOREVER);
    if (http->stream) http->stream->methods->free(http->stream);
    http->stream = NULL;
}

static void finish(kw_http *http, kw_status status, kw_error *error) {
    hang_up(http);
    if (status == KW_OK && !kw_buffer_text(&http->parser.body))
        status = kw_error_nomem(error, "an HTTP reply");
    if (status == KW_OK) {
        kw_http_reply reply = {http->parser.status, kw_buffer_bytes(&http->parser.body)};
        http->done(http->context, &reply, NULL);
    } else {
        kw_error_prefix(error, "%s: ", http->where);
        http->done(http->context, NULL, error);
    }
}

static kw_status await(kw_http *http, unsigned events, kw_error *err) {
    kw_status status = http->stream->methods->want(http->stream, events, err);
    return status == KW_OK ? KW_AGAIN : status;
}

static kw_status send_request(kw_http *http, kw_error *err) {
    const kw_buffer *out = tunnelling(http) ? &http->tunnel : &http->request;
    while (http->sent < out->size) {
        kw_bytes rest = {out->data + http->sent, out->size - http->sent};
        size_t sent = 0;
        kw_status status = http->stream->methods->write(http->stream, &rest, 1, &sent, err);
        if (status != KW_OK) return status == KW_AGAIN ? await(http, KW_WRITABLE, err) : status;
        http->sent += sent;
    }
    http->state = RECEIVING;
    return await(http, KW_READABLE, err);
}

static kw_status start_tls(kw_http *http, kw_error *err) {
    http->stream = kw_tls_wrap(http->tls, http->stream, http->host, http->connect_ms);
    return http->stream ? KW_OK : kw_error_nomem(err, "a TLS connection");
}

static kw_status enter_tunnel(kw_http *http, kw_error *err) {
    int code = http->parser.status;
    if (code == 407)
        return kw_error_set(err, KW_ERR_AUTH,
                            "the proxy wants a login, or refused the one given (HTTP 407); its URL takes one "
                            "as http://USER:PASSWORD@HOST:PORT");
    if (code / 100 != 2) {
        kw_status status = kw_http_may_pass(code) ? KW_ERR_UNREACHABLE : KW_ERR_AUTH;
        return kw_error_set(err, status, "the proxy refused to connect (HTTP %d)", code);
    }
    kw_buffer_deinit(&http->tunnel);
    kw_http_parser_deinit(&http->parser);
    http->parser = kw_http_parser_make(http->net->secrets, KW_HTTP_REPLY_MAX);
    http->state = CONNECTING;
    set_timer(http, KW_FOREVER);
    kw_status status = http->stream->methods->want(http->stream, 0, err);
    if (status == KW_OK) status = start_tls(http, err);
    return status == KW_OK ? KW_AGAIN : status;
}

/* One read for each event, so that a peer that never stops cannot keep the timer from firing. */
static kw_status receive(kw_http *http, kw_error *err) {
    uint8_t bytes[4 * KW_KIB];
    size_t got = 0;
    kw_status status = http->stream->methods->read(http->stream, bytes, sizeof bytes, &got, err);
    if (status == KW_END) return kw_http_parse_end(&http->parser, err);
    if (status != KW_OK) return status;
    status = kw_http_parse(&http->parser, &(kw_bytes){bytes, got}, err);
    explicit_bzero(bytes, got);
    return status == KW_OK && tunnelling(http) ? enter_tunnel(http, err) : status;
}

/* KW_OK once the reply is whole. */
static kw_status advance(kw_http *http, kw_error *err) {
    if (http->state == CONNECTING) {
        kw_status status = http->stream->methods->established(http->stream, err);
        if (status != KW_OK) return status;
        http->state = SENDING;
        http->sent = 0;
        set_timer(http, patience_ms(http));
    }
    return http->state == SENDING ? send_request(http, err) : receive(http, err);
}

static void on_ready(void *owner, unsigned events) {
    (void)events;
    kw_error error = {KW_ERR_UNREACHABLE, 0, "the connection was closed"};
    kw_status status = advance(owner, &error);
    if (status != KW_AGAIN) finish(owner, status, &error);
}

static void on_timer(kw_timer *timer) {
    kw_http *http = KW_CONTAINER_OF(timer, kw_http, timer);
    /* Nobody turned the loop for a while, so the reply may be there unread. */
    if (!http->extended && http->net->loop.now - timer->due > LATE_MS) {
        http->extended = true;
        set_timer(http, patience_ms(http));
        return;
    }
    kw_error error;
    kw_error_format(&error, KW_ERR_UNREACHABLE, "no whole reply%s within %" PRId64 " ms",
                    tunnelling(http) ? " from the proxy" : "", patience_ms(http));
    finish(http, error.status, &error);
}

static kw_status dial(kw_http *http, const kw_http_request *request, const kw_url *url, kw_error *err) {
    char shown[KW_URL_SHOWN_SIZE];
    size_t used = strlen(kw_url_show(url, http->where));
    const char *variable = NULL, *proxy_text = request->direct ? NULL : kw_url_proxy(url, &variable);
    kw_url proxy;
    if (proxy_text) {
        const char *fault = kw_url_parse(proxy_text, &proxy);
        if (!fault && proxy.tls) fault = "a proxy is spoken to without TLS, so it must start with http://";
        if (!fault && (proxy.path.size > 1 || proxy.query.size))
            fault = "it has a path; percent-encode any / or ? in its password";
        if (fault) return kw_error_set(err, KW_ERR_CONFIG, "cannot use the URL in %s: %s", variable, fault);
        (void)snprintf(http->where + used, sizeof http->where - used, " through %s (%s)",
                       kw_url_show(&proxy, shown), variable);
        if (url->tls) kw_http_write_connect(&http->tunnel, url, &proxy);
    }
    kw_http_write_request(&http->request, request, url, proxy_text && !url->tls ? &proxy : NULL);
    if (http->request.status != KW_OK || http->tunnel.status != KW_OK)
        return kw_error_nomem(err, "an HTTP request");
    http->parser.head_only = tunnelling(http);

    const kw_url *peer = proxy_text ? &proxy : url;
    http->stream = kw_tcp_new(http->net, peer->host, peer->port, http->connect_ms, on_ready, http);
    if (!http->stream) return kw_error_nomem(err, "a connection");
    return url->tls && !proxy_text ? start_tls(http, err) : KW_OK;
}

kw_status kw_http_start(kw_net *net, kw_tls *tls, const kw_http_request *request, kw_http_done *done,
                        void *context, kw_http **out, kw_error *err) {
    *out = NULL;
    kw_url url;
    kw_status status = kw_http_check(request, &url, err);
    if (status != KW_OK) return status;
    assert(tls || !url.tls);

    kw_http *http = kw_alloc(net->allocator, sizeof *http);
    if (!http) return kw_error_nomem(err, "an HTTP request");
    *http = (kw_http){
        .net = net,
        .tls = tls,
        .done = done,
        .context = context,
        .connect_ms = request->connect_ms,
        .read_ms = request->read_ms,
        .timer = {.fire = on_timer},
        .tunnel = kw_buffer_make(net->secrets, REQUEST_MAX),
        .request = kw_buffer_make(net->secrets, REQUEST_MAX),
        .parser = kw_http_parser_make(net->secrets, KW_HTTP_REPLY_MAX),
    };
    memcpy(http->host, url.host, sizeof http->host);
    status = dial(http, request, &url, err);
    if (status == KW_OK) {
        *out = http;
    } else {
        kw_http_free(http);
    }
    return status;
}

void kw_http_free(kw_http *http) {
    if (!http) return;
    hang_up(http);
    kw_buffer_deinit(&http->tunnel);
    kw_buffer_deinit(&http->request);
    kw_http_parser_deinit(&http->parser);
    kw_free(http->net->allocator, http);
}
