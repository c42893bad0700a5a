/* Our PLAIN and SCRAM-SHA-256 against a server that others wrote. */
#include "configured.h"
#include "net/sasl/gssapi_ticket.h"
#include "net/sasl/mechanism.h"

#include <criterion/criterion.h>
#include <gsasl.h>
#include <kwire/config.h>

static struct {
    __typeof__(gsasl_init) *init;
    __typeof__(gsasl_done) *done;
    __typeof__(gsasl_server_start) *start;
    __typeof__(gsasl_finish) *finish;
    __typeof__(gsasl_property_set) *set;
    __typeof__(gsasl_property_fast) *get;
    __typeof__(gsasl_step) *step;
    __typeof__(gsasl_free) *free;
    __typeof__(gsasl_callback_set) *callback_set;
} gsasl;

static void load(void) {
    static const char *const names[] = {"gsasl_init",   "gsasl_done",         "gsasl_server_start",
                                        "gsasl_finish", "gsasl_property_set", "gsasl_property_fast",
                                        "gsasl_step",   "gsasl_free",         "gsasl_callback_set"};
    void *handle;
    kw_error err;
    cr_assert_eq(kw_load_library(KW_GSASL_FILE, "GNU SASL", names, KW_COUNT_OF(names), &gsasl, &handle, &err),
                 KW_OK, "%s", err.message);
}

TestSuite(gsasl, .init = load);

/* Whether both sides end up content. */
static bool converse(kw_exchange *x, Gsasl_session *server) {
    int verdict = GSASL_NEEDS_MORE;
    kw_status status = x->mechanism->step(x, (kw_bytes){0}, NULL);
    while (status == KW_AGAIN && verdict == GSASL_NEEDS_MORE) {
        char *answer = NULL;
        size_t size = 0;
        verdict = gsasl.step(server, (const char *)x->out.data, x->out.size, &answer, &size);
        if (verdict != GSASL_OK && verdict != GSASL_NEEDS_MORE) return false;
        x->steps++;
        kw_buffer_clear(&x->out);
        status = x->mechanism->step(x, (kw_bytes){(const uint8_t *)answer, size}, NULL);
        gsasl.free(answer);
    }
    return status == KW_OK && verdict == GSASL_OK;
}

static int supply(Gsasl *context, Gsasl_session *server, Gsasl_property wanted) {
    (void)context;
    if (wanted != GSASL_PASSWORD) return GSASL_NO_CALLBACK;
    (void)gsasl.set(server, wanted, "pencil");
    return GSASL_OK;
}

static bool logs_in(const kw_mechanism *mechanism, const char *user, const char *password) {
    Gsasl *context;
    Gsasl_session *server;
    cr_assert_eq(gsasl.init(&context), GSASL_OK);
    cr_assert_eq(gsasl.start(context, mechanism->name, &server), GSASL_OK);
    gsasl.callback_set(context, supply);

    kw_config *config;
    kw_net net;
    cr_assert_eq(kw_config_new(NULL, &config, NULL), KW_OK);
    cr_assert_eq(kw_net_init(&net, config, NULL), KW_OK);
    kw_login login = {.net = &net, .mechanism = mechanism, .username = user, .password = password};
    kw_buffer empty = kw_buffer_make(NULL, KW_MIB);
    kw_exchange x = {.login = &login, .mechanism = mechanism, .out = empty, .kept = empty};
    bool accepted = converse(&x, server);
    cr_assert_str_eq(gsasl.get(server, GSASL_AUTHID), user);

    kw_buffer_deinit(&x.out);
    kw_buffer_deinit(&x.kept);
    kw_net_deinit(&net);
    kw_config_free(config);
    gsasl.finish(server);
    gsasl.done(context);
    return accepted;
}

Test(gsasl, plain) {
    cr_assert(logs_in(&kw_plain, "user", "pencil"));
    cr_assert_not(logs_in(&kw_plain, "user", "pen"));
}

#ifdef KW_HAVE_OPENSSL
Test(gsasl, scram) {
    cr_assert(logs_in(&kw_scram_sha_256, "user", "pencil"));
    cr_assert(logs_in(&kw_scram_sha_256, "a=2C,b", "pencil"));
    cr_assert_not(logs_in(&kw_scram_sha_256, "user", "pen"));
}
#endif
