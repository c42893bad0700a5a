#include "proto/end_txn.h"

static void request_body(kw_wire *wire, void *value) {
    kw_end_txn_request *request = value;
    kw_wire_string(wire, &request->transactional_id);
    kw_wire_i64(wire, &request->producer_id);
    kw_wire_i16(wire, &request->producer_epoch);
    kw_wire_bool(wire, &request->committed);
    kw_wire_no_tags(wire);
}

static void response_body(kw_wire *wire, void *value) {
    kw_end_txn_response *response = value;
    kw_wire_i32(wire, &response->throttle_time_ms);
    kw_wire_i16(wire, &response->error_code);
    kw_wire_i64_if(wire, wire->version >= 5, &response->producer_id, -1);
    kw_wire_i16_if(wire, wire->version >= 5, &response->producer_epoch, -1);
    kw_wire_no_tags(wire);
}

const kw_api kw_end_txn_api = {
    .name = "EndTxn",
    .key = 26,
    .min_version = 0,
    .max_version = 5,
    .flexible_version = 3,
    .request = request_body,
    .response = response_body,
    .request_size = sizeof(kw_end_txn_request),
    .response_size = sizeof(kw_end_txn_response),
    .throttle_offset = offsetof(kw_end_txn_response, throttle_time_ms),
};
