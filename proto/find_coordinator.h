/* FindCoordinator: the broker in charge of a group or a transactional id. */
#ifndef KW_PROTO_FIND_COORDINATOR_H
#define KW_PROTO_FIND_COORDINATOR_H

#include "proto/api.h"

extern const kw_api kw_find_coordinator_api;

#define KW_COORDINATOR_OF_GROUP 0
#define KW_COORDINATOR_OF_TRANSACTION 1

/* All versions take the shape of v4. Before it, each array has exactly one item. */

typedef struct {
    int8_t key_type;
    kw_bytes *coordinator_keys;
    size_t coordinator_key_count;
} kw_find_coordinator_request;

typedef struct {
    kw_bytes key; /* v4+ */
    int32_t node_id;
    kw_bytes host;
    int32_t port;
    int16_t error_code;
    kw_bytes error_message; /* Nullable. */
} kw_find_coordinator_response_coordinator;

typedef struct {
    int32_t throttle_time_ms;
    kw_find_coordinator_response_coordinator *coordinators;
    size_t coordinator_count;
} kw_find_coordinator_response;

#endif
