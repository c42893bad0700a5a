/* A Kafka API as a value, and whole frames made from one: all that a connection knows of messages. */
#ifndef KW_PROTO_API_H
#define KW_PROTO_API_H

#include "proto/wire.h"

typedef struct kw_api {
    const char *name;
    int16_t key;
    int16_t min_version, max_version; /* That kwire speaks. */
    int16_t flexible_version;         /* The first with compact lengths and tagged fields. */
    void (*request)(kw_wire *wire, void *request);
    void (*response)(kw_wire *wire, void *response);
    size_t request_size, response_size; /* Of the structs. */
    size_t throttle_offset;             /* Of the response's int32_t throttle_time_ms. */
} kw_api;

/*
 * Appends a request frame (size, header, body) to `out`. Record sets are not copied: they are noted in
 * `splices` (may be NULL, to copy them), and the frame's size counts them. Fails as a kw_buffer does.
 */
KW_MUST_USE kw_status kw_request_encode(const kw_api *api, int16_t version, int32_t correlation_id,
                                        kw_bytes client_id, void *request, kw_buffer *out,
                                        kw_splices *splices);

/*
 * Decodes a response frame, from its correlation id on. The struct and its arrays come from `arena`; its
 * strings and record sets are views of `frame`. KW_ERR_PROTOCOL says what is wrong and at which byte.
 */
KW_MUST_USE kw_status kw_response_decode(const kw_api *api, int16_t version, kw_bytes frame, kw_arena *arena,
                                         void **response, kw_error *err);

#endif
