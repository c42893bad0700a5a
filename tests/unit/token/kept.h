/* A keeper on a fake web, and one waiter, for each test. */
#ifndef KW_TESTS_TOKEN_KEPT_H
#define KW_TESTS_TOKEN_KEPT_H

#include "net/token/keeper.h"
#include "net/token/oauth.h"
#include "tests/unit/http/web.h"

#define OAUTH "kafka.sasl.oauthbearer."
#define TOKEN(name, life_s) WEB_REPLY(200, "{\"access_token\":\"" name "\",\"expires_in\":" #life_s "}")

static web w;
static kw_keeper *keeper;
static kw_error err;
static kw_jaas_option jaas_options[8];
static kw_jaas jaas;
static bool told;

static inline void on_told(kw_waiter *waiter, const kw_error *error) {
    told = true;
    err = error ? *error : (kw_error){0};
    if (!error) cr_assert_not_null(kw_keeper_get(keeper, waiter));
}

static kw_waiter waiter = {.done = on_told};

static inline void set_up(void) {
    web_init(&w);
    web_set(&w, "kafka.sasl.login.refresh.window.jitter", "0");
    jaas = (kw_jaas){.options = jaas_options};
    keeper = NULL;
}

static inline void tear_down(void) {
    kw_keeper_free(keeper);
    web_deinit(&w);
}

static inline void start_over(void) {
    tear_down();
    set_up();
}

static inline void set_jaas(const char *name, const char *value) {
    jaas_options[jaas.count++] = (kw_jaas_option){name, value};
}

static inline void use_endpoint(void) {
    web_set(&w, OAUTH "token.endpoint.url", "http://localhost/token");
    set_jaas("clientId", "me");
    set_jaas("clientSecret", "s3cret+long/enough");
}

static inline kw_status try_keeper(const kw_issuer *issuer) {
    return kw_keeper_new(&w.net, issuer, &jaas, &keeper, &err);
}

static inline void make_keeper(const kw_issuer *issuer) {
    cr_assert_eq(try_keeper(issuer), KW_OK, "%s", err.message);
}

/* As a login does. "failed" if `err` says why there is none. */
static inline const char *token(void) {
    kw_loop_refresh(&w.net.loop);
    const kw_credential *credential = kw_keeper_get(keeper, &waiter);
    if (credential) return credential->token;
    told = false;
    web_run(&w, &told, 600000);
    cr_assert(told, "the waiter was forgotten");
    return err.status == KW_OK ? kw_keeper_get(keeper, &waiter)->token : "failed";
}

#endif
