/* InitProducerId: the id and epoch of an idempotent or transactional producer. */
#ifndef KW_PROTO_INIT_PRODUCER_ID_H
#define KW_PROTO_INIT_PRODUCER_ID_H

#include "proto/api.h"

extern const kw_api kw_init_producer_id_api;

typedef struct {
    kw_bytes transactional_id; /* Nullable. */
    int32_t transaction_timeout_ms;
    int64_t producer_id;    /* v3+; -1 for none. */
    int16_t producer_epoch; /* v3+; -1 for none. */
} kw_init_producer_id_request;

typedef struct {
    int32_t throttle_time_ms;
    int16_t error_code;
    int64_t producer_id;
    int16_t producer_epoch;
} kw_init_producer_id_response;

#endif
