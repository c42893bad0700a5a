#include "base/alloc.h"
#include "net/tls/store.h"
#include "proto/wire.h"
#include "tests/unit/tls/material.h"

#include <openssl/pkcs12.h>

typedef struct {
    kw_status status;
    int certificates, keys;
    kw_error error;
} outcome;

/* From a copy of the exact size, so that the sanitizer sees a read past the end. */
static outcome parse(const void *bytes, size_t size, const char *password) {
    uint8_t *copy = kw_alloc(NULL, KW_MAX(size, 1));
    cr_assert_not_null(copy);
    memcpy(copy, bytes, size);
    kw_store store = {.password = {password, "A"}, .key_password = {password, "B"}};
    outcome o = {0};
    o.status = kw_store_parse(&store, (kw_bytes){copy, size}, &o.error);
    o.certificates = KW_MAX(sk_X509_num(store.certificates), 0);
    o.keys = (int)store.key_count;
    kw_store_deinit(&store);
    kw_free(NULL, copy);
    cr_assert(o.status == KW_OK || o.status == KW_ERR_CONFIG, "%s", o.error.message);
    cr_assert_eq(ERR_peek_error(), 0);
    return o;
}

static void expect_pair(outcome o, const char *name) {
    cr_expect(o.status == KW_OK && o.certificates == 1 && o.keys == 1, "%s: %s", name, o.error.message);
}

static void expect_cuts_refused(const void *bytes, size_t size, size_t step) {
    for (size_t cut = 0; cut < size; cut += step)
        cr_assert_eq(parse(bytes, cut, "p").status, KW_ERR_CONFIG, "at %zu", cut);
}

/* The percentage of changes that are refused. OpenSSL is slow to decode a key, hence the step. */
static size_t flips_refused(uint8_t *bytes, size_t size, size_t step, const char *password) {
    size_t refused = 0, tried = 0;
    for (size_t at = 0; at < size; at += step, tried++) {
        bytes[at] ^= 0x81;
        refused += parse(bytes, size, password).status != KW_OK;
        bytes[at] ^= 0x81;
    }
    return tried ? 100 * refused / tried : 0;
}

Test(store, pem_is_read_however_its_lines_end) {
    static const char *const ends[] = {"\n", "\r\n", "\r", " ", "", "\\n", "\\r\\n", " \\\n\t  ", "\xc2\xa0"};
    material m = material_make();
    BIO *bio = BIO_new(BIO_s_mem());
    PEM_write_bio_PrivateKey_traditional(bio, m.key, EVP_aes_128_cbc(), NULL, 0, NULL, "p");
    BIO_puts(bio, "Bag Attributes\n");
    BIO_puts(bio, m.certificate_pem);
    char pem[2048];
    size_t size = drain(bio, pem, sizeof pem);
    for (size_t i = 0; i < KW_COUNT_OF(ends); i++) {
        kw_buffer text = kw_buffer_make(NULL, KW_MIB);
        for (const char *at = pem; *at; at++)
            kw_buffer_append_text(&text, *at == '\n' ? ends[i] : (char[]){*at, 0});
        expect_pair(parse(text.data, text.size, "p"), ends[i]);
        kw_buffer_deinit(&text);
    }
    cr_expect_str_eq(parse(pem, size, "q").error.message, "wrong password for the key; check B");
    cr_expect_str_eq(parse(pem, size, NULL).error.message, "the key needs a password; set B");
    expect_cuts_refused(pem, (size_t)(strstr(pem, "-----END ") - pem), 1);
    cr_expect_gt(flips_refused((uint8_t *)pem, size, 23, "p"), 75);
    BIO_free(bio);
    material_free(&m);
}

Test(store, pkcs12_is_read_with_or_without_a_mac_and_refused_when_damaged) {
    material m = material_make();
    for (int mac_rounds = -1; mac_rounds <= 1; mac_rounds += 2) {
        PKCS12 *file = PKCS12_create("p", "me", m.key, m.certificate, NULL, 0, 0, 1, mac_rounds, 0);
        uint8_t *der = NULL;
        size_t size = (size_t)i2d_PKCS12(file, &der);
        expect_pair(parse(der, size, "p"), "whole");
        cr_expect_str_eq(parse(der, size, "q").error.message, "wrong password for the store; check A");
        expect_cuts_refused(der, size, 23);
        cr_expect_gt(flips_refused(der, size, 13, "p"), 75);
        OPENSSL_free(der);
        PKCS12_free(file);
    }
    material_free(&m);
}

