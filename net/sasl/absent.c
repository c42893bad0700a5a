/* Stands in for this folder in a build without logins. No login is ever made, so nothing else is reached. */
#include "base/error.h"
#include "net/sasl/session.h"

static kw_status refuse(kw_error *err) {
    return kw_error_set(err, KW_ERR_UNSUPPORTED,
                        "this build has no logins: it was configured --without-sasl");
}

kw_status kw_login_new(kw_net *net, kw_login **out, kw_error *err) {
    (void)net;
    *out = NULL;
    return refuse(err);
}

void kw_login_free(kw_login *login) { (void)login; }

const char *kw_login_principal(const kw_login *login) {
    (void)login;
    return NULL;
}

void kw_login_describe(const kw_login *login, char *out, size_t size) {
    (void)login;
    if (size) *out = '\0';
}

kw_session *kw_session_new(kw_login *login, const char *host,
                           void (*ready)(void *owner, const kw_error *error), void *owner) {
    (void)login, (void)host, (void)ready, (void)owner;
    return NULL;
}

void kw_session_free(kw_session *session) { (void)session; }

kw_status kw_session_step(kw_session *session, const void *reply, kw_session_move *move, kw_error *err) {
    (void)session, (void)reply, (void)move;
    return refuse(err);
}

void kw_session_explain_wait(const kw_session *session, kw_error *err) { (void)session, (void)err; }
