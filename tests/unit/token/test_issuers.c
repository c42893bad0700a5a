#include "base/base64.h"
#include "base/error.h"
#include "tests/unit/token/kept.h"

#include <stdio.h>

#define RETRIEVERS "org.apache.kafka.common.security.oauthbearer."

TestSuite(issuers, .init = set_up, .fini = tear_down);

static const char *request_of(const kw_issuer *issuer) {
    w.replies[0] = TOKEN("a", 3600);
    make_keeper(issuer);
    cr_assert_str_eq(token(), "a", "%s", err.message);
    return w.calls[0].sent;
}

static const char *form_of(const kw_issuer *issuer) { return strstr(request_of(issuer), "\r\n\r\n") + 4; }

Test(issuers, client_options_beat_the_jaas_entry) {
    use_endpoint();
    set_jaas("scope", "loses");
    web_set(&w, OAUTH "client.id", "a b");
    web_set(&w, OAUTH "client.secret", "c/d");
    web_set(&w, OAUTH "scope", "x y+z");
    web_set(&w, OAUTH "header.urlencode", "true");
    cr_expect_str_eq(form_of(&kw_oidc_issuer), "grant_type=client_credentials&scope=x%20y%2Bz");
    expect_holds(w.calls[0].sent, "\r\nAuthorization: Basic YSUyMGI6YyUyRmQ=\r\n"); /* a%20b:c%2Fd */
}

Test(issuers, a_scope_encoded_for_librdkafka_goes_as_typed) {
    use_endpoint();
    web_set(&w, OAUTH "method", "oidc");
    web_set(&w, OAUTH "scope", "x%20y");
    cr_expect_str_eq(form_of(&kw_oidc_issuer), "grant_type=client_credentials&scope=x%20y");
}

Test(issuers, the_scope_for_event_hubs_is_inferred) {
    static const char *const cases[][2] = {
        {"ns.servicebus.windows.net:9093,b:1", "&scope=https%3A%2F%2Fns.servicebus.windows.net%2F.default"},
        {"SASL_SSL://n.servicebus.chinacloudapi.cn:9093",
         "&scope=https%3A%2F%2Fn.servicebus.chinacloudapi.cn%2F.default"},
        {"ns.servicebus.windows.net.a.test:9093", ""},
        {"[::1]:9093", ""},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++, start_over()) {
        use_endpoint();
        web_set(&w, "kafka.bootstrap.servers", cases[i][0]);
        cr_expect_str_eq(form_of(&kw_oidc_issuer) + strlen("grant_type=client_credentials"), cases[i][1]);
    }
}

Test(issuers, plain_http_to_another_machine_is_warned_of_once) {
    use_endpoint();
    web_set(&w, OAUTH "token.endpoint.url", "http://a.test/token?s3cret");
    w.replies[1] = TOKEN("b", 86400);
    request_of(&kw_oidc_issuer);
    web_run(&w, NULL, 3600000);
    cr_expect(w.call_count == 2 && w.warnings == 1);
    expect_holds(w.log, "http://a.test/token is plain http");
}

Test(issuers, assertion_options_without_a_key_are_warned_of) {
    use_endpoint();
    web_set(&w, OAUTH "assertion.claim.aud", "k");
    expect_holds(request_of(&kw_oidc_issuer), "Authorization: Basic ");
    cr_expect_str_eq(w.log, OAUTH "assertion.claim.aud has no effect without a private key\n");
}

