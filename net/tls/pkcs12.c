/* PKCS#12 (RFC 7292), bag by bag: PKCS12_parse() takes one password, yields one key and insists on a MAC. */
#include "base/error.h"
#include "net/tls/store.h"

#include <openssl/pkcs12.h>

static kw_status refuse(kw_error *err) {
    return kw_error_set(err, KW_ERR_CONFIG, "the PKCS#12 store is damaged; copy it again, as binary");
}

static kw_status check_mac(const kw_store *store, PKCS12 *file, kw_error *err) {
    if (!PKCS12_mac_present(file)) return KW_OK;
    const ASN1_INTEGER *rounds;
    PKCS12_get0_mac(NULL, NULL, NULL, &rounds, file);
    if (!kw_rounds_bearable(rounds)) return refuse(err);
    const char *text = store->password.text ? store->password.text : "";
    if (PKCS12_verify_mac(file, text, -1) || (!*text && PKCS12_verify_mac(file, NULL, 0))) return KW_OK;
    return kw_password_refuse(store->password, "the store", err);
}

static kw_status add_key(kw_store *store, const PKCS12_SAFEBAG *bag, kw_error *err) {
    const X509_SIG *sealed = PKCS12_SAFEBAG_get0_pkcs8(bag);
    const PKCS8_PRIV_KEY_INFO *plain = PKCS12_SAFEBAG_get0_p8inf(bag);
    if (store->for_trust || (!sealed && !plain)) return KW_OK;
    EVP_PKEY *key;
    kw_status status =
        sealed ? kw_key_unseal(sealed, store->key_password, &key, err) : kw_key_from_info(plain, &key, err);
    return status == KW_OK ? kw_store_add_key(store, key, err) : status;
}

static bool has_key(const PKCS12_SAFEBAG *bag) {
    return PKCS12_SAFEBAG_get0_attr(bag, NID_localKeyID) != NULL;
}

static bool trusted_by_java(const PKCS12_SAFEBAG *bag) {
    const STACK_OF(X509_ATTRIBUTE) *attributes = PKCS12_SAFEBAG_get0_attrs(bag);
    for (int i = 0; i < X509at_get_attr_count(attributes); i++) {
        char name[40];
        if (OBJ_obj2txt(name, sizeof name, X509_ATTRIBUTE_get0_object(X509at_get_attr(attributes, i)), 1) >
                0 &&
            strcmp(name, "2.16.840.1.113894.746875.1.1") == 0)
            return true;
    }
    return has_key(bag);
}

static kw_status add_bags(kw_store *store, const STACK_OF(PKCS12_SAFEBAG) * bags, kw_error *err) {
    /* Java marks what it trusts. What `openssl pkcs12 -nokeys` wrote has no marks, and is all meant. */
    bool marked = false;
    for (int i = 0; i < sk_PKCS12_SAFEBAG_num(bags); i++)
        marked |= trusted_by_java(sk_PKCS12_SAFEBAG_value(bags, i));

    kw_status status = KW_OK;
    for (int i = 0; status == KW_OK && i < sk_PKCS12_SAFEBAG_num(bags); i++) {
        const PKCS12_SAFEBAG *bag = sk_PKCS12_SAFEBAG_value(bags, i);
        if (PKCS12_SAFEBAG_get_nid(bag) != NID_certBag) {
            status = add_key(store, bag, err);
        } else if (!store->for_trust || !marked || trusted_by_java(bag)) {
            status = kw_store_add_certificate(store, PKCS12_SAFEBAG_get1_cert(bag), has_key(bag), err);
        }
    }
    return status;
}

static kw_status add_safe(kw_store *store, PKCS7 *safe, kw_error *err) {
    void *bags = NULL;
    kw_status status = KW_OK;
    if (safe->d.ptr && PKCS7_type_is_data(safe)) {
        bags = PKCS12_unpack_p7data(safe);
    } else if (safe->d.ptr && PKCS7_type_is_encrypted(safe) && safe->d.encrypted->enc_data->enc_data) {
        const PKCS7_ENC_CONTENT *content = safe->d.encrypted->enc_data;
        status = kw_unseal(content->algorithm, content->enc_data, store->password, "the store",
                           ASN1_ITEM_rptr(PKCS12_SAFEBAGS), &bags, err);
    }
    if (status == KW_OK) status = bags ? add_bags(store, bags, err) : refuse(err);
    sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free);
    return status;
}

kw_status kw_pkcs12_parse(kw_store *store, kw_bytes bytes, kw_error *err) {
    PKCS12 *file = d2i_PKCS12(NULL, &bytes.data, (long)bytes.size);
    if (!file) return KW_END;
    STACK_OF(PKCS7) *safes = PKCS12_unpack_authsafes(file);
    kw_status status = safes ? check_mac(store, file, err) : refuse(err);
    for (int i = 0; status == KW_OK && i < sk_PKCS7_num(safes); i++)
        status = add_safe(store, sk_PKCS7_value(safes, i), err);
    sk_PKCS7_pop_free(safes, PKCS7_free);
    PKCS12_free(file);
    return status;
}
