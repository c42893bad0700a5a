#ifndef KW_NET_SASL_UNUSED_H
#define KW_NET_SASL_UNUSED_H

#include "net/sasl/mechanism.h"

/* Logs one warning that lists the login settings and JAAS options which neither it nor `issuer` (or NULL)
 * uses. */
void kw_login_warn_unused(const kw_login *login, const kw_issuer *issuer);

#endif
