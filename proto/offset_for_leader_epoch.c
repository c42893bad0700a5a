#include "proto/offset_for_leader_epoch.h"

static void request_partition(kw_wire *wire, void *value) {
    kw_offset_for_leader_epoch_request_partition *partition = value;
    kw_wire_i32(wire, &partition->partition);
    kw_wire_i32(wire, &partition->current_leader_epoch);
    kw_wire_i32(wire, &partition->leader_epoch);
    kw_wire_no_tags(wire);
}

static void request_topic(kw_wire *wire, void *value) {
    kw_offset_for_leader_epoch_request_topic *topic = value;
    kw_wire_string(wire, &topic->topic);
    kw_wire_array(wire, KW_ARRAY(topic->partitions, topic->partition_count), request_partition);
    kw_wire_no_tags(wire);
}

static void request_body(kw_wire *wire, void *value) {
    kw_offset_for_leader_epoch_request *request = value;
    kw_wire_i32(wire, &request->replica_id);
    kw_wire_array(wire, KW_ARRAY(request->topics, request->topic_count), request_topic);
    kw_wire_no_tags(wire);
}

static void response_partition(kw_wire *wire, void *value) {
    kw_offset_for_leader_epoch_response_partition *partition = value;
    kw_wire_i16(wire, &partition->error_code);
    kw_wire_i32(wire, &partition->partition);
    kw_wire_i32(wire, &partition->leader_epoch);
    kw_wire_i64(wire, &partition->end_offset);
    kw_wire_no_tags(wire);
}

static void response_topic(kw_wire *wire, void *value) {
    kw_offset_for_leader_epoch_response_topic *topic = value;
    kw_wire_string(wire, &topic->topic);
    kw_wire_array(wire, KW_ARRAY(topic->partitions, topic->partition_count), response_partition);
    kw_wire_no_tags(wire);
}

static void response_body(kw_wire *wire, void *value) {
    kw_offset_for_leader_epoch_response *response = value;
    kw_wire_i32(wire, &response->throttle_time_ms);
    kw_wire_array(wire, KW_ARRAY(response->topics, response->topic_count), response_topic);
    kw_wire_no_tags(wire);
}

const kw_api kw_offset_for_leader_epoch_api = {
    .name = "OffsetForLeaderEpoch",
    .key = 23,
    .min_version = 3,
    .max_version = 4,
    .flexible_version = 4,
    .request = request_body,
    .response = response_body,
    .request_size = sizeof(kw_offset_for_leader_epoch_request),
    .response_size = sizeof(kw_offset_for_leader_epoch_response),
    .throttle_offset = offsetof(kw_offset_for_leader_epoch_response, throttle_time_ms),
};
