#include "proto/list_offsets.h"

static void request_partition(kw_wire *wire, void *value) {
    kw_list_offsets_request_partition *partition = value;
    kw_wire_i32(wire, &partition->partition_index);
    kw_wire_i32_if(wire, wire->version >= 4, &partition->current_leader_epoch, -1);
    kw_wire_i64(wire, &partition->timestamp);
    kw_wire_no_tags(wire);
}

static void request_topic(kw_wire *wire, void *value) {
    kw_list_offsets_request_topic *topic = value;
    kw_wire_string(wire, &topic->name);
    kw_wire_array(wire, KW_ARRAY(topic->partitions, topic->partition_count), request_partition);
    kw_wire_no_tags(wire);
}

static void request_body(kw_wire *wire, void *value) {
    kw_list_offsets_request *request = value;
    kw_wire_i32(wire, &request->replica_id);
    kw_wire_i8(wire, &request->isolation_level);
    kw_wire_array(wire, KW_ARRAY(request->topics, request->topic_count), request_topic);
    if (wire->version >= 10) kw_wire_i32(wire, &request->timeout_ms);
    kw_wire_no_tags(wire);
}

static void response_partition(kw_wire *wire, void *value) {
    kw_list_offsets_response_partition *partition = value;
    kw_wire_i32(wire, &partition->partition_index);
    kw_wire_i16(wire, &partition->error_code);
    kw_wire_i64(wire, &partition->timestamp);
    kw_wire_i64(wire, &partition->offset);
    kw_wire_i32_if(wire, wire->version >= 4, &partition->leader_epoch, -1);
    kw_wire_no_tags(wire);
}

static void response_topic(kw_wire *wire, void *value) {
    kw_list_offsets_response_topic *topic = value;
    kw_wire_string(wire, &topic->name);
    kw_wire_array(wire, KW_ARRAY(topic->partitions, topic->partition_count), response_partition);
    kw_wire_no_tags(wire);
}

static void response_body(kw_wire *wire, void *value) {
    kw_list_offsets_response *response = value;
    kw_wire_i32(wire, &response->throttle_time_ms);
    kw_wire_array(wire, KW_ARRAY(response->topics, response->topic_count), response_topic);
    kw_wire_no_tags(wire);
}

const kw_api kw_list_offsets_api = {
    .name = "ListOffsets",
    .key = 2,
    .min_version = 2,
    .max_version = 10,
    .flexible_version = 6,
    .request = request_body,
    .response = response_body,
    .request_size = sizeof(kw_list_offsets_request),
    .response_size = sizeof(kw_list_offsets_response),
    .throttle_offset = offsetof(kw_list_offsets_response, throttle_time_ms),
};
