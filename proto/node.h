/* How Metadata, Fetch and Produce describe brokers and leaders. */
#ifndef KW_PROTO_NODE_H
#define KW_PROTO_NODE_H

#include "proto/api.h"

typedef struct kw_node_endpoint {
    int32_t node_id;
    kw_bytes host;
    int32_t port;
    kw_bytes rack; /* Nullable. */
} kw_node_endpoint;

/* Where a partition's leader has gone (KIP-951). Both -1 for none. */
typedef struct kw_leader_hint {
    int32_t leader_id, leader_epoch;
} kw_leader_hint;

#define KW_NO_LEADER_HINT ((kw_leader_hint){-1, -1})

static inline bool kw_leader_hint_given(kw_leader_hint hint) {
    return hint.leader_id != -1 || hint.leader_epoch != -1;
}

void kw_wire_leader_hint(kw_wire *wire, void *hint);

/* `array` is a kw_array of kw_node_endpoint. */
void kw_wire_node_endpoints(kw_wire *wire, void *array);

#endif
