/* The stream against an OpenSSL server in memory, over an inner stream that moves as little as a test says.
 */
#include "base/error.h"
#include "net/tls/tls.h"
#include "tests/unit/tls/material.h"

#include <openssl/ssl.h>

#define PAYLOAD_SIZE ((size_t)200000)

typedef struct {
    kw_stream inner;
    size_t piece;  /* The most that one call moves. */
    bool stutters; /* Every other write is KW_AGAIN. */
    bool reset;    /* Writes fail, and reads do once nothing is left. */
    unsigned writes, reads, told;
    material material;
    SSL_CTX *context;
    SSL *server;
    kw_config *config;
    kw_net net;
    kw_tls *tls;
    kw_stream *stream;
    bool dialing, free_when_told;
} wire;

static wire *wire_of(kw_stream *stream) { return KW_CONTAINER_OF(stream, wire, inner); }

static kw_status wire_established(kw_stream *stream, kw_error *err) {
    (void)err;
    return wire_of(stream)->dialing ? KW_AGAIN : KW_OK;
}

static kw_status wire_read(kw_stream *stream, void *out, size_t size, size_t *got, kw_error *err) {
    wire *w = wire_of(stream);
    w->reads++;
    if (BIO_read_ex(SSL_get_wbio(w->server), out, KW_MIN(size, w->piece), got)) return KW_OK;
    return w->reset ? kw_error_set(err, KW_ERR_UNREACHABLE, "reset") : KW_AGAIN;
}

static kw_status wire_write(kw_stream *stream, const kw_bytes *parts, size_t count, size_t *sent,
                            kw_error *err) {
    wire *w = wire_of(stream);
    cr_assert_gt(count, 0);
    if (w->reset) return kw_error_set(err, KW_ERR_UNREACHABLE, "reset");
    if (w->writes++ % 2 && w->stutters) return KW_AGAIN;
    cr_assert(BIO_write_ex(SSL_get_rbio(w->server), parts->data, KW_MIN(parts->size, w->piece), sent));
    return KW_OK;
}

static kw_status wire_want(kw_stream *stream, unsigned events, kw_error *err) {
    (void)stream, (void)events, (void)err;
    return KW_OK;
}

static void wire_free(kw_stream *stream) { wire_of(stream)->stream = NULL; }

static void on_ready(void *owner, unsigned events) {
    (void)events;
    wire *w = owner;
    w->told++;
    if (w->free_when_told) w->stream->methods->free(w->stream);
}

static kw_dial_step wire_step(const kw_stream *stream) {
    (void)stream;
    return KW_STEP_TCP;
}

static const char *setting(const void *context, const char *name) {
    return strcmp(name, "ssl.ca.pem") == 0 ? context : NULL;
}

static void turn(wire *w) { cr_assert_eq(kw_loop_turn(&w->net.loop, 0, NULL), KW_OK); }

