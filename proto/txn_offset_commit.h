/* TxnOffsetCommit: stores a group's offsets, if the transaction commits. */
#ifndef KW_PROTO_TXN_OFFSET_COMMIT_H
#define KW_PROTO_TXN_OFFSET_COMMIT_H

#include "proto/offset_commit.h"

extern const kw_api kw_txn_offset_commit_api;

/* From this version it adds its group to a v2 transaction (KIP-890). */
#define KW_TXN_OFFSET_COMMIT_V2_VERSION 5

typedef struct {
    kw_bytes transactional_id;
    kw_bytes group_id;
    int64_t producer_id;
    int16_t producer_epoch;
    int32_t generation_id_or_member_epoch;  /* v3+; -1 from outside the group. */
    kw_bytes member_id;                     /* v3+ */
    kw_bytes group_instance_id;             /* v3+, nullable. */
    kw_offset_commit_request_topic *topics; /* With leader epochs from v2. */
    size_t topic_count;
} kw_txn_offset_commit_request;

typedef kw_offset_commit_response kw_txn_offset_commit_response;

#endif