Test(issuers, mistakes_in_the_options_are_found_before_anything_is_sent) {
    static const char *const cases[][3] = {
        {OAUTH "token.endpoint.url", NULL, "set " OAUTH "token.endpoint.url"},
        {OAUTH "token.endpoint.url", "ldap://a", "token.endpoint.url: its scheme"},
        {OAUTH "token.endpoint.url", "file:///no/such/token", "/no/such/token"},
        {OAUTH "token.endpoint.url", "file:/dev/null", "/dev/null is empty"},
        {OAUTH "jwt.retriever.class", "com.example.Mine", "JwtBearerJwtRetriever and FileJwtRetriever"},
        {OAUTH "jwt.retriever.class", "kafkashaded." RETRIEVERS "FileJwtRetriever", "must be a file: URL"},
        {OAUTH "jwt.retriever.class", RETRIEVERS "JwtBearerJwtRetriever", "assertion.private.key.file"},
        {OAUTH "assertion.file", "/no/such/assertion", "assertion.file: "},
        {OAUTH "assertion.private.key.file", "/no/such/key", "private.key.file: "},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++, start_over()) {
        use_endpoint();
        web_set(&w, cases[i][0], cases[i][1]);
        cr_expect_eq(try_keeper(&kw_oidc_issuer), KW_ERR_CONFIG, "row %zu", i);
        expect_holds(err.message, cases[i][2]);
    }
    use_endpoint();
    jaas.count--;
    cr_expect_eq(try_keeper(&kw_oidc_issuer), KW_ERR_CONFIG);
    expect_holds(err.message, "clientSecret");
}

