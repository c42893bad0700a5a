/* A client's login, worked out from Java's, librdkafka's or Databricks' options. */
#ifndef KW_NET_SASL_LOGIN_H
#define KW_NET_SASL_LOGIN_H

#include "net/net.h"

typedef struct kw_login kw_login;

/* Sends nothing. `net` must outlive it, and kw_login_free() is due even after a failure. */
KW_MUST_USE kw_status kw_login_new(kw_net *net, kw_login **out, kw_error *err);
void kw_login_free(kw_login *login);

/* Who brokers take us for, or NULL if that is not known. */
const char *kw_login_principal(const kw_login *login);

/* The mechanism, the principal, and where a token came from. */
void kw_login_describe(const kw_login *login, char *out, size_t size);

#endif
