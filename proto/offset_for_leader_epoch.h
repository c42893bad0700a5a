/* OffsetForLeaderEpoch: where a leader's epoch ended, which shows truncation (KIP-320). */
#ifndef KW_PROTO_OFFSET_FOR_LEADER_EPOCH_H
#define KW_PROTO_OFFSET_FOR_LEADER_EPOCH_H

#include "proto/api.h"

extern const kw_api kw_offset_for_leader_epoch_api;

typedef struct {
    int32_t partition;
    int32_t current_leader_epoch; /* -1 for none. */
    int32_t leader_epoch;         /* The one asked about. */
} kw_offset_for_leader_epoch_request_partition;

typedef struct {
    kw_bytes topic;
    kw_offset_for_leader_epoch_request_partition *partitions;
    size_t partition_count;
} kw_offset_for_leader_epoch_request_topic;

typedef struct {
    int32_t replica_id; /* -1 from a client. */
    kw_offset_for_leader_epoch_request_topic *topics;
    size_t topic_count;
} kw_offset_for_leader_epoch_request;

typedef struct {
    int16_t error_code;
    int32_t partition;
    int32_t leader_epoch; /* -1 if unknown, as is the offset. */
    int64_t end_offset;
} kw_offset_for_leader_epoch_response_partition;

typedef struct {
    kw_bytes topic;
    kw_offset_for_leader_epoch_response_partition *partitions;
    size_t partition_count;
} kw_offset_for_leader_epoch_response_topic;

typedef struct {
    int32_t throttle_time_ms;
    kw_offset_for_leader_epoch_response_topic *topics;
    size_t topic_count;
} kw_offset_for_leader_epoch_response;

#endif
