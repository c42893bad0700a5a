/* Reads an HTTP/1.1 reply (RFC 9112) from bytes that come in pieces of any size. It does no I/O. */
#ifndef KW_NET_HTTP_REPLY_H
#define KW_NET_HTTP_REPLY_H

#include "base/buffer.h"

/* For all heads and trailers together, and for the line before each chunk. */
#define KW_HTTP_HEAD_MAX (64 * KW_KIB)

typedef struct kw_http_parser {
    int status;
    kw_buffer body;
    bool head_only; /* The caller sets it for a reply to CONNECT or HEAD. */

    unsigned state;
    kw_buffer line;
    size_t head_size;
    int64_t left; /* Of the body or the chunk; -1 if the head gives no length. */
    bool chunked;
} kw_http_parser;

kw_http_parser kw_http_parser_make(const kw_allocator *allocator, size_t body_max);
void kw_http_parser_deinit(kw_http_parser *parser);

/*
 * Takes bytes off `input`. KW_OK: the reply is whole, and `input` is what follows it. KW_AGAIN: it took them
 * all. After KW_ERR_PROTOCOL, KW_ERR_TOO_LARGE or KW_ERR_NOMEM, feed it no more. No error quotes the input.
 */
KW_MUST_USE kw_status kw_http_parse(kw_http_parser *parser, kw_bytes *input, kw_error *err);

/* The peer has closed: KW_OK if that ends the reply, and KW_ERR_UNREACHABLE if it cuts it short. */
KW_MUST_USE kw_status kw_http_parse_end(const kw_http_parser *parser, kw_error *err);

#endif
