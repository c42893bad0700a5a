/* Metadata: a cluster's brokers, topics and leaders. */
#ifndef KW_PROTO_METADATA_H
#define KW_PROTO_METADATA_H

#include "proto/node.h"

extern const kw_api kw_metadata_api;

typedef struct {
    kw_uuid topic_id; /* v10+, but brokers look ids up only from v12. */
    kw_bytes name;    /* Nullable from v10. */
} kw_metadata_request_topic;

typedef struct {
    bool all_topics; /* Sends a null list in place of `topics`. */
    kw_metadata_request_topic *topics;
    size_t topic_count;
    bool allow_auto_topic_creation;
    bool include_cluster_authorized_operations; /* v8-10 */
    bool include_topic_authorized_operations;   /* v8+ */
} kw_metadata_request;

typedef struct {
    int16_t error_code;
    int32_t partition_index;
    int32_t leader_id;
    int32_t leader_epoch;                                  /* v7+, else -1. */
    int32_t *replica_nodes, *isr_nodes, *offline_replicas; /* The last v5+. */
    size_t replica_node_count, isr_node_count, offline_replica_count;
} kw_metadata_response_partition;

typedef struct {
    int16_t error_code;
    kw_bytes name;    /* Nullable from v12. */
    kw_uuid topic_id; /* v10+ */
    bool is_internal;
    kw_metadata_response_partition *partitions;
    size_t partition_count;
    int32_t topic_authorized_operations; /* v8+, else INT32_MIN. */
} kw_metadata_response_topic;

typedef struct {
    int32_t throttle_time_ms;
    kw_node_endpoint *brokers;
    size_t broker_count;
    kw_bytes cluster_id; /* Nullable. */
    int32_t controller_id;
    kw_metadata_response_topic *topics;
    size_t topic_count;
    int32_t cluster_authorized_operations; /* v8-10, else INT32_MIN. */
    int16_t error_code;                    /* v13+ */
} kw_metadata_response;

#endif