Test(issuers, a_refusal_gives_the_reason_but_no_secret) {
    static const char *const cases[][2] = {
        {WEB_REPLY(401, "{\"error\":\"invalid_client\",\"error_description\":\"who\\nis me?\"}"),
         "401: invalid_client: who?is me?"},
        {WEB_REPLY(403, "{\"error\":{\"status\":\"DENIED\",\"message\":\"no\"}}"), "403: DENIED: no"},
        {WEB_REPLY(403, "<E><Code>Denied</Code><Message>no</Message></E>"), "403: Denied: no"},
        {WEB_REPLY(401, "{\"error\":\"<s3cret+long\\/enough>\"}"), "401: <***>"},
        {WEB_REPLY(401, "{\"error\":\"<s3cret%2Blong%2Fenough>\"}"), "401: <***>"},
        {WEB_REPLY(401, "{\"error\":\"<s3cret long/enough>\"}"), "401: <***>"},
        {WEB_REPLY(401, "{\"error\":\"<s3cret+lo...>\"}"), "401: <***...>"},
        {WEB_REPLY(401, "{\"error\":\"Basic bWU6czNjcmV0K2xvbmcvZW5vdWdo.\"}"), "401: Basic ***."},
        {WEB_REPLY(401, "s3cret+long/enough"), "401"},
        {WEB_REPLY(200, "{\"error\":\"e\"}"),
         "200: e, but no access_token in JSON; is that the token endpoint?"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++, start_over()) {
        use_endpoint();
        w.replies[0] = cases[i][0];
        make_keeper(&kw_oidc_issuer);
        cr_expect_str_eq(token(), "failed");
        cr_expect_str_eq(strstr(err.message, "HTTP ") + strlen("HTTP "), cases[i][1], "%s", err.message);
    }
}

Test(issuers, strimzi_asks_with_an_audience_or_has_a_ready_token) {
    set_jaas("oauth.token.endpoint.uri", "http://localhost/token");
    set_jaas("oauth.client.id", "me");
    cr_expect_eq(try_keeper(&kw_strimzi_issuer), KW_ERR_CONFIG);
    expect_holds(err.message, "oauth.client.secret");
    set_jaas("oauth.client.secret", "s");
    set_jaas("oauth.scope", "x");
    set_jaas("oauth.audience", "k&");
    cr_expect_str_eq(form_of(&kw_strimzi_issuer), "grant_type=client_credentials&scope=x&audience=k%26");

    start_over();
    set_jaas("oauth.access.token", "ready");
    make_keeper(&kw_strimzi_issuer);
    cr_expect_str_eq(token(), "ready");
}

static const char *unsigned_claims(void) {
    static char text[512];
    make_keeper(&kw_unsecured_issuer);
    cr_assert_eq(sscanf(token(), "eyJhbGciOiJub25lIn0.%500[^.]", text), 1);
    cr_expect_str_eq(strrchr(token(), '.'), ".");
    for (char *at = text; (at = strpbrk(at, "-_"));) *at = *at == '-' ? '+' : '/';
    size_t size;
    cr_assert(kw_base64_decode(kw_bytes_of(text), (uint8_t *)text, &size));
    text[size] = '\0';
    return text;
}

Test(issuers, unsigned_tokens_take_both_spellings) {
    w.now = 999;
    set_jaas("unsecuredLoginStringClaim_who", "a\"b");
    set_jaas("unsecuredLoginPrincipalClaimName", "who");
    set_jaas("unsecuredLoginNumberClaim_n", "1.5");
    set_jaas("unsecuredLoginListClaim_scope", "|x|y");
    set_jaas("unsecuredLoginLifetimeSeconds", "10");
    cr_expect_str_eq(
        unsigned_claims(),
        "{\"who\":\"a\\\"b\",\"n\":1.5,\"scope\":[\"x\",\"y\"],\"iat\":1700000000,\"exp\":1700000010.999}");
    start_over();
    web_set(&w, OAUTH "config", "principal=me  scope=x,y scopeClaimName=s extension_a=1");
    cr_expect_str_eq(unsigned_claims(),
                     "{\"sub\":\"me\",\"s\":[\"x\",\"y\"],\"iat\":1700000000,\"exp\":1700003600.000}");
}

Test(issuers, bad_recipes_for_unsigned_tokens_are_refused) {
    static const char *const cases[][4] = {
        {"unsecuredLoginStringClaim_other", "x", NULL, "needs a principal"},
        {"unsecuredLoginNumberClaim_n", "1,\"a\":2", "principal=me", "must be a number"},
        {"unsecuredLoginNumberClaim_exp", "1", "principal=me", "not allowed"},
        {"unsecuredLoginLifetimeSeconds", "0", "principal=me", "above 0"},
        {"unsecuredLoginStringClaim_sub", "me", "scope=a b", "word 2"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++, start_over()) {
        set_jaas(cases[i][0], cases[i][1]);
        web_set(&w, OAUTH "config", cases[i][2]);
        cr_expect_eq(try_keeper(&kw_unsecured_issuer), KW_ERR_CONFIG, "row %zu", i);
        expect_holds(err.message, cases[i][3]);
    }
}

typedef struct {
    kw_status answers[4];
    size_t calls;
    char value[8];
} source;

static kw_status give_token(void *context, kw_token *out, kw_error *error) {
    source *s = context;
    cr_assert(out->size == sizeof *out && s->calls < KW_COUNT_OF(s->answers));
    kw_status status = s->answers[s->calls++];
    (void)snprintf(s->value, sizeof s->value, "t%zu", s->calls);
    *out = (kw_token){out->size, s->value, WEB_EPOCH_MS + w.now + 100000, "a=1"};
    return kw_error_set(error, status, "the vault is shut");
}

Test(issuers, the_callback_may_put_off_and_be_retried) {
    source s = {.answers = {KW_AGAIN, KW_ERR_TIMEOUT, KW_OK, KW_OK}};
    kw_config_set_token_source(w.config, give_token, &s);
    make_keeper(&kw_callback_issuer);
    cr_expect_eq(s.calls, 0);
    cr_expect_str_eq(token(), "t3");
    s.value[0] = 'x';
    cr_expect_str_eq(token(), "t3");
    cr_expect_str_eq(kw_keeper_get(keeper, &waiter)->extensions, "a=1");
    web_run(&w, NULL, 90000);
    cr_expect_eq(s.calls, 4);
    cr_expect_str_eq(token(), "t4");
}

Test(issuers, any_other_failure_of_the_callback_fails_the_login) {
    source s = {.answers = {KW_ERR_SYSTEM}};
    kw_config_set_token_source(w.config, give_token, &s);
    make_keeper(&kw_callback_issuer);
    cr_expect_str_eq(token(), "failed");
    cr_expect(err.status == KW_ERR_AUTH && s.calls == 1);
    cr_expect_str_eq(err.message, "the token callback failed: the vault is shut");
}
