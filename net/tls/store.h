/* Key stores and trust stores, told apart by their content. Pure functions on bytes. */
#ifndef KW_NET_TLS_STORE_H
#define KW_NET_TLS_STORE_H

#include "net/tls/key.h"

#define KW_STORE_KEYS_MAX 32

typedef struct kw_store {
    /* Set by the caller, who zeroes the rest. */
    const kw_allocator *secrets;
    kw_password password, key_password;
    bool for_trust; /* Leave keys sealed, and keep only the certificates that Java would trust. */

    STACK_OF(X509) * certificates; /* NULL until there is one, like `revocations`. */
    STACK_OF(X509_CRL) * revocations;
    EVP_PKEY *keys[KW_STORE_KEYS_MAX];
    size_t key_count;
} kw_store;

/*
 * Adds what a JKS, PKCS#12, PEM or DER file of at most KW_STORE_SIZE_MAX bytes holds. KW_ERR_CONFIG says what
 * is wrong with it, but not where it is from. kw_store_deinit() is due even after a failure.
 */
KW_MUST_USE kw_status kw_store_parse(kw_store *store, kw_bytes bytes, kw_error *err);
void kw_store_deinit(kw_store *store);

/* For the readers of each format. */

KW_MUST_USE kw_status kw_jks_parse(kw_store *store, kw_bytes bytes, kw_error *err);
/* KW_END if the bytes are not PKCS#12. */
KW_MUST_USE kw_status kw_pkcs12_parse(kw_store *store, kw_bytes bytes, kw_error *err);

/* These take over what they are given. A certificate that is NULL is one that did not parse. */
KW_MUST_USE kw_status kw_store_add_certificate(kw_store *store, X509 *certificate, bool first, kw_error *err);
KW_MUST_USE kw_status kw_store_add_key(kw_store *store, EVP_PKEY *key, kw_error *err);

static inline X509 *kw_certificate_from_der(kw_bytes der) {
    return d2i_X509(NULL, &der.data, (long)der.size);
}

#endif
