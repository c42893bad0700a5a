/* Produce: record batches to partitions. */
#ifndef KW_PROTO_PRODUCE_H
#define KW_PROTO_PRODUCE_H

#include "proto/node.h"

extern const kw_api kw_produce_api;

/* From this version it adds its partitions to a v2 transaction (KIP-890). */
#define KW_PRODUCE_V2_TRANSACTION_VERSION 12

/* From this version topics go by id, and before it by name (KIP-516). */
#define KW_PRODUCE_TOPIC_ID_VERSION 13

typedef struct {
    int32_t index;
    kw_bytes records; /* Nullable. */
} kw_produce_request_partition;

typedef struct {
    kw_bytes name;
    kw_uuid topic_id;
    kw_produce_request_partition *partitions;
    size_t partition_count;
} kw_produce_request_topic;

typedef struct {
    kw_bytes transactional_id; /* Nullable. */
    int16_t acks;
    int32_t timeout_ms;
    kw_produce_request_topic *topics;
    size_t topic_count;
} kw_produce_request;

typedef struct {
    int32_t batch_index;
    kw_bytes batch_index_error_message; /* Nullable. */
} kw_produce_response_record_error;

typedef struct {
    int32_t index;
    int16_t error_code;
    int64_t base_offset;
    int64_t log_append_time_ms;                      /* -1 unless the topic uses LogAppendTime. */
    int64_t log_start_offset;                        /* v5+, else -1. */
    kw_produce_response_record_error *record_errors; /* v8+ */
    size_t record_error_count;
    kw_bytes error_message;        /* v8+, nullable. */
    kw_leader_hint current_leader; /* v10+ */
} kw_produce_response_partition;

typedef struct {
    kw_bytes name;
    kw_uuid topic_id;
    kw_produce_response_partition *partitions;
    size_t partition_count;
} kw_produce_response_topic;

typedef struct {
    kw_produce_response_topic *topics;
    size_t topic_count;
    int32_t throttle_time_ms;
    kw_node_endpoint *node_endpoints; /* v10+ */
    size_t node_endpoint_count;
} kw_produce_response;

#endif
