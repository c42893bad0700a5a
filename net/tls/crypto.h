/* The hashes and signatures that logins need. In a build without OpenSSL each is KW_ERR_UNSUPPORTED. */
#ifndef KW_NET_TLS_CRYPTO_H
#define KW_NET_TLS_CRYPTO_H

#include "base/buffer.h"

/* The value is the size of a digest. */
typedef enum { KW_SHA256 = 32, KW_SHA512 = 64 } kw_hash;

/* KW_OK, or an error that says that `what` needs OpenSSL and names the configure switch. */
KW_MUST_USE kw_status kw_crypto_require(const char *what, kw_error *err);

/* Each writes one digest to `out`, which may overlap the input. */
KW_MUST_USE kw_status kw_digest(kw_hash hash, kw_bytes data, uint8_t *out, kw_error *err);
KW_MUST_USE kw_status kw_hmac(kw_hash hash, kw_bytes key, kw_bytes data, uint8_t *out, kw_error *err);
KW_MUST_USE kw_status kw_pbkdf2(kw_hash hash, kw_bytes password, kw_bytes salt, int iterations, uint8_t *out,
                                kw_error *err);

typedef enum { KW_RS256, KW_ES256 } kw_signature;

/*
 * Appends the signature of `data`, in the form that RFC 7518 gives it, to `out`. `key` is a private key as
 * PEM or DER, and `password` may be NULL. KW_ERR_CONFIG says what is wrong with them, but not where they are
 * from.
 */
KW_MUST_USE kw_status kw_sign(kw_signature kind, kw_bytes key, const char *password, kw_bytes data,
                              kw_buffer *out, kw_error *err);

#endif
