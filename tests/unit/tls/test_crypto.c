#include "net/tls/crypto.h"
#include "tests/unit/tls/material.h"

#include <openssl/ec.h>

static void expect_start(const uint8_t *digest, const char *hex) {
    char text[17];
    for (size_t i = 0; i < 8; i++) (void)snprintf(text + 2 * i, 3, "%02x", digest[i]);
    cr_expect_str_eq(text, hex);
}

/* From FIPS 180-4, RFC 4231 and RFC 7914. */
Test(crypto, digests_match_the_published_vectors) {
    uint8_t out[KW_SHA512] = "abc";
    cr_assert_eq(kw_digest(KW_SHA256, (kw_bytes){out, 3}, out, NULL), KW_OK);
    expect_start(out, "ba7816bf8f01cfea");
    cr_assert_eq(
        kw_hmac(KW_SHA512, kw_bytes_of("Jefe"), kw_bytes_of("what do ya want for nothing?"), out, NULL),
        KW_OK);
    expect_start(out, "164b7a7bfcf819e2");
    cr_assert_eq(kw_hmac(KW_SHA256, (kw_bytes){0}, (kw_bytes){0}, out, NULL), KW_OK);
    expect_start(out, "b613679a0814d9ec");
    cr_assert_eq(kw_pbkdf2(KW_SHA256, kw_bytes_of("passwd"), kw_bytes_of("salt"), 1, out, NULL), KW_OK);
    expect_start(out, "55ac046e56e3089f");
}

Test(crypto, es256_is_r_and_s_side_by_side_and_needs_its_kind_of_key) {
    material m = material_make();
    kw_buffer out = kw_buffer_make(NULL, KW_KIB);
    kw_bytes data = kw_bytes_of("claims");
    cr_assert_eq(kw_sign(KW_ES256, kw_bytes_of(m.key_pem), NULL, data, &out, NULL), KW_OK);
    cr_assert_eq(out.size, 64);

    ECDSA_SIG *pair = ECDSA_SIG_new();
    ECDSA_SIG_set0(pair, BN_bin2bn(out.data, 32, NULL), BN_bin2bn(out.data + 32, 32, NULL));
    uint8_t der[80], *end = der;
    size_t size = (size_t)i2d_ECDSA_SIG(pair, &end);
    EVP_MD_CTX *check = EVP_MD_CTX_new();
    cr_assert(EVP_DigestVerifyInit(check, NULL, EVP_sha256(), NULL, m.key));
    cr_expect_eq(EVP_DigestVerify(check, der, size, data.data, data.size), 1);

    kw_error error;
    cr_expect_eq(kw_sign(KW_RS256, kw_bytes_of(m.key_pem), NULL, data, &out, &error), KW_ERR_CONFIG);
    cr_expect_str_eq(error.message, "RS256 needs an RSA key, but this is a 256-bit EC key");
    cr_expect_eq(kw_sign(KW_ES256, kw_bytes_of(m.certificate_pem), NULL, data, &out, NULL), KW_ERR_CONFIG);
    cr_expect_eq(ERR_peek_error(), 0);
    EVP_MD_CTX_free(check);
    ECDSA_SIG_free(pair);
    kw_buffer_deinit(&out);
    material_free(&m);
}