static void sha1_after_password(kw_bytes first, kw_bytes second, uint8_t *out) {
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    cr_assert(EVP_DigestInit(context, EVP_sha1()) && EVP_DigestUpdate(context, "\0p", 2) &&
              EVP_DigestUpdate(context, first.data, first.size) &&
              EVP_DigestUpdate(context, second.data, second.size) && EVP_DigestFinal(context, out, NULL));
    EVP_MD_CTX_free(context);
}

static void write_sealed_key(kw_wire *out, const material *m) {
    uint8_t sealed[512] = {0}, pad[20] = {0}, *end = sealed + 20, der[512];
    size_t size = (size_t)i2d_PrivateKey(m->key, &end);
    sha1_after_password((kw_bytes){sealed + 20, size}, (kw_bytes){0}, end);
    for (size_t i = 0; i < size; i++) {
        if (i % 20 == 0) sha1_after_password((kw_bytes){pad, 20}, (kw_bytes){0}, pad);
        sealed[20 + i] ^= pad[i % 20];
    }
    X509_SIG *info = X509_SIG_new();
    X509_ALGOR *algorithm;
    ASN1_OCTET_STRING *octets;
    X509_SIG_getm(info, &algorithm, &octets);
    X509_ALGOR_set0(algorithm, OBJ_txt2obj("1.3.6.1.4.1.42.2.17.1.1", 1), V_ASN1_NULL, NULL);
    ASN1_OCTET_STRING_set(octets, sealed, (int)size + 40);
    end = der;
    kw_wire_bytes(out, &(kw_bytes){der, (size_t)i2d_X509_SIG(info, &end)});
    X509_SIG_free(info);
}

static kw_buffer make_jks(const material *m, int32_t version) {
    kw_buffer file = kw_buffer_make(NULL, KW_MIB);
    kw_wire out = kw_wire_writer(&file, NULL);
    int32_t one = 1;
    kw_buffer_append_text(&file, "\xfe\xed\xfe\xed");
    kw_wire_i32(&out, &version);
    kw_wire_i32(&out, &one); /* Entries, */
    kw_wire_i32(&out, &one); /* and the tag of a key. */
    kw_wire_string(&out, &(kw_bytes){(const uint8_t *)"me", 2});
    kw_wire_i64(&out, &(int64_t){0});
    write_sealed_key(&out, m);
    kw_wire_i32(&out, &one);
    if (version == 2) kw_wire_string(&out, &(kw_bytes){(const uint8_t *)"X.509", 5});
    uint8_t der[512], *end = der, trailer[20];
    kw_wire_bytes(&out, &(kw_bytes){der, (size_t)i2d_X509(m->certificate, &end)});
    sha1_after_password(kw_bytes_of("Mighty Aphrodite"), kw_buffer_bytes(&file), trailer);
    kw_buffer_append(&file, trailer, sizeof trailer);
    return file;
}

Test(store, jks_is_refused_when_cut_or_changed_anywhere) {
    material m = material_make();
    for (int32_t version = 1; version <= 2; version++) {
        kw_buffer file = make_jks(&m, version);
        expect_pair(parse(file.data, file.size, "p"), "whole");
        expect_cuts_refused(file.data, file.size, 1);
        cr_expect_eq(flips_refused(file.data, file.size, 1, "p"), 100);
        /* With no password the trailer goes unchecked, so the damage reaches the entries. */
        cr_expect_eq(flips_refused(file.data, file.size, 1, NULL), 100);
        kw_buffer_deinit(&file);
    }
    material_free(&m);
}

Test(store, a_key_that_would_take_an_hour_to_open_is_refused, .timeout = 60) {
    X509_ALGOR *schemes[] = {PKCS5_pbe2_set(EVP_aes_128_cbc(), INT32_MAX, NULL, 0),
                             PKCS5_pbe_set(NID_pbe_WithSHA1And3_Key_TripleDES_CBC, INT32_MAX, NULL, 0),
                             PKCS5_pbe2_set_scrypt(EVP_aes_128_cbc(), NULL, 0, NULL, 16384, 8, 8192)};
    for (size_t i = 0; i < KW_COUNT_OF(schemes); i++) {
        X509_SIG *sealed = X509_SIG_new();
        X509_ALGOR *algorithm;
        ASN1_OCTET_STRING *octets;
        X509_SIG_getm(sealed, &algorithm, &octets);
        cr_assert(X509_ALGOR_copy(algorithm, schemes[i]) &&
                  ASN1_OCTET_STRING_set(octets, (uint8_t[32]){0}, 32));
        uint8_t der[256], *end = der;
        outcome o = parse(der, (size_t)i2d_X509_SIG(sealed, &end), "p");
        cr_expect(strstr(o.error.message, "more than 5000000 rounds"), "%zu: %s", i, o.error.message);
        X509_SIG_free(sealed);
        X509_ALGOR_free(schemes[i]);
    }
}
