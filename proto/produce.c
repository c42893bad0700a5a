#include "proto/produce.h"

static void request_partition(kw_wire *wire, void *value) {
    kw_produce_request_partition *partition = value;
    kw_wire_i32(wire, &partition->index);
    kw_wire_records(wire, &partition->records);
    kw_wire_no_tags(wire);
}

static void request_topic(kw_wire *wire, void *value) {
    kw_produce_request_topic *topic = value;
    kw_wire_string_if(wire, wire->version < KW_PRODUCE_TOPIC_ID_VERSION, &topic->name);
    if (wire->version >= KW_PRODUCE_TOPIC_ID_VERSION) kw_wire_uuid(wire, &topic->topic_id);
    kw_wire_array(wire, KW_ARRAY(topic->partitions, topic->partition_count), request_partition);
    kw_wire_no_tags(wire);
}

static void request_body(kw_wire *wire, void *value) {
    kw_produce_request *request = value;
    kw_wire_nullable_string(wire, &request->transactional_id);
    kw_wire_i16(wire, &request->acks);
    kw_wire_i32(wire, &request->timeout_ms);
    kw_wire_array(wire, KW_ARRAY(request->topics, request->topic_count), request_topic);
    kw_wire_no_tags(wire);
}

static void record_error(kw_wire *wire, void *value) {
    kw_produce_response_record_error *error = value;
    kw_wire_i32(wire, &error->batch_index);
    kw_wire_nullable_string(wire, &error->batch_index_error_message);
    kw_wire_no_tags(wire);
}

static void response_partition(kw_wire *wire, void *value) {
    kw_produce_response_partition *partition = value;
    kw_wire_i32(wire, &partition->index);
    kw_wire_i16(wire, &partition->error_code);
    kw_wire_i64(wire, &partition->base_offset);
    kw_wire_i64(wire, &partition->log_append_time_ms);
    kw_wire_i64_if(wire, wire->version >= 5, &partition->log_start_offset, -1);
    if (wire->version >= 8)
        kw_wire_array(wire, KW_ARRAY(partition->record_errors, partition->record_error_count), record_error);
    if (wire->version >= 8) kw_wire_nullable_string(wire, &partition->error_message);

    if (wire->reading) partition->current_leader = KW_NO_LEADER_HINT;
    const kw_tag tags[] = {
        {0, 10, kw_leader_hint_given(partition->current_leader), kw_wire_leader_hint,
         &partition->current_leader},
    };
    kw_wire_tags(wire, tags, KW_COUNT_OF(tags));
}

static void response_topic(kw_wire *wire, void *value) {
    kw_produce_response_topic *topic = value;
    kw_wire_string_if(wire, wire->version < KW_PRODUCE_TOPIC_ID_VERSION, &topic->name);
    if (wire->version >= KW_PRODUCE_TOPIC_ID_VERSION) kw_wire_uuid(wire, &topic->topic_id);
    kw_wire_array(wire, KW_ARRAY(topic->partitions, topic->partition_count), response_partition);
    kw_wire_no_tags(wire);
}

static void response_body(kw_wire *wire, void *value) {
    kw_produce_response *response = value;
    kw_wire_array(wire, KW_ARRAY(response->topics, response->topic_count), response_topic);
    kw_wire_i32(wire, &response->throttle_time_ms);

    kw_array nodes = KW_ARRAY(response->node_endpoints, response->node_endpoint_count);
    const kw_tag tags[] = {{0, 10, response->node_endpoint_count > 0, kw_wire_node_endpoints, &nodes}};
    kw_wire_tags(wire, tags, KW_COUNT_OF(tags));
}

const kw_api kw_produce_api = {
    .name = "Produce",
    .key = 0,
    .min_version = 3,
    .max_version = 13,
    .flexible_version = 9,
    .request = request_body,
    .response = response_body,
    .request_size = sizeof(kw_produce_request),
    .response_size = sizeof(kw_produce_response),
    .throttle_offset = offsetof(kw_produce_response, throttle_time_ms),
};
