#include "proto/init_producer_id.h"

static void request_body(kw_wire *wire, void *value) {
    kw_init_producer_id_request *request = value;
    kw_wire_nullable_string(wire, &request->transactional_id);
    kw_wire_i32(wire, &request->transaction_timeout_ms);
    kw_wire_i64_if(wire, wire->version >= 3, &request->producer_id, -1);
    kw_wire_i16_if(wire, wire->version >= 3, &request->producer_epoch, -1);
    kw_wire_no_tags(wire);
}

static void response_body(kw_wire *wire, void *value) {
    kw_init_producer_id_response *response = value;
    kw_wire_i32(wire, &response->throttle_time_ms);
    kw_wire_i16(wire, &response->error_code);
    kw_wire_i64(wire, &response->producer_id);
    kw_wire_i16(wire, &response->producer_epoch);
    kw_wire_no_tags(wire);
}

const kw_api kw_init_producer_id_api = {
    .name = "InitProducerId",
    .key = 22,
    .min_version = 0,
    .max_version = 5,
    .flexible_version = 2,
    .request = request_body,
    .response = response_body,
    .request_size = sizeof(kw_init_producer_id_request),
    .response_size = sizeof(kw_init_producer_id_response),
    .throttle_offset = offsetof(kw_init_producer_id_response, throttle_time_ms),
};
