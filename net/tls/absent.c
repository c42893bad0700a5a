/* This folder's interface in a build without OpenSSL. */
#include "base/error.h"
#include "net/tls/crypto.h"
#include "net/tls/tls.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

kw_status kw_crypto_require(const char *what, kw_error *err) {
    return kw_error_set(err, KW_ERR_UNSUPPORTED,
                        "%s needs OpenSSL, which this build lacks; configure it --with-openssl", what);
}

kw_status kw_digest(kw_hash hash, kw_bytes data, uint8_t *out, kw_error *err) {
    return kw_crypto_require("hashing", err);
}

kw_status kw_hmac(kw_hash hash, kw_bytes key, kw_bytes data, uint8_t *out, kw_error *err) {
    return kw_crypto_require("signing", err);
}

kw_status kw_pbkdf2(kw_hash hash, kw_bytes password, kw_bytes salt, int iterations, uint8_t *out,
                    kw_error *err) {
    return kw_crypto_require("hashing a password", err);
}

kw_status kw_sign(kw_signature kind, kw_bytes key, const char *password, kw_bytes data, kw_buffer *out,
                  kw_error *err) {
    return kw_crypto_require("signing", err);
}

kw_status kw_tls_new(kw_net *net, const kw_tls_settings *settings, kw_tls **out, kw_error *err) {
    *out = NULL;
    return kw_crypto_require("TLS", err);
}

/* No kw_tls can exist, so the rest is only here to be linked. */

void kw_tls_free(kw_tls *tls) {}

kw_stream *kw_tls_wrap(kw_tls *tls, kw_stream *inner, const char *host, int64_t step_ms) {
    inner->methods->free(inner);
    return NULL;
}

void kw_tls_describe(const kw_stream *stream, char *out, size_t size) {
    if (size) *out = '\0';
}

const char *kw_tls_subject(const kw_tls *tls) { return NULL; }

/* NOLINTEND(misc-unused-parameters) */
