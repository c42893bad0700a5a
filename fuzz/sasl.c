/* Input: a digit that picks one of the parsers below, and its text. */
#include "base/error.h"
#include "fuzz/fuzz.h"
#include "net/sasl/session.h"
#include "net/token/jaas.h"
#include "proto/sasl_authenticate.h"
#include "proto/sasl_handshake.h"

#include <stdlib.h>

static kw_status parse_jaas(kw_bytes text, const char *section, kw_error *err) {
    kw_arena arena = kw_arena_make(&fuzz_allocator, KW_MIB);
    kw_jaas jaas;
    kw_status status = kw_jaas_parse(text, section, &arena, &jaas, err);
    /* An entry holds passwords, so not even what it says itself may be quoted. */
    REQUIRE(status == KW_OK ? jaas.module != NULL : !strstr(err->message, FUZZ_SECRET));
    for (size_t i = 0; status == KW_OK && i < jaas.count; i++)
        REQUIRE(kw_jaas_get(&jaas, jaas.options[i].name) == jaas.options[i].value);
    kw_arena_deinit(&arena);
    return status;
}

static kw_status jaas_entry(kw_bytes text, kw_error *err) { return parse_jaas(text, NULL, err); }
static kw_status jaas_file(kw_bytes text, kw_error *err) { return parse_jaas(text, "KafkaClient", err); }

/* SCRAM allows a million iterations, which would leave no time for other inputs. */
static bool is_slow(kw_bytes answers) {
    while (answers.size) {
        fuzz_until(&answers, 'i');
        char count[32] = "";
        memcpy(count, answers.data, KW_MIN(answers.size, sizeof count - 1));
        long iterations = count[0] == '=' ? strtol(count + 1, NULL, 10) : 0;
        if (iterations > 4200 && iterations <= 1000000) return true;
    }
    return false;
}

static void on_ready(void *owner, const kw_error *error) {
    *(kw_error *)owner = error ? *error : (kw_error){0};
}

static kw_status await_credential(kw_net *net, kw_error *outcome) {
    for (outcome->status = KW_AGAIN; outcome->status == KW_AGAIN;)
        REQUIRE(kw_loop_turn(&net->loop, KW_NEVER, NULL) == KW_OK);
    return outcome->status;
}

/* Each answer is an error code in one byte, and text up to a form feed. */
static const void *take_reply(const kw_api *api, kw_bytes *answers) {
    int16_t code = (int16_t)fuzz_number(answers, 1);
    kw_bytes *text = fuzz_memory(sizeof *text);
    *text = fuzz_copy(fuzz_until(answers, '\f'));
    void *reply = fuzz_memory(api->response_size);
    if (api == &kw_sasl_handshake_api) {
        *(kw_sasl_handshake_response *)reply = (kw_sasl_handshake_response){code, text, 1};
    } else {
        *(kw_sasl_authenticate_response *)reply =
            (kw_sasl_authenticate_response){code, .error_message = *text, .auth_bytes = *text};
    }
    return reply;
}

static kw_status converse(kw_net *net, kw_bytes answers, kw_error *err) {
    kw_session *session = kw_session_new(net->login, "b.kafka.eu-west-1.amazonaws.com", on_ready, err);
    kw_session_move move;
    kw_status status = kw_session_step(session, NULL, &move, err);
    for (int steps = 0; status == KW_AGAIN; steps++) {
        REQUIRE(steps < 32);
        status = move.api ? KW_OK : await_credential(net, err);
        if (status == KW_OK)
            status = kw_session_step(session, move.api ? take_reply(move.api, &answers) : NULL, &move, err);
    }
    char description[256];
    kw_net_describe_login(net, description, sizeof description);
    kw_session_free(session);
    return status;
}

/*
 * A digit for the mechanism; a JAAS entry, or else librdkafka's OAUTHBEARER settings, and a form feed; and
 * the broker's answers. GSSAPI is left out: its messages are for Kerberos to parse.
 */
static kw_status login(kw_bytes text, kw_error *err) {
    static const char *const mechanisms[] = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER",
                                             "AWS_MSK_IAM"};
    kw_config *config =
        FUZZ_CONFIG("kafka.security.protocol", "SASL_PLAINTEXT", "kafka.sasl.mechanism",
                    mechanisms[fuzz_choice(&text, KW_COUNT_OF(mechanisms))], "kafka.bootstrap.servers",
                    "localhost:9092", "kafka.sasl.username", "user", "kafka.sasl.password", FUZZ_SECRET,
                    "kafka.enable.sasl.oauthbearer.unsecure.jwt", "true");
    fuzz_put_variable(kw_bytes_of("AWS_ACCESS_KEY_ID=id"));
    fuzz_put_variable(kw_bytes_of("AWS_SECRET_ACCESS_KEY=" FUZZ_SECRET));
    fuzz_put_variable(kw_bytes_of("AWS_ENDPOINT_URL=http://localhost"));
    const char *entry = fuzz_text(fuzz_until(&text, '\f'));
    const char *option = strchr(entry, ';') ? "kafka.sasl.jaas.config" : "kafka.sasl.oauthbearer.config";
    kw_status status = *entry ? kw_config_set(config, option, entry, err) : KW_OK;
    if (status != KW_OK) return status;
    if (is_slow(text)) return KW_END;

    kw_net net;
    status = kw_net_init(&net, config, err);
    if (status == KW_OK) status = converse(&net, text, err);
    kw_net_deinit(&net);
    return status;
}

kw_status fuzz_target(kw_bytes input, kw_error *err) {
    static fuzz_part *const parts[] = {jaas_entry, jaas_file, login};
    return FUZZ_ONE_OF(parts, input, err);
}
