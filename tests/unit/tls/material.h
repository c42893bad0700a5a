/* Keys and certificates, made afresh for each test. */
#ifndef KW_TESTS_TLS_MATERIAL_H
#define KW_TESTS_TLS_MATERIAL_H

#include "base/buffer.h"

#include <criterion/criterion.h>
#include <openssl/err.h>
#include <openssl/pem.h>

typedef struct {
    EVP_PKEY *key;
    X509 *certificate; /* Self-signed, for CN=broker. */
    char key_pem[512], certificate_pem[1024];
} material;

/* Moves what was written to `bio` into `out`, terminated, and returns its size. */
static inline size_t drain(BIO *bio, char *out, size_t size) {
    int got = BIO_read(bio, out, (int)size - 1);
    cr_assert(got > 0 && BIO_pending(bio) == 0);
    out[got] = '\0';
    return (size_t)got;
}

static inline material material_make(void) {
    material m = {.key = EVP_EC_gen("P-256"), .certificate = X509_new()};
    X509_NAME *name = X509_get_subject_name(m.certificate);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)"broker", -1, -1, 0);
    X509_set_issuer_name(m.certificate, name);
    X509_gmtime_adj(X509_getm_notBefore(m.certificate), -3600);
    X509_gmtime_adj(X509_getm_notAfter(m.certificate), 3600);
    X509_set_pubkey(m.certificate, m.key);
    cr_assert(X509_sign(m.certificate, m.key, EVP_sha256()));
    BIO *bio = BIO_new(BIO_s_mem());
    PEM_write_bio_PrivateKey(bio, m.key, NULL, NULL, 0, NULL, NULL);
    drain(bio, m.key_pem, sizeof m.key_pem);
    PEM_write_bio_X509(bio, m.certificate);
    drain(bio, m.certificate_pem, sizeof m.certificate_pem);
    BIO_free(bio);
    return m;
}

static inline void material_free(material *m) {
    EVP_PKEY_free(m->key);
    X509_free(m->certificate);
}

#endif
