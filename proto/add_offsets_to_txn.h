/* AddOffsetsToTxn: tells a v1 transaction's coordinator which group it will commit offsets for. */
#ifndef KW_PROTO_ADD_OFFSETS_TO_TXN_H
#define KW_PROTO_ADD_OFFSETS_TO_TXN_H

#include "proto/api.h"

extern const kw_api kw_add_offsets_to_txn_api;

typedef struct {
    kw_bytes transactional_id;
    int64_t producer_id;
    int16_t producer_epoch;
    kw_bytes group_id;
} kw_add_offsets_to_txn_request;

typedef struct {
    int32_t throttle_time_ms;
    int16_t error_code;
} kw_add_offsets_to_txn_response;

#endif
