#include "proto/sasl_authenticate.h"

static void request_body(kw_wire *wire, void *value) {
    kw_sasl_authenticate_request *request = value;
    kw_wire_bytes(wire, &request->auth_bytes);
    kw_wire_no_tags(wire);
}

static void response_body(kw_wire *wire, void *value) {
    kw_sasl_authenticate_response *response = value;
    kw_wire_i16(wire, &response->error_code);
    kw_wire_nullable_string(wire, &response->error_message);
    kw_wire_bytes(wire, &response->auth_bytes);
    if (wire->version >= 1) kw_wire_i64(wire, &response->session_lifetime_ms);
    kw_wire_no_tags(wire);
}

const kw_api kw_sasl_authenticate_api = {
    .name = "SaslAuthenticate",
    .key = 36,
    .min_version = 0,
    .max_version = 2,
    .flexible_version = 2,
    .request = request_body,
    .response = response_body,
    .request_size = sizeof(kw_sasl_authenticate_request),
    .response_size = sizeof(kw_sasl_authenticate_response),
    .throttle_offset = KW_NO_THROTTLE,
};
