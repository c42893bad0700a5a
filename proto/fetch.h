/* Fetch: record sets from partitions. */
#ifndef KW_PROTO_FETCH_H
#define KW_PROTO_FETCH_H

#include "proto/node.h"

extern const kw_api kw_fetch_api;

/* From this version topics go by id, and before it by name (KIP-516). */
#define KW_FETCH_TOPIC_ID_VERSION 13

typedef struct {
    int32_t partition;
    int32_t current_leader_epoch; /* v9+; -1 for none. */
    int64_t fetch_offset;
    int32_t last_fetched_epoch; /* v12+; -1 for none. */
    int64_t log_start_offset;   /* v5+; -1 from a client. */
    int32_t partition_max_bytes;
} kw_fetch_request_partition;

typedef struct {
    kw_bytes topic;
    kw_uuid topic_id;
    kw_fetch_request_partition *partitions;
    size_t partition_count;
} kw_fetch_request_topic;

typedef struct {
    kw_bytes topic;
    kw_uuid topic_id;
    int32_t *partitions;
    size_t partition_count;
} kw_fetch_request_forgotten_topic;

typedef struct {
    kw_bytes cluster_id;   /* v12+, nullable. */
    int32_t replica_id;    /* -1 from a client. From v15 it travels in the ReplicaState tag. */
    int64_t replica_epoch; /* v15+, and sent only with a replica id; else -1. */
    int32_t max_wait_ms, min_bytes, max_bytes;
    int8_t isolation_level;            /* 1 for read_committed. */
    int32_t session_id, session_epoch; /* v7+; 0 and -1 for no session. */
    kw_fetch_request_topic *topics;
    size_t topic_count;
    kw_fetch_request_forgotten_topic *forgotten_topics; /* v7+ */
    size_t forgotten_topic_count;
    kw_bytes rack_id; /* v11+ */
} kw_fetch_request;

typedef struct {
    int64_t producer_id, first_offset;
} kw_fetch_response_aborted_transaction;

/* Both -1 for none. */
typedef struct {
    int32_t epoch;
    int64_t end_offset;
} kw_fetch_response_epoch_end;

typedef struct {
    int32_t partition_index;
    int16_t error_code;
    int64_t high_watermark, last_stable_offset;
    int64_t log_start_offset;                                 /* v5+, else -1. */
    kw_fetch_response_epoch_end diverging_epoch, snapshot_id; /* v12+ */
    kw_leader_hint current_leader;                            /* v12+ */
    bool aborted_transactions_null;
    kw_fetch_response_aborted_transaction *aborted_transactions;
    size_t aborted_transaction_count;
    int32_t preferred_read_replica; /* v11+; -1 for none. */
    kw_bytes records;               /* Nullable. */
} kw_fetch_response_partition;

typedef struct {
    kw_bytes topic;
    kw_uuid topic_id;
    kw_fetch_response_partition *partitions;
    size_t partition_count;
} kw_fetch_response_topic;

typedef struct {
    int32_t throttle_time_ms;
    int16_t error_code; /* v7+ */
    int32_t session_id; /* v7+ */
    kw_fetch_response_topic *topics;
    size_t topic_count;
    kw_node_endpoint *node_endpoints; /* v16+ */
    size_t node_endpoint_count;
} kw_fetch_response;

#endif
