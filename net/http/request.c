#include "net/http/request.h"

#include "base/base64.h"
#include "base/error.h"

static bool is_token(const char *text) {
    for (const char *at = text; *at; at++)
        if ((uint8_t)*at <= ' ' || (uint8_t)*at >= 0x7f || strchr("\"(),/:;<=>?@[\\]{}", *at)) return false;
    return *text != '\0';
}

static bool is_one_line(const char *text) {
    for (; *text; text++)
        if (((uint8_t)*text < ' ' && *text != '\t') || *text == 0x7f) return false;
    return true;
}

kw_status kw_http_check(const kw_http_request *request, kw_url *url, kw_error *err) {
    const char *fault = kw_url_parse(request->url, url);
    if (!fault && url->user.data)
        fault = "it holds a user or a password, which belong in options of their own";
    if (fault) return kw_error_set(err, KW_ERR_CONFIG, "cannot use the URL: %s", fault);

    char shown[KW_URL_SHOWN_SIZE];
    kw_url_show(url, shown);
    if (!is_token(request->method)) return kw_error_set(err, KW_ERR_CONFIG, "%s: bad HTTP method", shown);
    for (size_t i = 0; i < KW_COUNT_OF(request->headers); i++) {
        const kw_http_header *header = &request->headers[i];
        if (!header->name || !header->value) continue;
        if (!is_token(header->name)) return kw_error_set(err, KW_ERR_CONFIG, "%s: bad header name", shown);
        if (!is_one_line(header->value))
            return kw_error_set(err, KW_ERR_CONFIG,
                                "%s: the value for the %s header holds a line break or a control character",
                                shown, header->name);
    }
    return KW_OK;
}

static void append(kw_buffer *out, kw_bytes bytes) { kw_buffer_append(out, bytes.data, bytes.size); }

static void write_proxy_login(kw_buffer *out, const kw_url *proxy) {
    if (proxy->user.size == 0) return;
    kw_buffer_append_text(out, "Proxy-Authorization: Basic ");
    /* The decoded pair lies beyond the room for its encoding. */
    size_t encoded_max = kw_base64_size(proxy->user.size + 1);
    uint8_t *room = kw_buffer_reserve(out, encoded_max + proxy->user.size + 1);
    if (!room) return;
    uint8_t *pair = room + encoded_max;
    size_t size = kw_url_decode(proxy->user, pair);
    if (!memchr(proxy->user.data, ':', proxy->user.size)) pair[size++] = ':';
    out->size += (size_t)(kw_base64_encode(room, (kw_bytes){pair, size}) - room);
    kw_buffer_append_text(out, "\r\n");
}

void kw_http_write_request(kw_buffer *out, const kw_http_request *request, const kw_url *url,
                           const kw_url *proxy) {
    kw_buffer_printf(out, "%s %s", request->method, proxy ? "http://" : "");
    if (proxy) append(out, url->authority);
    append(out, url->path.size ? url->path : kw_bytes_of("/"));
    append(out, url->query);
    kw_buffer_append_text(out, " HTTP/1.1\r\nHost: ");
    append(out, url->authority);
    kw_buffer_printf(out, "\r\nUser-Agent: kwire/%s\r\nConnection: close\r\n", kw_version());
    if (proxy) write_proxy_login(out, proxy);
    for (size_t i = 0; i < KW_COUNT_OF(request->headers); i++) {
        const kw_http_header *header = &request->headers[i];
        if (header->name && header->value) kw_buffer_printf(out, "%s: %s\r\n", header->name, header->value);
    }
    if (request->body.size || strcmp(request->method, "GET") != 0)
        kw_buffer_printf(out, "Content-Length: %zu\r\n", request->body.size);
    kw_buffer_append_text(out, "\r\n");
    append(out, request->body);
}

void kw_http_write_connect(kw_buffer *out, const kw_url *url, const kw_url *proxy) {
    const char *open = strchr(url->host, ':') ? "[" : "", *close = *open ? "]" : "";
    kw_buffer_printf(out, "CONNECT %s%s%s:%d HTTP/1.1\r\n", open, url->host, close, url->port);
    kw_buffer_printf(out, "Host: %s%s%s:%d\r\n", open, url->host, close, url->port);
    write_proxy_login(out, proxy);
    kw_buffer_append_text(out, "\r\n");
}
