/* AddPartitionsToTxn: tells a v1 transaction's coordinator where it will write. Later versions are for
 * brokers. */
#ifndef KW_PROTO_ADD_PARTITIONS_TO_TXN_H
#define KW_PROTO_ADD_PARTITIONS_TO_TXN_H

#include "proto/api.h"

extern const kw_api kw_add_partitions_to_txn_api;

typedef struct {
    kw_bytes name;
    int32_t *partitions;
    size_t partition_count;
} kw_add_partitions_to_txn_request_topic;

typedef struct {
    kw_bytes transactional_id;
    int64_t producer_id;
    int16_t producer_epoch;
    kw_add_partitions_to_txn_request_topic *topics;
    size_t topic_count;
} kw_add_partitions_to_txn_request;

typedef struct {
    int32_t partition_index;
    int16_t partition_error_code;
} kw_add_partitions_to_txn_response_partition;

typedef struct {
    kw_bytes name;
    kw_add_partitions_to_txn_response_partition *partitions;
    size_t partition_count;
} kw_add_partitions_to_txn_response_topic;

typedef struct {
    int32_t throttle_time_ms;
    kw_add_partitions_to_txn_response_topic *topics;
    size_t topic_count;
} kw_add_partitions_to_txn_response;

#endif
