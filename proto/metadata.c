#include "proto/metadata.h"

static void request_topic(kw_wire *wire, void *value) {
    kw_metadata_request_topic *topic = value;
    if (wire->version >= 10) kw_wire_uuid(wire, &topic->topic_id);
    (wire->version >= 10 ? kw_wire_nullable_string : kw_wire_string)(wire, &topic->name);
    kw_wire_no_tags(wire);
}

static void request_body(kw_wire *wire, void *value) {
    kw_metadata_request *request = value;
    kw_wire_nullable_array(wire, KW_ARRAY(request->topics, request->topic_count), &request->all_topics,
                           request_topic);
    kw_wire_bool(wire, &request->allow_auto_topic_creation);
    if (wire->version >= 8 && wire->version <= 10)
        kw_wire_bool(wire, &request->include_cluster_authorized_operations);
    if (wire->version >= 8) kw_wire_bool(wire, &request->include_topic_authorized_operations);
    kw_wire_no_tags(wire);
}

static void response_partition(kw_wire *wire, void *value) {
    kw_metadata_response_partition *partition = value;
    kw_wire_i16(wire, &partition->error_code);
    kw_wire_i32(wire, &partition->partition_index);
    kw_wire_i32(wire, &partition->leader_id);
    kw_wire_i32_if(wire, wire->version >= 7, &partition->leader_epoch, -1);
    kw_wire_i32_array(wire, &partition->replica_nodes, &partition->replica_node_count);
    kw_wire_i32_array(wire, &partition->isr_nodes, &partition->isr_node_count);
    if (wire->version >= 5)
        kw_wire_i32_array(wire, &partition->offline_replicas, &partition->offline_replica_count);
    kw_wire_no_tags(wire);
}

static void response_topic(kw_wire *wire, void *value) {
    kw_metadata_response_topic *topic = value;
    kw_wire_i16(wire, &topic->error_code);
    (wire->version >= 12 ? kw_wire_nullable_string : kw_wire_string)(wire, &topic->name);
    if (wire->version >= 10) kw_wire_uuid(wire, &topic->topic_id);
    kw_wire_bool(wire, &topic->is_internal);
    kw_wire_array(wire, KW_ARRAY(topic->partitions, topic->partition_count), response_partition);
    kw_wire_i32_if(wire, wire->version >= 8, &topic->topic_authorized_operations, INT32_MIN);
    kw_wire_no_tags(wire);
}

static void response_body(kw_wire *wire, void *value) {
    kw_metadata_response *response = value;
    kw_wire_i32(wire, &response->throttle_time_ms);
    kw_wire_node_endpoints(wire, &KW_ARRAY(response->brokers, response->broker_count));
    kw_wire_nullable_string(wire, &response->cluster_id);
    kw_wire_i32(wire, &response->controller_id);
    kw_wire_array(wire, KW_ARRAY(response->topics, response->topic_count), response_topic);
    kw_wire_i32_if(wire, wire->version >= 8 && wire->version <= 10, &response->cluster_authorized_operations,
                   INT32_MIN);
    if (wire->version >= 13) kw_wire_i16(wire, &response->error_code);
    kw_wire_no_tags(wire);
}

const kw_api kw_metadata_api = {
    .name = "Metadata",
    .key = 3,
    .min_version = 4,
    .max_version = 13,
    .flexible_version = 9,
    .request = request_body,
    .response = response_body,
    .request_size = sizeof(kw_metadata_request),
    .response_size = sizeof(kw_metadata_response),
    .throttle_offset = offsetof(kw_metadata_response, throttle_time_ms),
};
