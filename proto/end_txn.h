/* EndTxn: a transaction's verdict. */
#ifndef KW_PROTO_END_TXN_H
#define KW_PROTO_END_TXN_H

#include "proto/api.h"

extern const kw_api kw_end_txn_api;

/* From this version it ends a v2 transaction, and answers with the next epoch (KIP-890). */
#define KW_END_TXN_V2_VERSION 5

typedef struct {
    kw_bytes transactional_id;
    int64_t producer_id;
    int16_t producer_epoch;
    bool committed;
} kw_end_txn_request;

typedef struct {
    int32_t throttle_time_ms;
    int16_t error_code;
    int64_t producer_id;    /* v5+, else -1. */
    int16_t producer_epoch; /* v5+, else -1. */
} kw_end_txn_response;

#endif
