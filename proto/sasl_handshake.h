/* SaslHandshake: names the mechanism of a login, and learns which ones the listener offers. */
#ifndef KW_PROTO_SASL_HANDSHAKE_H
#define KW_PROTO_SASL_HANDSHAKE_H

#include "proto/api.h"

extern const kw_api kw_sasl_handshake_api;

typedef struct {
    kw_bytes mechanism;
} kw_sasl_handshake_request;

typedef struct {
    int16_t error_code;
    kw_bytes *mechanisms;
    size_t mechanism_count;
} kw_sasl_handshake_response;

/* Appends the offered mechanisms to a message, as "PLAIN, GSSAPI". */
void kw_sasl_handshake_list(const kw_sasl_handshake_response *response, kw_error *err);

#endif
