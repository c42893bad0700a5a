/*
 * SCRAM (RFC 5802 and 7677) as Kafka has it: no SASLprep, no channel binding. Between steps, `kept` holds
 * first our opening message without its header, then the signature that the broker must show.
 */
#include "base/base64.h"
#include "base/error.h"
#include "base/text.h"
#include "net/sasl/password.h"
#include "net/tls/crypto.h"

#define NONCE_BYTES 15
#define NONCE_SIZE ((size_t)NONCE_BYTES / 3 * 4)
#define SALT_TEXT_MAX 1024
#define ITERATIONS_MIN 4096
#define ITERATIONS_MAX 1000000

static kw_hash hash_of(const kw_exchange *x) {
    return x->mechanism == &kw_scram_sha_512 ? KW_SHA512 : KW_SHA256;
}

static bool is_delegation_token(const kw_login *login) {
    return kw_text_is(kw_bytes_of(kw_jaas_get(&login->jaas, "tokenauth")), "true");
}

static void append_base64(kw_buffer *out, kw_bytes data) {
    uint8_t *room = kw_buffer_reserve(out, kw_base64_size(data.size));
    if (room) out->size += (size_t)(kw_base64_encode(room, data) - room);
}

static kw_status check(kw_login *login, kw_error *err) {
    kw_status status = kw_crypto_require(login->mechanism->name, err);
    if (status == KW_OK) status = kw_password_find(login, err);
    if (is_delegation_token(login)) login->principal[0] = '\0'; /* It is the token's owner. */
    return status;
}

static kw_status open_exchange(kw_exchange *x, kw_error *err) {
    const kw_system *system = x->login->net->loop.system;
    uint8_t nonce[NONCE_BYTES];
    int result = system->random(system->context, nonce, sizeof nonce);
    if (result < 0) return kw_error_set(err, KW_ERR_SYSTEM, "no random bytes: %s", strerror(-result));

    kw_buffer_append_text(&x->kept, "n=");
    for (const char *c = x->login->username; *c; c++) {
        if (*c == '=' || *c == ',') {
            kw_buffer_printf(&x->kept, "=%02X", (unsigned)*c);
        } else {
            kw_buffer_append(&x->kept, c, 1);
        }
    }
    kw_buffer_append_text(&x->kept, ",r=");
    append_base64(&x->kept, (kw_bytes){nonce, sizeof nonce});
    if (is_delegation_token(x->login)) kw_buffer_append_text(&x->kept, ",tokenauth=true");
    kw_buffer_append_text(&x->out, "n,,");
    kw_buffer_append(&x->out, x->kept.data, x->kept.size);
    return KW_AGAIN;
}

typedef struct {
    kw_bytes nonce;
    uint8_t salt[SALT_TEXT_MAX];
    size_t salt_size;
    int64_t iterations;
} challenge;

static bool take_attribute(kw_bytes *rest, const char *name, kw_bytes *value) {
    return kw_text_split(rest, ',', value) && kw_text_take(value, name);
}

static kw_status read_challenge(const kw_exchange *x, kw_bytes text, challenge *c, kw_error *err) {
    kw_bytes salt, iterations;
    if (!take_attribute(&text, "r=", &c->nonce) || !take_attribute(&text, "s=", &salt) ||
        !take_attribute(&text, "i=", &iterations) || !kw_text_integer(iterations, &c->iterations) ||
        salt.size > sizeof c->salt || !kw_base64_decode(salt, c->salt, &c->salt_size))
        return kw_error_set(err, KW_ERR_AUTH, "the broker's challenge is not r=NONCE,s=SALT,i=ITERATIONS");
    const uint8_t *ours = (const uint8_t *)memchr(x->kept.data, ',', x->kept.size) + strlen(",r=");
    if (c->nonce.size <= NONCE_SIZE || memcmp(c->nonce.data, ours, NONCE_SIZE) != 0)
        return kw_error_set(err, KW_ERR_AUTH,
                            "the broker's nonce does not extend ours, so it may be a replay");
    if (c->iterations < ITERATIONS_MIN || c->iterations > ITERATIONS_MAX)
        return kw_error_set(err, KW_ERR_AUTH,
                            "the broker asks for %" PRId64 " iterations; kwire takes %d to %d", c->iterations,
                            ITERATIONS_MIN, ITERATIONS_MAX);
    return KW_OK;
}

typedef struct {
    uint8_t salted[KW_SHA512], client_key[KW_SHA512], proof[KW_SHA512], signature[KW_SHA512];
} keys;

