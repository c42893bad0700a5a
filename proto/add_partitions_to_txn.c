#include "proto/add_partitions_to_txn.h"

static void request_topic(kw_wire *wire, void *value) {
    kw_add_partitions_to_txn_request_topic *topic = value;
    kw_wire_string(wire, &topic->name);
    kw_wire_i32_array(wire, &topic->partitions, &topic->partition_count);
    kw_wire_no_tags(wire);
}

static void request_body(kw_wire *wire, void *value) {
    kw_add_partitions_to_txn_request *request = value;
    kw_wire_string(wire, &request->transactional_id);
    kw_wire_i64(wire, &request->producer_id);
    kw_wire_i16(wire, &request->producer_epoch);
    kw_wire_array(wire, KW_ARRAY(request->topics, request->topic_count), request_topic);
    kw_wire_no_tags(wire);
}

static void response_partition(kw_wire *wire, void *value) {
    kw_add_partitions_to_txn_response_partition *partition = value;
    kw_wire_i32(wire, &partition->partition_index);
    kw_wire_i16(wire, &partition->partition_error_code);
    kw_wire_no_tags(wire);
}

static void response_topic(kw_wire *wire, void *value) {
    kw_add_partitions_to_txn_response_topic *topic = value;
    kw_wire_string(wire, &topic->name);
    kw_wire_array(wire, KW_ARRAY(topic->partitions, topic->partition_count), response_partition);
    kw_wire_no_tags(wire);
}

static void response_body(kw_wire *wire, void *value) {
    kw_add_partitions_to_txn_response *response = value;
    kw_wire_i32(wire, &response->throttle_time_ms);
    kw_wire_array(wire, KW_ARRAY(response->topics, response->topic_count), response_topic);
    kw_wire_no_tags(wire);
}

const kw_api kw_add_partitions_to_txn_api = {
    .name = "AddPartitionsToTxn",
    .key = 24,
    .min_version = 0,
    .max_version = 3,
    .flexible_version = 3,
    .request = request_body,
    .response = response_body,
    .request_size = sizeof(kw_add_partitions_to_txn_request),
    .response_size = sizeof(kw_add_partitions_to_txn_response),
    .throttle_offset = offsetof(kw_add_partitions_to_txn_response, throttle_time_ms),
};