static void begin(wire *w, int version, int64_t step_ms) {
    static const kw_stream_methods methods = {wire_established, wire_read, wire_write,
                                              wire_want,        wire_free, wire_step};
    w->inner = (kw_stream){&methods, on_ready, w};
    w->material = material_make();
    w->context = SSL_CTX_new(TLS_server_method());
    SSL_CTX_set_max_proto_version(w->context, version);
    cr_assert(SSL_CTX_use_cert_and_key(w->context, w->material.certificate, w->material.key, NULL, 1));
    w->server = SSL_new(w->context);
    SSL_set_bio(w->server, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_accept_state(w->server);

    cr_assert_eq(kw_config_new(NULL, &w->config, NULL), KW_OK);
    cr_assert_eq(kw_net_init(&w->net, w->config, NULL), KW_OK);
    kw_tls_settings settings = {setting, w->material.certificate_pem, "", true};
    cr_assert_eq(kw_tls_new(&w->net, &settings, &w->tls, NULL), KW_OK);
    w->stream = kw_tls_wrap(w->tls, &w->inner, "broker.", step_ms);
    cr_assert_not_null(w->stream);
}

static void serve(wire *w) {
    (void)SSL_do_handshake(w->server);
    ERR_clear_error();
}

static kw_status shake(wire *w, kw_error *err) {
    for (turn(w); !w->told; serve(w)) w->inner.ready(w->inner.owner, KW_READABLE | KW_WRITABLE);
    return w->stream->methods->established(w->stream, err);
}

static void end(wire *w) {
    if (w->stream) w->stream->methods->free(w->stream);
    cr_expect_null(w->stream);
    cr_expect_eq(kw_loop_due(&w->net.loop), KW_NEVER);
    cr_expect_eq(ERR_peek_error(), 0);
    kw_tls_free(w->tls);
    kw_net_deinit(&w->net);
    kw_config_free(w->config);
    SSL_free(w->server);
    SSL_CTX_free(w->context);
    material_free(&w->material);
}

/* Sends `payload` in parts of mixed sizes. Returns the number of records that the server got. */
static size_t send_all(wire *w, const uint8_t *payload, uint8_t *arrived) {
    static const size_t edges[] = {0, 7, 7, 100, 40000, 40001, 41000, 57384, 150000, 150010, PAYLOAD_SIZE};
    size_t counted = 0, received = 0, records = 0;
    while (counted < PAYLOAD_SIZE) {
        kw_bytes parts[KW_COUNT_OF(edges)];
        size_t count = 0, sent = 0;
        for (size_t i = 1; i < KW_COUNT_OF(edges); i++) {
            size_t from = KW_MAX(edges[i - 1], counted);
            if (edges[i] >= from) parts[count++] = (kw_bytes){payload + from, edges[i] - from};
        }
        cr_assert_geq(w->stream->methods->write(w->stream, parts, count, &sent, NULL), KW_OK);
        counted += sent;
        for (size_t got; SSL_read_ex(w->server, arrived + received, PAYLOAD_SIZE - received, &got); records++)
            received += got;
        cr_assert_leq(counted, received, "counted as sent before it left");
    }
    return records;
}

static void receive_all(wire *w, const uint8_t *payload, uint8_t *arrived) {
    cr_assert_eq(SSL_write(w->server, payload, PAYLOAD_SIZE), PAYLOAD_SIZE);
    for (size_t received = 0; received < PAYLOAD_SIZE;) {
        size_t got = 0, room = KW_MIN(PAYLOAD_SIZE - received, 30011);
        cr_assert_geq(w->stream->methods->read(w->stream, arrived + received, room, &got, NULL), KW_OK);
        if (w->piece == SIZE_MAX) cr_assert_eq(got, room, "a short read, with more to be had");
        received += got;
    }
}

Test(tls_stream, bytes_survive_short_reads_and_writes, .timeout = 30) {
    static const size_t pieces[] = {13, 1000, 16406, SIZE_MAX};
    static uint8_t payload[PAYLOAD_SIZE], there[PAYLOAD_SIZE], back[PAYLOAD_SIZE];
    for (size_t i = 0; i < 2 * KW_COUNT_OF(pieces); i++) {
        for (size_t at = 0; at < PAYLOAD_SIZE; at++) payload[at] = (uint8_t)(at % 251 + i);
        wire w = {.piece = pieces[i / 2], .stutters = pieces[i / 2] != SIZE_MAX};
        begin(&w, i % 2 ? TLS1_3_VERSION : TLS1_2_VERSION, 60000);
        cr_assert_eq(shake(&w, NULL), KW_OK);
        cr_expect_str_eq(SSL_get_servername(w.server, TLSEXT_NAMETYPE_host_name), "broker");
        w.reads = w.writes = 0;
        cr_expect_eq(send_all(&w, payload, there), PAYLOAD_SIZE / 16384 + 1, "records are full");
        receive_all(&w, payload, back);
        cr_expect(memcmp(there, payload, PAYLOAD_SIZE) == 0 && memcmp(back, payload, PAYLOAD_SIZE) == 0);
        if (w.piece == SIZE_MAX)
            cr_expect(w.writes == 4 && w.reads == 4, "%u writes, %u reads", w.writes, w.reads);
        end(&w);
    }
}

Test(tls_stream, what_it_holds_keeps_it_readable) {
    wire w = {.piece = SIZE_MAX};
    begin(&w, TLS1_3_VERSION, 60000);
    cr_assert_eq(shake(&w, NULL), KW_OK);
    cr_assert(SSL_write(w.server, "ab", 2) == 2 && SSL_write(w.server, "c", 1) == 1 &&
              SSL_shutdown(w.server) == 0);
    const kw_stream_methods *methods = w.stream->methods;
    /* After each letter it holds plaintext, a whole record, and the close. */
    for (const char *letter = "abc"; *letter; letter++) {
        char out;
        size_t got;
        cr_assert_eq(methods->want(w.stream, 0, NULL), KW_OK);
        cr_assert(methods->read(w.stream, &out, 1, &got, NULL) == KW_OK && out == *letter);
        w.told = 0;
        turn(&w);
        cr_expect_eq(w.told, 0);
        cr_assert_eq(methods->want(w.stream, KW_READABLE, NULL), KW_OK);
        turn(&w);
        turn(&w);
        cr_expect_eq(w.told, 2);
    }
    cr_expect_eq(methods->read(w.stream, &(char){0}, 1, &(size_t){0}, NULL), KW_END);
    w.free_when_told = true;
    turn(&w);
    cr_expect_null(w.stream);
    end(&w);
}

Test(tls_stream, a_refusal_that_first_shows_as_a_reset_is_named) {
    for (int i = 0; i < 4; i++) {
        bool writing = i % 2, alert_lost = i / 2;
        wire w = {.piece = SIZE_MAX};
        begin(&w, TLS1_3_VERSION, 60000);
        SSL_set_verify(w.server, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
        cr_assert_eq(shake(&w, NULL), KW_OK);
        if (alert_lost) (void)BIO_reset(SSL_get_wbio(w.server));
        w.reset = true;
        kw_error error;
        size_t count;
        kw_bytes part = kw_bytes_of("request");
        cr_expect_eq(writing ? w.stream->methods->write(w.stream, &part, 1, &count, &error)
                             : w.stream->methods->read(w.stream, &(char){0}, 1, &count, &error),
                     KW_ERR_AUTH);
        cr_expect(strstr(error.message, "wants a client certificate"), "%s", error.message);
        cr_expect(strstr(error.message, alert_lost ? "(reset)" : "certificate required"), "%s",
                  error.message);
        end(&w);
    }
}

Test(tls_stream, a_changed_record_is_not_delivered) {
    wire w = {.piece = SIZE_MAX};
    begin(&w, TLS1_3_VERSION, 60000);
    cr_assert_eq(shake(&w, NULL), KW_OK);
    cr_assert_eq(SSL_write(w.server, "reply", 5), 5);
    char *held, out[8];
    long size = BIO_get_mem_data(SSL_get_wbio(w.server), &held);
    held[size - 20] ^= 1;
    kw_error error;
    cr_expect_eq(w.stream->methods->read(w.stream, out, sizeof out, &(size_t){0}, &error),
                 KW_ERR_UNREACHABLE);
    cr_expect(strncmp(error.message, "TLS failed: ", 12) == 0, "%s", error.message);
    end(&w);
}

Test(tls_stream, a_silent_peer_runs_out_of_time, .timeout = 30) {
    wire w = {.piece = SIZE_MAX};
    begin(&w, TLS1_3_VERSION, 1);
    while (!w.told) cr_assert_eq(kw_loop_turn(&w.net.loop, KW_NEVER, NULL), KW_OK);
    kw_error error;
    cr_expect_eq(w.stream->methods->established(w.stream, &error), KW_ERR_UNREACHABLE);
    cr_expect(strstr(error.message, "no answer to the TLS handshake in 1 ms"), "%s", error.message);
    cr_expect_eq(w.stream->methods->step(w.stream), KW_STEP_TLS);
    end(&w);
}

Test(tls_stream, it_awaits_what_the_inner_stream_does, .timeout = 30) {
    wire w = {.piece = SIZE_MAX, .dialing = true};
    begin(&w, TLS1_3_VERSION, 60000);
    turn(&w);
    cr_expect_eq(w.stream->methods->step(w.stream), KW_STEP_TCP);
    cr_expect_eq(w.told + w.writes, 0);
    end(&w);
}
