#include "proto/find_coordinator.h"

static void request_key(kw_wire *wire, void *value) { kw_wire_string(wire, value); }

static void request_body(kw_wire *wire, void *value) {
    kw_find_coordinator_request *request = value;
    kw_array keys = KW_ARRAY(request->coordinator_keys, request->coordinator_key_count);
    if (wire->version <= 3) kw_wire_single(wire, keys, request_key);
    kw_wire_i8(wire, &request->key_type);
    if (wire->version >= 4) kw_wire_array(wire, keys, request_key);
    kw_wire_no_tags(wire);
}

/* Before v4 these are fields of the response itself, in another order. */
static void only_coordinator(kw_wire *wire, void *value) {
    kw_find_coordinator_response_coordinator *coordinator = value;
    if (wire->reading) coordinator->key = kw_bytes_of("");
    kw_wire_i16(wire, &coordinator->error_code);
    kw_wire_nullable_string(wire, &coordinator->error_message);
    kw_wire_i32(wire, &coordinator->node_id);
    kw_wire_string(wire, &coordinator->host);
    kw_wire_i32(wire, &coordinator->port);
}

static void response_coordinator(kw_wire *wire, void *value) {
    kw_find_coordinator_response_coordinator *coordinator = value;
    kw_wire_string(wire, &coordinator->key);
    kw_wire_i32(wire, &coordinator->node_id);
    kw_wire_string(wire, &coordinator->host);
    kw_wire_i32(wire, &coordinator->port);
    kw_wire_i16(wire, &coordinator->error_code);
    kw_wire_nullable_string(wire, &coordinator->error_message);
    kw_wire_no_tags(wire);
}

static void response_body(kw_wire *wire, void *value) {
    kw_find_coordinator_response *response = value;
    kw_array coordinators = KW_ARRAY(response->coordinators, response->coordinator_count);
    kw_wire_i32(wire, &response->throttle_time_ms);
    if (wire->version <= 3) kw_wire_single(wire, coordinators, only_coordinator);
    if (wire->version >= 4) kw_wire_array(wire, coordinators, response_coordinator);
    kw_wire_no_tags(wire);
}

const kw_api kw_find_coordinator_api = {
    .name = "FindCoordinator",
    .key = 10,
    .min_version = 1,
    .max_version = 4,
    .flexible_version = 3,
    .request = request_body,
    .response = response_body,
    .request_size = sizeof(kw_find_coordinator_request),
    .response_size = sizeof(kw_find_coordinator_response),
    .throttle_offset = offsetof(kw_find_coordinator_response, throttle_time_ms),
};
