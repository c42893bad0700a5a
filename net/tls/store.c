#include "net/tls/store.h"

#include "base/error.h"
#include "base/text.h"

#include <openssl/err.h>

#define DER_SEQUENCE 0x30

kw_status kw_store_add_certificate(kw_store *store, X509 *certificate, bool first, kw_error *err) {
    if (!certificate)
        return kw_error_set(err, KW_ERR_CONFIG, "a certificate in it is damaged; export it again");
    if (!store->certificates) store->certificates = sk_X509_new_null();
    if (store->certificates && sk_X509_insert(store->certificates, certificate, first ? 0 : -1) > 0)
        return KW_OK;
    X509_free(certificate);
    return kw_error_nomem(err, "a certificate");
}

kw_status kw_store_add_key(kw_store *store, EVP_PKEY *key, kw_error *err) {
    if (store->key_count < KW_STORE_KEYS_MAX) {
        store->keys[store->key_count++] = key;
        return KW_OK;
    }
    EVP_PKEY_free(key);
    return kw_error_set(err, KW_ERR_CONFIG, "it holds more than %d keys; export the one to use",
                        KW_STORE_KEYS_MAX);
}

static X509_CRL *list_from_der(kw_bytes der) { return d2i_X509_CRL(NULL, &der.data, (long)der.size); }

static kw_status add_list(kw_store *store, X509_CRL *list, kw_error *err) {
    if (!list) return kw_error_set(err, KW_ERR_CONFIG, "a revocation list in it is damaged; fetch it again");
    if (!store->revocations) store->revocations = sk_X509_CRL_new_null();
    if (store->revocations && sk_X509_CRL_push(store->revocations, list) > 0) return KW_OK;
    X509_CRL_free(list);
    return kw_error_nomem(err, "a revocation list");
}

static kw_status add_block(kw_store *store, const kw_pem *block, kw_buffer *der, kw_error *err) {
    kw_bytes bytes = kw_buffer_bytes(der);
    /* What follows a TRUSTED CERTIFICATE may forbid its use. */
    if (kw_pem_is(block, "CERTIFICATE"))
        return kw_store_add_certificate(store, d2i_X509_AUX(NULL, &bytes.data, (long)bytes.size), false, err);
    if (kw_pem_is(block, "X509 CRL")) return add_list(store, list_from_der(bytes), err);
    if (store->for_trust || !kw_pem_is(block, "PRIVATE KEY")) return KW_OK;
    EVP_PKEY *key;
    kw_status status = kw_key_from_pem(block, der, store->key_password, &key, err);
    return status == KW_OK ? kw_store_add_key(store, key, err) : status;
}

static kw_status parse_pem(kw_store *store, kw_bytes text, kw_error *err) {
    kw_buffer der = kw_buffer_make(store->secrets, 2 * KW_STORE_SIZE_MAX);
    kw_status status = KW_OK;
    while (status == KW_OK) {
        kw_pem block;
        status = kw_pem_next(&text, &block, &der, err);
        if (status == KW_OK) status = add_block(store, &block, &der, err);
    }
    kw_buffer_deinit(&der);
    return status == KW_END ? KW_OK : status;
}

/* KW_END if it is nothing that we know. */
static kw_status parse_der(kw_store *store, kw_bytes der, kw_error *err) {
    kw_status status = kw_pkcs12_parse(store, der, err);
    if (status != KW_END) return status;
    X509 *certificate = kw_certificate_from_der(der);
    if (certificate) return kw_store_add_certificate(store, certificate, false, err);
    X509_CRL *list = list_from_der(der);
    if (list) return add_list(store, list, err);
    if (store->for_trust) return KW_END;

    const uint8_t *at = der.data;
    X509_SIG *sealed = d2i_X509_SIG(NULL, &at, (long)der.size);
    bool encrypted = sealed != NULL;
    X509_SIG_free(sealed);
    EVP_PKEY *key;
    status = kw_key_from_der(der, store->key_password, &key, err);
    return status == KW_OK ? kw_store_add_key(store, key, err) : encrypted ? status : KW_END;
}

static bool starts_with(kw_bytes bytes, const char *magic) { return kw_text_take(&bytes, magic); }

static kw_status parse(kw_store *store, kw_bytes bytes, kw_error *err) {
    if (bytes.size == 0) return kw_error_set(err, KW_ERR_CONFIG, "it is empty");
    if (starts_with(bytes, "\xfe\xed\xfe\xed")) return kw_jks_parse(store, bytes, err);
    if (starts_with(bytes, "\xce\xce\xce\xce"))
        return kw_error_set(
            err, KW_ERR_CONFIG,
            "it is a JCEKS store, which only Java reads; convert it with `keytool -importkeystore "
            "-srcstoretype JCEKS -deststoretype PKCS12`");
    if (starts_with(bytes, "\xff\xfe") || starts_with(bytes, "\xfe\xff"))
        return kw_error_set(err, KW_ERR_CONFIG, "it is UTF-16 text; save it as ASCII or UTF-8");
    if (kw_pem_present(bytes)) return parse_pem(store, bytes, err);
    kw_status status = bytes.data[0] == DER_SEQUENCE ? parse_der(store, bytes, err) : KW_END;
    if (status != KW_END) return status;
    return kw_error_set(
        err, KW_ERR_CONFIG,
        "it is not JKS, PKCS#12, DER or PEM (which starts with -----BEGIN), or it is cut off; "
        "if it is a store in base64, decode it");
}

kw_status kw_store_parse(kw_store *store, kw_bytes bytes, kw_error *err) {
    kw_status status = parse(store, bytes, err);
    ERR_clear_error();
    return status;
}

void kw_store_deinit(kw_store *store) {
    sk_X509_pop_free(store->certificates, X509_free);
    sk_X509_CRL_pop_free(store->revocations, X509_CRL_free);
    while (store->key_count) EVP_PKEY_free(store->keys[--store->key_count]);
    store->certificates = NULL;
    store->revocations = NULL;
}
