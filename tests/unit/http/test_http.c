#include "net/http/request.h"
#include "tests/unit/http/web.h"

#include <stdio.h>
#include <stdlib.h>

static web w;
static kw_http *http;
static kw_error err;
static bool finished;
static char outcome[1100];

static void set_up(void) { web_init(&w); }

static void tear_down(void) {
    kw_http_free(http);
    web_deinit(&w);
}

TestSuite(http, .init = set_up, .fini = tear_down);

static void on_done(void *context, const kw_http_reply *reply, const kw_error *error) {
    (void)context;
    cr_assert(!finished);
    finished = true;
    if (reply) (void)snprintf(outcome, sizeof outcome, "%d %s", reply->status, reply->body.data);
    if (error)
        (void)snprintf(outcome, sizeof outcome, "%s %s", kw_status_name(error->status), error->message);
    kw_http_free(http);
    http = NULL;
}

static kw_status start(kw_http_request request, const char *reply) {
    finished = false;
    w.replies[w.call_count] = reply;
    request.connect_ms = 1000;
    request.read_ms = 2000;
    return kw_http_start(&w.net, NULL, &request, on_done, NULL, &http, &err);
}

static const char *exchange(kw_http_request request, const char *reply) {
    cr_assert_eq(start(request, reply), KW_OK, "%s", err.message);
    web_run(&w, &finished, 60000);
    cr_assert(finished);
    return outcome;
}

static kw_http_request get(const char *url) { return (kw_http_request){.method = "GET", .url = url}; }

