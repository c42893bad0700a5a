#include "proto/fetch.h"

static void request_partition(kw_wire *wire, void *value) {
    kw_fetch_request_partition *partition = value;
    kw_wire_i32(wire, &partition->partition);
    kw_wire_i32_if(wire, wire->version >= 9, &partition->current_leader_epoch, -1);
    kw_wire_i64(wire, &partition->fetch_offset);
    kw_wire_i32_if(wire, wire->version >= 12, &partition->last_fetched_epoch, -1);
    kw_wire_i64_if(wire, wire->version >= 5, &partition->log_start_offset, -1);
    kw_wire_i32(wire, &partition->partition_max_bytes);
    kw_wire_no_tags(wire);
}

static void request_topic(kw_wire *wire, void *value) {
    kw_fetch_request_topic *topic = value;
    kw_wire_string_if(wire, wire->version < KW_FETCH_TOPIC_ID_VERSION, &topic->topic);
    if (wire->version >= KW_FETCH_TOPIC_ID_VERSION) kw_wire_uuid(wire, &topic->topic_id);
    kw_wire_array(wire, KW_ARRAY(topic->partitions, topic->partition_count), request_partition);
    kw_wire_no_tags(wire);
}

static void request_forgotten_topic(kw_wire *wire, void *value) {
    kw_fetch_request_forgotten_topic *topic = value;
    kw_wire_string_if(wire, wire->version < KW_FETCH_TOPIC_ID_VERSION, &topic->topic);
    if (wire->version >= KW_FETCH_TOPIC_ID_VERSION) kw_wire_uuid(wire, &topic->topic_id);
    kw_wire_i32_array(wire, &topic->partitions, &topic->partition_count);
    kw_wire_no_tags(wire);
}

static void cluster_id(kw_wire *wire, void *value) { kw_wire_nullable_string(wire, value); }

static void replica_state(kw_wire *wire, void *value) {
    kw_fetch_request *request = value;
    kw_wire_i32(wire, &request->replica_id);
    kw_wire_i64(wire, &request->replica_epoch);
    kw_wire_no_tags(wire);
}

static void request_body(kw_wire *wire, void *value) {
    kw_fetch_request *request = value;
    kw_wire_i32_if(wire, wire->version <= 14, &request->replica_id, -1);
    kw_wire_i32(wire, &request->max_wait_ms);
    kw_wire_i32(wire, &request->min_bytes);
    kw_wire_i32(wire, &request->max_bytes);
    kw_wire_i8(wire, &request->isolation_level);
    if (wire->version >= 7) kw_wire_i32(wire, &request->session_id);
    kw_wire_i32_if(wire, wire->version >= 7, &request->session_epoch, -1);
    kw_wire_array(wire, KW_ARRAY(request->topics, request->topic_count), request_topic);
    if (wire->version >= 7)
        kw_wire_array(wire, KW_ARRAY(request->forgotten_topics, request->forgotten_topic_count),
                      request_forgotten_topic);
    kw_wire_string_if(wire, wire->version >= 11, &request->rack_id);

    if (wire->reading) request->replica_epoch = -1;
    const kw_tag tags[] = {
        {0, 12, request->cluster_id.data != NULL, cluster_id, &request->cluster_id},
        {1, 15, request->replica_id != -1, replica_state, request},
    };
    kw_wire_tags(wire, tags, KW_COUNT_OF(tags));
}

static void aborted_transaction(kw_wire *wire, void *value) {
    kw_fetch_response_aborted_transaction *transaction = value;
    kw_wire_i64(wire, &transaction->producer_id);
    kw_wire_i64(wire, &transaction->first_offset);
    kw_wire_no_tags(wire);
}

static void diverging_epoch(kw_wire *wire, void *value) {
    kw_fetch_response_epoch_end *end = value;
    kw_wire_i32(wire, &end->epoch);
    kw_wire_i64(wire, &end->end_offset);
    kw_wire_no_tags(wire);
}

static void snapshot_id(kw_wire *wire, void *value) {
    kw_fetch_response_epoch_end *end = value;
    kw_wire_i64(wire, &end->end_offset);
    kw_wire_i32(wire, &end->epoch);
    kw_wire_no_tags(wire);
}

static bool is_given(kw_fetch_response_epoch_end end) { return end.epoch != -1 || end.end_offset != -1; }

static void response_partition(kw_wire *wire, void *value) {
    kw_fetch_response_partition *partition = value;
    kw_wire_i32(wire, &partition->partition_index);
    kw_wire_i16(wire, &partition->error_code);
    kw_wire_i64(wire, &partition->high_watermark);
    kw_wire_i64(wire, &partition->last_stable_offset);
    kw_wire_i64_if(wire, wire->version >= 5, &partition->log_start_offset, -1);
    kw_wire_nullable_array(wire,
                           KW_ARRAY(partition->aborted_transactions, partition->aborted_transaction_count),
                           &partition->aborted_transactions_null, aborted_transaction);
    kw_wire_i32_if(wire, wire->version >= 11, &partition->preferred_read_replica, -1);
    kw_wire_records(wire, &partition->records);

    if (wire->reading) {
        partition->diverging_epoch = partition->snapshot_id = (kw_fetch_response_epoch_end){-1, -1};
        partition->current_leader = KW_NO_LEADER_HINT;
    }
    const kw_tag tags[] = {
        {0, 12, is_given(partition->diverging_epoch), diverging_epoch, &partition->diverging_epoch},
        {1, 12, kw_leader_hint_given(partition->current_leader), kw_wire_leader_hint,
         &partition->current_leader},
        {2, 12, is_given(partition->snapshot_id), snapshot_id, &partition->snapshot_id},
    };
    kw_wire_tags(wire, tags, KW_COUNT_OF(tags));
}

static void response_topic(kw_wire *wire, void *value) {
    kw_fetch_response_topic *topic = value;
    kw_wire_string_if(wire, wire->version < KW_FETCH_TOPIC_ID_VERSION, &topic->topic);
    if (wire->version >= KW_FETCH_TOPIC_ID_VERSION) kw_wire_uuid(wire, &topic->topic_id);
    kw_wire_array(wire, KW_ARRAY(topic->partitions, topic->partition_count), response_partition);
    kw_wire_no_tags(wire);
}

static void response_body(kw_wire *wire, void *value) {
    kw_fetch_response *response = value;
    kw_wire_i32(wire, &response->throttle_time_ms);
    if (wire->version >= 7) kw_wire_i16(wire, &response->error_code);
    if (wire->version >= 7) kw_wire_i32(wire, &response->session_id);
    kw_wire_array(wire, KW_ARRAY(response->topics, response->topic_count), response_topic);

    kw_array nodes = KW_ARRAY(response->node_endpoints, response->node_endpoint_count);
    const kw_tag tags[] = {{0, 16, response->node_endpoint_count > 0, kw_wire_node_endpoints, &nodes}};
    kw_wire_tags(wire, tags, KW_COUNT_OF(tags));
}

const kw_api kw_fetch_api = {
    .name = "Fetch",
    .key = 1,
    .min_version = 4,
    .max_version = 16,
    .flexible_version = 12,
    .request = request_body,
    .response = response_body,
    .request_size = sizeof(kw_fetch_request),
    .response_size = sizeof(kw_fetch_response),
    .throttle_offset = offsetof(kw_fetch_response, throttle_time_ms),
};
