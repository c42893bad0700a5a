/* SaslAuthenticate: carries one message of a mechanism each way. */
#ifndef KW_PROTO_SASL_AUTHENTICATE_H
#define KW_PROTO_SASL_AUTHENTICATE_H

#include "proto/api.h"

extern const kw_api kw_sasl_authenticate_api;

typedef struct {
    kw_bytes auth_bytes;
} kw_sasl_authenticate_request;

typedef struct {
    int16_t error_code;
    kw_bytes error_message; /* Nullable. */
    kw_bytes auth_bytes;
    int64_t session_lifetime_ms; /* v1+; 0 for no limit. */
} kw_sasl_authenticate_response;

#endif
