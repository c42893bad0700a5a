/* PEM (RFC 7468) as it arrives in settings: on one line, indented, or with "\n" spelt out. */
#ifndef KW_NET_TLS_PEM_H
#define KW_NET_TLS_PEM_H

#include "base/buffer.h"

typedef struct kw_pem {
    kw_bytes label;      /* Such as "CERTIFICATE". */
    kw_bytes cipher, iv; /* From the DEK-Info header of a key encrypted the old way (RFC 1421), or null. */
} kw_pem;

bool kw_pem_present(kw_bytes text);

/*
 * Takes the next block, and any text before it, off `rest`; its bytes replace those of `der`. KW_END if there
 * is none. KW_ERR_CONFIG says how it is damaged, and quotes nothing of it.
 */
KW_MUST_USE kw_status kw_pem_next(kw_bytes *rest, kw_pem *block, kw_buffer *der, kw_error *err);

/* Whether the label ends in `kind`, as "RSA PRIVATE KEY" does in "PRIVATE KEY". */
bool kw_pem_is(const kw_pem *block, const char *kind);

#endif
