/* What PLAIN and SCRAM share. */
#ifndef KW_NET_SASL_PASSWORD_H
#define KW_NET_SASL_PASSWORD_H

#include "net/sasl/mechanism.h"

#define KW_PASSWORD_USES "sasl.username sasl.password username password"

/* Sets the login's user, password and principal. librdkafka's options beat the JAAS entry's. */
KW_MUST_USE kw_status kw_password_find(kw_login *login, kw_error *err);

/* Appends the ways in which this password may have been garbled on its way here. */
void kw_password_hint(const kw_login *login, kw_error *err);

#endif
