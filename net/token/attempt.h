/* The keeper's side of an errand: it runs an issuer, sends what that asks for, and remembers the answers. */
#ifndef KW_NET_TOKEN_ATTEMPT_H
#define KW_NET_TOKEN_ATTEMPT_H

#include "net/http/url.h"
#include "net/token/errand.h"

#define KW_ATTEMPT_ASKS_MAX 16
#define KW_ATTEMPT_WARNINGS_MAX 8

typedef struct kw_answer {
    const char *method, *url;
    kw_http_reply reply;
    const kw_error *failure; /* In place of the reply. */
} kw_answer;

typedef struct kw_attempt {
    kw_errand errand;
    void (*answered)(struct kw_attempt *attempt); /* From the loop: it is time to run the issuer again. */
    kw_tls *tls;                                  /* Made for the first https request, and kept. */

    kw_http *http; /* In flight. Its answer will be `answers[known]`. */
    char asking[KW_URL_SHOWN_SIZE];
    kw_arena memory; /* Of the answers. */
    kw_answer answers[KW_ATTEMPT_ASKS_MAX];
    size_t known, replayed, sent;

    const char *warnings[KW_ATTEMPT_WARNINGS_MAX]; /* Of this run. */
    size_t warning_count;
    uint32_t logged[2 * KW_ATTEMPT_WARNINGS_MAX]; /* Hashes of the latest warnings of any attempt. */
    size_t logged_count;
} kw_attempt;

void kw_attempt_init(kw_attempt *attempt, kw_net *net, const kw_jaas *jaas,
                     void (*answered)(kw_attempt *attempt));
void kw_attempt_deinit(kw_attempt *attempt);

/* Drops the request in flight, and wipes all that was learnt. The next run starts a new attempt. */
void kw_attempt_reset(kw_attempt *attempt);

/*
 * Runs `issuer` once; `out` lasts until the next run or reset. After KW_AGAIN, `answered` will be called if
 * `http` is set.
 */
KW_MUST_USE kw_status kw_attempt_run(kw_attempt *attempt, const kw_issuer *issuer, kw_credential *out,
                                     kw_error *err);

#endif
