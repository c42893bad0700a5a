/* What a peer's odd behaviour says about the port that it listens on. */
#ifndef KW_NET_DIAGNOSIS_H
#define KW_NET_DIAGNOSIS_H

#include "net/net.h"
#include "proto/sasl_handshake.h"

/* It closed the connection while `asked` (or NULL) was unanswered. */
void kw_diagnose_hang_up(const kw_net *net, const kw_api *asked, kw_error *err);

/* Its first four bytes are no frame's size. Returns KW_ERR_UNREACHABLE. */
kw_status kw_diagnose_stranger(const kw_net *net, uint32_t prefix, kw_error *err);

/* It answered a handshake from a client that has no login. KW_ERR_AUTH if it wants one. */
KW_MUST_USE kw_status kw_diagnose_probe(const kw_net *net, const kw_sasl_handshake_response *reply,
                                        kw_error *err);

#endif
