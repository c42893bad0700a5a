#include "proto/node.h"

void kw_wire_leader_hint(kw_wire *wire, void *hint) {
    kw_leader_hint *leader = hint;
    kw_wire_i32(wire, &leader->leader_id);
    kw_wire_i32(wire, &leader->leader_epoch);
    kw_wire_no_tags(wire);
}

static void node_endpoint(kw_wire *wire, void *value) {
    kw_node_endpoint *node = value;
    kw_wire_i32(wire, &node->node_id);
    kw_wire_string(wire, &node->host);
    kw_wire_i32(wire, &node->port);
    kw_wire_nullable_string(wire, &node->rack);
    kw_wire_no_tags(wire);
}

void kw_wire_node_endpoints(kw_wire *wire, void *array) {
    kw_wire_array(wire, *(kw_array *)array, node_endpoint);
}
