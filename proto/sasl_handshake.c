#include "proto/sasl_handshake.h"

#include "base/error.h"
#include "base/text.h"

static void request_body(kw_wire *wire, void *value) {
    kw_sasl_handshake_request *request = value;
    kw_wire_string(wire, &request->mechanism);
}

static void mechanism(kw_wire *wire, void *value) { kw_wire_string(wire, value); }

static void response_body(kw_wire *wire, void *value) {
    kw_sasl_handshake_response *response = value;
    kw_wire_i16(wire, &response->error_code);
    kw_wire_array(wire, KW_ARRAY(response->mechanisms, response->mechanism_count), mechanism);
}

/* With v0, tokens travel outside Kafka's frames and a refusal has no words. */
const kw_api kw_sasl_handshake_api = {
    .name = "SaslHandshake",
    .key = 17,
    .min_version = 1,
    .max_version = 1,
    .flexible_version = INT16_MAX,
    .request = request_body,
    .response = response_body,
    .request_size = sizeof(kw_sasl_handshake_request),
    .response_size = sizeof(kw_sasl_handshake_response),
    .throttle_offset = KW_NO_THROTTLE,
};

void kw_sasl_handshake_list(const kw_sasl_handshake_response *response, kw_error *err) {
    if (response->mechanism_count == 0) kw_error_append(err, "none");
    for (size_t i = 0; i < KW_MIN(response->mechanism_count, 12); i++) {
        kw_bytes name = {response->mechanisms[i].data, KW_MIN(response->mechanisms[i].size, 24)};
        kw_error_append(err, "%s%.*s", i ? ", " : "", KW_TEXT_ARG(name));
    }
}
