/* A client's network with a fake clock and scripted web servers. No socket is opened and no name looked up.
 */
#ifndef KW_TESTS_HTTP_WEB_H
#define KW_TESTS_HTTP_WEB_H

#include "net/net.h"

#include <criterion/criterion.h>

#define WEB_EPOCH_MS INT64_C(1700000000000) /* 2023-11-14T22:13:20Z, at time 0. */
#define WEB_CALLS_MAX 32

/* Replies that are not bytes. */
#define WEB_REFUSE "refuse"
#define WEB_SILENCE "silence"

#define WEB_REPLY(status, body) "HTTP/1.1 " #status " X\r\n\r\n" body

typedef struct {
    kw_time at;
    uint16_t port;
    char host[64], sent[4096];
} web_call;

typedef struct {
    kw_config *config;
    kw_net net;
    kw_time now;
    int64_t wall_skew_ms;
    const char *replies[WEB_CALLS_MAX]; /* One for each connection, which then closes. NULL refuses it. */
    web_call calls[WEB_CALLS_MAX];
    size_t call_count;
    char log[8192]; /* The warnings. */
    unsigned warnings;
    long allocations_left; /* Only the one that brings it to 0 fails. */

    kw_system system;
    kw_allocator allocator;
    const char *unread;
    unsigned wanted;
    void *tag;
    char host[64];
} web;

/* Also clears the proxy variables. */
void web_init(web *w);
void web_deinit(web *w);
void web_set(web *w, const char *name, const char *value);

/* Turns the loop until `*flag` is set or `ms` have passed. `flag` may be NULL. */
void web_run(web *w, const bool *flag, int64_t ms);

#define expect_holds(text, part) cr_expect(strstr(text, part), "<%s> lacks <%s>", text, part)
#define expect_lacks(text, part) cr_expect(!strstr(text, part), "<%s> holds <%s>", text, part)

#endif
