/* One login or renewal on one connection, as the requests that it takes. It does no I/O of its own. */
#ifndef KW_NET_SASL_SESSION_H
#define KW_NET_SASL_SESSION_H

#include "net/sasl/login.h"
#include "proto/api.h"

typedef struct kw_session kw_session;

typedef struct kw_session_move {
    const kw_api *api;   /* Of the request to send. NULL: wait for `ready`, then step with no reply. */
    void *request;       /* Valid until the next step. */
    int64_t lifetime_ms; /* Once it has succeeded: how long the broker lets it last, or 0 for no limit. */
} kw_session_move;

/*
 * `host` must outlive it. `ready` is called from the loop when a credential has come, or with the reason that
 * none will, and may free the session. NULL without memory.
 */
kw_session *kw_session_new(kw_login *login, const char *host,
                           void (*ready)(void *owner, const kw_error *error), void *owner);
void kw_session_free(kw_session *session);

/* `reply` answers the last request, or is NULL. KW_AGAIN: make the move. KW_OK: logged in. */
KW_MUST_USE kw_status kw_session_step(kw_session *session, const void *reply, kw_session_move *move,
                                      kw_error *err);

/* While it waits for a credential: appends what for. */
void kw_session_explain_wait(const kw_session *session, kw_error *err);

#endif
