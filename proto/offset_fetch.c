#include "proto/offset_fetch.h"

/* Before v8 the one group is no struct of its own, and so has no tags. */
static bool has_groups(const kw_wire *wire) { return wire->version >= 8; }

static void request_topic(kw_wire *wire, void *value) {
    kw_offset_fetch_request_topic *topic = value;
    kw_wire_string(wire, &topic->name);
    kw_wire_i32_array(wire, &topic->partition_indexes, &topic->partition_index_count);
    kw_wire_no_tags(wire);
}

static void request_group(kw_wire *wire, void *value) {
    kw_offset_fetch_request_group *group = value;
    kw_wire_string(wire, &group->group_id);
    if (wire->version >= 9) kw_wire_nullable_string(wire, &group->member_id);
    kw_wire_i32_if(wire, wire->version >= 9, &group->member_epoch, -1);
    kw_wire_nullable_array(wire, KW_ARRAY(group->topics, group->topic_count), &group->all_topics,
                           request_topic);
    if (has_groups(wire)) kw_wire_no_tags(wire);
}

static void request_body(kw_wire *wire, void *value) {
    kw_offset_fetch_request *request = value;
    kw_array groups = KW_ARRAY(request->groups, request->group_count);
    (has_groups(wire) ? kw_wire_array : kw_wire_single)(wire, groups, request_group);
    if (wire->version >= 7) kw_wire_bool(wire, &request->require_stable);
    kw_wire_no_tags(wire);
}

static void response_partition(kw_wire *wire, void *value) {
    kw_offset_fetch_response_partition *partition = value;
    kw_wire_i32(wire, &partition->partition_index);
    kw_wire_i64(wire, &partition->committed_offset);
    kw_wire_i32_if(wire, wire->version >= 5, &partition->committed_leader_epoch, -1);
    kw_wire_nullable_string(wire, &partition->metadata);
    kw_wire_i16(wire, &partition->error_code);
    kw_wire_no_tags(wire);
}

static void response_topic(kw_wire *wire, void *value) {
    kw_offset_fetch_response_topic *topic = value;
    kw_wire_string(wire, &topic->name);
    kw_wire_array(wire, KW_ARRAY(topic->partitions, topic->partition_count), response_partition);
    kw_wire_no_tags(wire);
}

static void response_group(kw_wire *wire, void *value) {
    kw_offset_fetch_response_group *group = value;
    kw_wire_string_if(wire, has_groups(wire), &group->group_id);
    kw_wire_array(wire, KW_ARRAY(group->topics, group->topic_count), response_topic);
    kw_wire_i16(wire, &group->error_code);
    if (has_groups(wire)) kw_wire_no_tags(wire);
}

static void response_body(kw_wire *wire, void *value) {
    kw_offset_fetch_response *response = value;
    kw_array groups = KW_ARRAY(response->groups, response->group_count);
    if (wire->version >= 3) kw_wire_i32(wire, &response->throttle_time_ms);
    (has_groups(wire) ? kw_wire_array : kw_wire_single)(wire, groups, response_group);
    kw_wire_no_tags(wire);
}

const kw_api kw_offset_fetch_api = {
    .name = "OffsetFetch",
    .key = 9,
    .min_version = 2,
    .max_version = 9,
    .flexible_version = 6,
    .request = request_body,
    .response = response_body,
    .request_size = sizeof(kw_offset_fetch_request),
    .response_size = sizeof(kw_offset_fetch_response),
    .throttle_offset = offsetof(kw_offset_fetch_response, throttle_time_ms),
};