static kw_status derive(const kw_exchange *x, const challenge *c, keys *k, kw_error *err) {
    kw_hash hash = hash_of(x);
    kw_bytes transcript = kw_buffer_bytes(&x->kept), salted = {k->salted, hash};
    kw_status status = kw_pbkdf2(hash, kw_bytes_of(x->login->password), (kw_bytes){c->salt, c->salt_size},
                                 (int)c->iterations, k->salted, err);
    if (status == KW_OK) status = kw_hmac(hash, salted, kw_bytes_of("Client Key"), k->client_key, err);
    if (status == KW_OK) status = kw_digest(hash, (kw_bytes){k->client_key, hash}, k->proof, err);
    if (status == KW_OK) status = kw_hmac(hash, (kw_bytes){k->proof, hash}, transcript, k->proof, err);
    if (status == KW_OK) status = kw_hmac(hash, salted, kw_bytes_of("Server Key"), k->signature, err);
    if (status == KW_OK)
        status = kw_hmac(hash, (kw_bytes){k->signature, hash}, transcript, k->signature, err);
    for (size_t i = 0; status == KW_OK && i < hash; i++) k->proof[i] ^= k->client_key[i];
    return status;
}

static kw_status prove(kw_exchange *x, kw_bytes answer, kw_error *err) {
    challenge c;
    kw_status status = read_challenge(x, answer, &c, err);
    if (status != KW_OK) return status;
    kw_buffer_append_text(&x->out, "c=biws,r=");
    kw_buffer_append(&x->out, c.nonce.data, c.nonce.size);
    kw_buffer_append_text(&x->kept, ",");
    kw_buffer_append(&x->kept, answer.data, answer.size);
    kw_buffer_append_text(&x->kept, ",");
    kw_buffer_append(&x->kept, x->out.data, x->out.size);

    keys k;
    status = derive(x, &c, &k, err);
    if (status == KW_OK) {
        kw_buffer_append_text(&x->out, ",p=");
        append_base64(&x->out, (kw_bytes){k.proof, hash_of(x)});
        x->kept.size = 0;
        append_base64(&x->kept, (kw_bytes){k.signature, hash_of(x)});
    }
    explicit_bzero(&k, sizeof k);
    return status == KW_OK ? KW_AGAIN : status;
}

static bool equal_in_constant_time(kw_bytes a, kw_bytes b) {
    volatile uint8_t difference = a.size != b.size;
    for (size_t i = 0; i < KW_MIN(a.size, b.size); i++) difference |= a.data[i] ^ b.data[i];
    return difference == 0;
}

static kw_status verify(const kw_exchange *x, kw_bytes answer, kw_error *err) {
    kw_bytes signature;
    if (kw_text_take(&answer, "e="))
        return kw_error_set(err, KW_ERR_AUTH, "the broker refused the proof: %.*s", KW_TEXT_ARG(answer));
    if (take_attribute(&answer, "v=", &signature) &&
        equal_in_constant_time(signature, kw_buffer_bytes(&x->kept)))
        return KW_OK;
    return kw_error_set(
        err, KW_ERR_AUTH,
        "the server signature is wrong or missing, so this peer does not know the password and may "
        "be posing as the broker; check the address, and use SASL_SSL");
}

static kw_status step(kw_exchange *x, kw_bytes answer, kw_error *err) {
    return x->steps == 0   ? open_exchange(x, err)
           : x->steps == 1 ? prove(x, answer, err)
                           : verify(x, answer, err);
}

/* The broker's words are the same for both, but the step tells them apart. */
static void explain(const kw_exchange *x, kw_bytes reason, kw_error *err) {
    (void)reason;
    const char *user = x->login->username;
    if (is_delegation_token(x->login)) {
        kw_error_append(err, "; the delegation token %.100s %s", user,
                        x->steps == 1 ? "is unknown or has expired" : "has another HMAC");
    } else if (x->steps > 1) {
        kw_error_append(err, "; the user \"%.100s\" exists, but the password is wrong", user);
        kw_password_hint(x->login, err);
    } else {
        kw_error_append(err, "; there is no user \"%.100s\" for this hash: check the name, or try %s", user,
                        (hash_of(x) == KW_SHA256 ? kw_scram_sha_512 : kw_scram_sha_256).name);
        while (*user && (uint8_t)*user < 0x80) user++;
        if (*user) kw_error_append(err, "; Kafka takes only ASCII names over SCRAM");
    }
}

const kw_mechanism kw_scram_sha_256 = {.name = "SCRAM-SHA-256",
                                       .uses = KW_PASSWORD_USES " tokenauth",
                                       .check = check,
                                       .step = step,
                                       .explain = explain};
const kw_mechanism kw_scram_sha_512 = {.name = "SCRAM-SHA-512",
                                       .uses = KW_PASSWORD_USES " tokenauth",
                                       .check = check,
                                       .step = step,
                                       .explain = explain};