Test(http, urls_come_apart) {
    static const struct {
        const char *text, *host;
        int port;
        bool loopback;
        const char *shown;
    } cases[] = {
        {"https://a.test", "a.test", 443, false, "https://a.test"},
        {"HTTP://LocalHost:8080/a/b?secret#c", "LocalHost", 8080, true, "http://LocalHost:8080/a/b"},
        {"https://me:p@ss@a.test:65535/x@y", "a.test", 65535, false, "https://a.test:65535/x@y"},
        {"https://[::1]:8443?q=http://b", "::1", 8443, true, "https://[::1]:8443"},
        {"http://[2001:db8::1]/", "2001:db8::1", 80, false, "http://[2001:db8::1]/"},
        {"127.9.0.1:3128", "127.9.0.1", 3128, true, "http://127.9.0.1:3128"},
        {"http://127.0.0.1.a.test", "127.0.0.1.a.test", 80, false, "http://127.0.0.1.a.test"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_url url;
        char shown[KW_URL_SHOWN_SIZE];
        cr_assert_null(kw_url_parse(cases[i].text, &url), "%s", cases[i].text);
        cr_expect_str_eq(url.host, cases[i].host);
        cr_expect_eq(url.port, cases[i].port, "%s", cases[i].text);
        cr_expect_eq(kw_url_is_loopback(&url), cases[i].loopback, "%s", cases[i].text);
        cr_expect_str_eq(kw_url_show(&url, shown), cases[i].shown);
    }
}

Test(http, what_could_break_the_framing_is_refused_unquoted) {
    static const struct {
        const char *method, *url, *name, *value, *message;
    } cases[] = {
        {"GET", "ftp://s3cret", .message = "scheme"},
        {"GET", "http:///s3cret", .message = "no host"},
        {"GET", "http://a:0/", .message = "port"},
        {"GET", "http://a:65536/", .message = "port"},
        {"GET", "http://me:s3cret/x@a.test", .message = "port"},
        {"GET", "http://me:s3cret@a.test", .message = "password"},
        {"GET", "http://[::1", .message = "bracket"},
        {"GET", "http://[::1]x", .message = "port"},
        {"GET", "http://[s3cret]", .message = "host"},
        {"GET", "http://a.test/s3cret\r\nA: b", .message = "control character"},
        {"GET / s3cret", "http://a.test", .message = "method"},
        {"GET", "http://a.test", "A: s3cret\r\nB", "c", "header name"},
        {"GET", "http://a.test", "Authorization", "s3cret\nB: c", "Authorization header"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_http_request request = {cases[i].method, cases[i].url,
                                   .headers = {{cases[i].name, cases[i].value}}};
        cr_expect_eq(start(request, NULL), KW_ERR_CONFIG, "row %zu", i);
        expect_holds(err.message, cases[i].message);
        expect_lacks(err.message, "s3cret");
    }
}

Test(http, no_proxy_takes_domains_addresses_blocks_and_ports) {
    static const struct {
        const char *url, *list;
        bool listed;
    } cases[] = {
        {"https://a.test", "*", true},
        {"https://a.test", ", b.test , A.TEST", true},
        {"https://x.a.test", ".a.test", true},
        {"https://x.a.test", "*.a.test", true},
        {"https://xa.test", "a.test", false},
        {"https://a.test", "x.a.test,.,/,[", false},
        {"https://a.test", "a.test:443", true},
        {"https://a.test", "a.test:80", false},
        {"http://192.0.2.7", "192.0.2.7", true},
        {"http://192.0.2.7", "2.7", false},
        {"http://192.0.2.7", "192.0.2.0/29", true},
        {"http://192.0.2.8", "192.0.2.0/29", false},
        {"http://192.0.2.7", "192.0.2.7/33", false},
        {"http://[2001:db8::1]", "2001:db8::/32", true},
        {"http://[::1]", "::1", true},
        {"http://[::1]:81", "[::1]:81", true},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_url url;
        cr_assert_null(kw_url_parse(cases[i].url, &url));
        cr_expect_eq(kw_url_is_listed(&url, cases[i].list), cases[i].listed, "%s in %s", cases[i].url,
                     cases[i].list);
    }
}

Test(http, sends_a_request_and_gives_a_reply_of_any_status) {
    kw_http_request request = {"POST", "http://a.test:81?q=1#f", .headers = {{"A", "b"}, {"Absent", NULL}},
                               .body = kw_bytes_of("x=y")};
    cr_expect_str_eq(exchange(request, WEB_REPLY(418, "tea")), "418 tea");
    char wanted[256];
    (void)snprintf(wanted, sizeof wanted,
                   "POST /?q=1 HTTP/1.1\r\nHost: a.test:81\r\nUser-Agent: kwire/%s\r\nConnection: close\r\n"
                   "A: b\r\nContent-Length: 3\r\n\r\nx=y",
                   kw_version());
    cr_expect_str_eq(w.calls[0].sent, wanted);
    cr_expect_eq(w.calls[0].port, 81);
}

Test(http, failures_name_the_url_without_its_query) {
    expect_holds(exchange(get("http://a.test/t?s3cret"), WEB_REFUSE),
                 "UNREACHABLE http://a.test/t: TCP connect");
    cr_expect_str_eq(exchange(get("http://a.test/t?s3cret"), WEB_SILENCE),
                     "KW_ERR_UNREACHABLE http://a.test/t: no whole reply within 2000 ms");
    cr_expect_eq(w.now, 2000);
}

Test(http, time_between_calls_is_not_held_against_the_server) {
    cr_assert_eq(start(get("http://a.test"), WEB_SILENCE), KW_OK);
    web_run(&w, &finished, 10);
    w.now += 3600000;
    w.unread =
        WEB_REPLY(200, "a reply that has lain in the socket, and is long enough to take several reads");
    web_run(&w, &finished, 10);
    expect_holds(outcome, "200 a reply");
}

Test(http, plain_requests_go_to_http_proxy_unless_they_are_exempt) {
    setenv("http_proxy", "me:p%40ss@proxy.test:3128", 1);
    setenv("NO_PROXY", "b.test", 1);
    expect_holds(exchange(get("http://a.test/t"), WEB_REFUSE),
                 "t through http://proxy.test:3128 (http_proxy): ");
    exchange(get("http://a.test/t"), WEB_REPLY(200, ""));
    cr_expect_str_eq(w.calls[1].host, "proxy.test");
    expect_holds(w.calls[1].sent, "GET http://a.test/t HTTP/1.1\r\nHost: a.test\r\n");
    expect_holds(w.calls[1].sent, "\r\nProxy-Authorization: Basic bWU6cEBzcw==\r\n");

    const kw_http_request exempt[] = {
        get("http://b.test"), get("http://localhost"), {"GET", "http://a.test", .direct = true}};
    for (size_t i = 0; i < KW_COUNT_OF(exempt); i++) {
        exchange(exempt[i], WEB_REPLY(200, ""));
        cr_expect_eq(w.calls[2 + i].port, 80);
        expect_lacks(w.calls[2 + i].sent, "Proxy");
    }
}

Test(http, a_bad_proxy_is_named_by_its_variable_alone) {
    static const char *const bad[] = {"socks5://s3cret", "https://me:s3cret@p.test",
                                      "http://me:1/s3cret@p.test"};
    for (size_t i = 0; i < KW_COUNT_OF(bad); i++) {
        setenv("http_proxy", bad[i], 1);
        cr_expect_eq(start(get("http://a.test"), NULL), KW_ERR_CONFIG);
        expect_holds(err.message, "in http_proxy");
        expect_lacks(err.message, "s3cret");
    }
}

Test(http, connect_brackets_an_ipv6_address) {
    kw_url url, proxy;
    cr_assert(!kw_url_parse("https://[::1]/t", &url) && !kw_url_parse("http://me@p.test", &proxy));
    kw_buffer out = kw_buffer_make(NULL, KW_KIB);
    kw_http_write_connect(&out, &url, &proxy);
    cr_expect_str_eq(
        kw_buffer_text(&out),
        "CONNECT [::1]:443 HTTP/1.1\r\nHost: [::1]:443\r\nProxy-Authorization: Basic bWU6\r\n\r\n");
    kw_buffer_deinit(&out);
}
