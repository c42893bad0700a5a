/* OffsetFetch: reads a group's stored offsets. */
#ifndef KW_PROTO_OFFSET_FETCH_H
#define KW_PROTO_OFFSET_FETCH_H

#include "proto/api.h"

extern const kw_api kw_offset_fetch_api;

/* All versions take the shape of v8. Before it, `groups` has exactly one item. */

typedef struct {
    kw_bytes name;
    int32_t *partition_indexes;
    size_t partition_index_count;
} kw_offset_fetch_request_topic;

typedef struct {
    kw_bytes group_id;
    kw_bytes member_id;   /* v9+, nullable. */
    int32_t member_epoch; /* v9+; -1 from outside the group. */
    bool all_topics;      /* Sends a null list in place of `topics`. */
    kw_offset_fetch_request_topic *topics;
    size_t topic_count;
} kw_offset_fetch_request_group;

typedef struct {
    kw_offset_fetch_request_group *groups;
    size_t group_count;
    bool require_stable; /* v7+ */
} kw_offset_fetch_request;

typedef struct {
    int32_t partition_index;
    int64_t committed_offset;       /* -1 if none is stored. */
    int32_t committed_leader_epoch; /* v5+, else -1. */
    kw_bytes metadata;              /* Nullable. */
    int16_t error_code;
} kw_offset_fetch_response_partition;

typedef struct {
    kw_bytes name;
    kw_offset_fetch_response_partition *partitions;
    size_t partition_count;
} kw_offset_fetch_response_topic;

typedef struct {
    kw_bytes group_id; /* v8+ */
    kw_offset_fetch_response_topic *topics;
    size_t topic_count;
    int16_t error_code;
} kw_offset_fetch_response_group;

typedef struct {
    int32_t throttle_time_ms; /* v3+ */
    kw_offset_fetch_response_group *groups;
    size_t group_count;
} kw_offset_fetch_response;

#endif
