/* AWS Signature Version 4, in the form that puts the signature in the query of a GET. Pure functions. */
#ifndef KW_NET_CLOUD_SIGV4_H
#define KW_NET_CLOUD_SIGV4_H

#include "base/buffer.h"

#define KW_SIGV4_ALGORITHM "AWS4-HMAC-SHA256"
#define KW_SIGV4_LIFE_SECONDS 900 /* What MSK's own clients ask for. */
#define KW_SIGV4_QUERY_MAX (64 * KW_KIB)

typedef struct kw_sigv4 {
    const char *key_id, *secret_key, *session_token; /* The last may be NULL. */
    const char *region, *service;
    const char *host, *path; /* As the Host header and the request line have them. */
    const char *parameters;  /* Encoded, and sorted by name. Each name sorts before "X-Amz-". */
    int64_t wall_ms;
    int life_seconds;
} kw_sigv4;

typedef struct kw_sigv4_signed {
    char time[17];   /* yyyyMMddTHHmmssZ */
    char scope[128]; /* yyyyMMdd/REGION/SERVICE/aws4_request */
    char signature[65];
} kw_sigv4_signed;

/* Also fills the empty `query` with the whole query, signature included. Its allocator should wipe. */
KW_MUST_USE kw_status kw_sigv4_sign(const kw_sigv4 *request, kw_buffer *query, kw_sigv4_signed *out,
                                    kw_error *err);

#endif
