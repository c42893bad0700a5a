#include "tests/wire/layout.h"

#include "proto/add_offsets_to_txn.h"
#include "proto/add_partitions_to_txn.h"
#include "proto/api_versions.h"
#include "proto/end_txn.h"
#include "proto/fetch.h"
#include "proto/find_coordinator.h"
#include "proto/init_producer_id.h"
#include "proto/list_offsets.h"
#include "proto/metadata.h"
#include "proto/offset_commit.h"
#include "proto/offset_fetch.h"
#include "proto/offset_for_leader_epoch.h"
#include "proto/produce.h"
#include "proto/sasl_authenticate.h"
#include "proto/sasl_handshake.h"
#include "proto/txn_offset_commit.h"

/* Names, types and places all come from the structs, so a table cannot give a field another's name. */
/* clang-format off */
#define KIND(value) _Generic(value, bool: IS_BOOL, int8_t: IS_I8, int16_t: IS_I16, int32_t: IS_I32, \
                             int64_t: IS_I64, kw_uuid: IS_UUID, kw_bytes: IS_BYTES, default: IS_STRUCT)
#define PLACE(field, value) \
    .name = #field, .kind = KIND(value), .size = sizeof(value), .offset = offsetof(OWNER, field)
#define ITEMS(field, count, list) PLACE(field, *((OWNER *)0)->field), \
    .members = list, .is_array = true, .count_offset = offsetof(OWNER, count)

#define STRUCT(field, list) {PLACE(field, ((OWNER *)0)->field), .members = list}
#define FIELD(field) STRUCT(field, NULL)
#define ARRAY(field, count, list) {ITEMS(field, count, list)}
#define NULLABLE_ARRAY(field, count, flag, list) \
    {ITEMS(field, count, list), .nullable = true, .null_offset = offsetof(OWNER, flag)}

#define OWNER kw_node_endpoint
static const layout_field node_endpoint[] = {
    FIELD(node_id), FIELD(host), FIELD(port), FIELD(rack), {0}};
#undef OWNER

#define OWNER kw_leader_hint
static const layout_field leader_hint[] = {
    FIELD(leader_id), FIELD(leader_epoch), {0}};
#undef OWNER

#define OWNER kw_api_versions_request
static const layout_field api_versions_request[] = {
    FIELD(client_software_name), FIELD(client_software_version), {0}};
#undef OWNER

#define OWNER kw_api_versions_response_key
static const layout_field api_versions_response_key[] = {
    FIELD(api_key), FIELD(min_version), FIELD(max_version), {0}};
#undef OWNER

#define OWNER kw_api_versions_response_supported_feature
static const layout_field api_versions_response_supported_feature[] = {
    FIELD(name), FIELD(min_version), FIELD(max_version), {0}};
#undef OWNER

#define OWNER kw_api_versions_response_finalized_feature
static const layout_field api_versions_response_finalized_feature[] = {
    FIELD(name), FIELD(max_version_level), FIELD(min_version_level), {0}};
#undef OWNER

#define OWNER kw_api_versions_response
static const layout_field api_versions_response[] = {
    FIELD(error_code), ARRAY(api_keys, api_key_count, api_versions_response_key), FIELD(throttle_time_ms),
    ARRAY(supported_features, supported_feature_count, api_versions_response_supported_feature),
    FIELD(finalized_features_epoch),
    ARRAY(finalized_features, finalized_feature_count, api_versions_response_finalized_feature),
    FIELD(zk_migration_ready), {0}};
#undef OWNER

#define OWNER kw_fetch_request_partition
static const layout_field fetch_request_partition[] = {
    FIELD(partition), FIELD(current_leader_epoch), FIELD(fetch_offset), FIELD(last_fetched_epoch),
    FIELD(log_start_offset), FIELD(partition_max_bytes), {0}};
#undef OWNER

#define OWNER kw_fetch_request_topic
static const layout_field fetch_request_topic[] = {
    FIELD(topic), FIELD(topic_id), ARRAY(partitions, partition_count, fetch_request_partition), {0}};
#undef OWNER

#define OWNER kw_fetch_request_forgotten_topic
static const layout_field fetch_request_forgotten_topic[] = {
    FIELD(topic), FIELD(topic_id), ARRAY(partitions, partition_count, NULL), {0}};
#undef OWNER

#define OWNER kw_fetch_request
static const layout_field fetch_request[] = {
    FIELD(cluster_id), FIELD(replica_id), FIELD(replica_epoch), FIELD(max_wait_ms), FIELD(min_bytes),
    FIELD(max_bytes), FIELD(isolation_level), FIELD(session_id), FIELD(session_epoch),
    ARRAY(topics, topic_count, fetch_request_topic),
    ARRAY(forgotten_topics, forgotten_topic_count, fetch_request_forgotten_topic), FIELD(rack_id), {0}};
#undef OWNER

#define OWNER kw_fetch_response_aborted_transaction
static const layout_field fetch_response_aborted_transaction[] = {
    FIELD(producer_id), FIELD(first_offset), {0}};
#undef OWNER

#define OWNER kw_fetch_response_epoch_end
static const layout_field fetch_response_epoch_end[] = {
    FIELD(epoch), FIELD(end_offset), {0}};
#undef OWNER

#define OWNER kw_fetch_response_partition
static const layout_field fetch_response_partition[] = {
    FIELD(partition_index), FIELD(error_code), FIELD(high_watermark), FIELD(last_stable_offset),
    FIELD(log_start_offset), STRUCT(diverging_epoch, fetch_response_epoch_end),
    STRUCT(snapshot_id, fetch_response_epoch_end), STRUCT(current_leader, leader_hint),
    NULLABLE_ARRAY(aborted_transactions, aborted_transaction_count, aborted_transactions_null,
    fetch_response_aborted_transaction), FIELD(preferred_read_replica), FIELD(records), {0}};
#undef OWNER

#define OWNER kw_fetch_response_topic
static const layout_field fetch_response_topic[] = {
    FIELD(topic), FIELD(topic_id), ARRAY(partitions, partition_count, fetch_response_partition), {0}};
#undef OWNER

#define OWNER kw_fetch_response
static const layout_field fetch_response[] = {
    FIELD(throttle_time_ms), FIELD(error_code), FIELD(session_id),
    ARRAY(topics, topic_count, fetch_response_topic),
    ARRAY(node_endpoints, node_endpoint_count, node_endpoint), {0}};
#undef OWNER

#define OWNER kw_find_coordinator_request
static const layout_field find_coordinator_request[] = {
    FIELD(key_type), ARRAY(coordinator_keys, coordinator_key_count, NULL), {0}};
#undef OWNER

#define OWNER kw_find_coordinator_response_coordinator
static const layout_field find_coordinator_response_coordinator[] = {
    FIELD(key), FIELD(node_id), FIELD(host), FIELD(port), FIELD(error_code), FIELD(error_message), {0}};
#undef OWNER

#define OWNER kw_find_coordinator_response
static const layout_field find_coordinator_response[] = {
    FIELD(throttle_time_ms), ARRAY(coordinators, coordinator_count, find_coordinator_response_coordinator),
    {0}};
#undef OWNER

#define OWNER kw_sasl_handshake_request
static const layout_field sasl_handshake_request[] = {
    FIELD(mechanism), {0}};
#undef OWNER

#define OWNER kw_sasl_handshake_response
static const layout_field sasl_handshake_response[] = {
    FIELD(error_code), ARRAY(mechanisms, mechanism_count, NULL), {0}};
#undef OWNER

#define OWNER kw_sasl_authenticate_request
static const layout_field sasl_authenticate_request[] = {
    FIELD(auth_bytes), {0}};
#undef OWNER

#define OWNER kw_sasl_authenticate_response
static const layout_field sasl_authenticate_response[] = {
    FIELD(error_code), FIELD(error_message), FIELD(auth_bytes), FIELD(session_lifetime_ms), {0}};
#undef OWNER

#define OWNER kw_init_producer_id_request
static const layout_field init_producer_id_request[] = {
    FIELD(transactional_id), FIELD(transaction_timeout_ms), FIELD(producer_id), FIELD(producer_epoch), {0}};
#undef OWNER

#define OWNER kw_init_producer_id_response
static const layout_field init_producer_id_response[] = {
    FIELD(throttle_time_ms), FIELD(error_code), FIELD(producer_id), FIELD(producer_epoch), {0}};
#undef OWNER

#define OWNER kw_list_offsets_request_partition
static const layout_field list_offsets_request_partition[] = {
    FIELD(partition_index), FIELD(current_leader_epoch), FIELD(timestamp), {0}};
#undef OWNER

#define OWNER kw_list_offsets_request_topic
static const layout_field list_offsets_request_topic[] = {
    FIELD(name), ARRAY(partitions, partition_count, list_offsets_request_partition), {0}};
#undef OWNER

#define OWNER kw_list_offsets_request
static const layout_field list_offsets_request[] = {
    FIELD(replica_id), FIELD(isolation_level), ARRAY(topics, topic_count, list_offsets_request_topic),
    FIELD(timeout_ms), {0}};
#undef OWNER

#define OWNER kw_list_offsets_response_partition
static const layout_field list_offsets_response_partition[] = {
    FIELD(partition_index), FIELD(error_code), FIELD(timestamp), FIELD(offset), FIELD(leader_epoch), {0}};
#undef OWNER

#define OWNER kw_list_offsets_response_topic
static const layout_field list_offsets_response_topic[] = {
    FIELD(name), ARRAY(partitions, partition_count, list_offsets_response_partition), {0}};
#undef OWNER

#define OWNER kw_list_offsets_response
static const layout_field list_offsets_response[] = {
    FIELD(throttle_time_ms), ARRAY(topics, topic_count, list_offsets_response_topic), {0}};
#undef OWNER

#define OWNER kw_metadata_request_topic
static const layout_field metadata_request_topic[] = {
    FIELD(topic_id), FIELD(name), {0}};
#undef OWNER

#define OWNER kw_metadata_request
static const layout_field metadata_request[] = {
    NULLABLE_ARRAY(topics, topic_count, all_topics, metadata_request_topic), FIELD(allow_auto_topic_creation),
    FIELD(include_cluster_authorized_operations), FIELD(include_topic_authorized_operations), {0}};
#undef OWNER

#define OWNER kw_metadata_response_partition
static const layout_field metadata_response_partition[] = {
    FIELD(error_code), FIELD(partition_index), FIELD(leader_id), FIELD(leader_epoch),
    ARRAY(replica_nodes, replica_node_count, NULL), ARRAY(isr_nodes, isr_node_count, NULL),
    ARRAY(offline_replicas, offline_replica_count, NULL), {0}};
#undef OWNER

#define OWNER kw_metadata_response_topic
static const layout_field metadata_response_topic[] = {
    FIELD(error_code), FIELD(name), FIELD(topic_id), FIELD(is_internal),
    ARRAY(partitions, partition_count, metadata_response_partition), FIELD(topic_authorized_operations), {0}};
#undef OWNER

#define OWNER kw_metadata_response
static const layout_field metadata_response[] = {
    FIELD(throttle_time_ms), ARRAY(brokers, broker_count, node_endpoint), FIELD(cluster_id),
    FIELD(controller_id), ARRAY(topics, topic_count, metadata_response_topic),
    FIELD(cluster_authorized_operations), FIELD(error_code), {0}};
#undef OWNER

#define OWNER kw_offset_commit_request_partition
static const layout_field offset_commit_request_partition[] = {
    FIELD(partition_index), FIELD(committed_offset), FIELD(committed_leader_epoch), FIELD(committed_metadata),
    {0}};
#undef OWNER

#define OWNER kw_offset_commit_request_topic
static const layout_field offset_commit_request_topic[] = {
    FIELD(name), ARRAY(partitions, partition_count, offset_commit_request_partition), {0}};
#undef OWNER

#define OWNER kw_offset_commit_request
static const layout_field offset_commit_request[] = {
    FIELD(group_id), FIELD(generation_id_or_member_epoch), FIELD(member_id), FIELD(group_instance_id),
    FIELD(retention_time_ms), ARRAY(topics, topic_count, offset_commit_request_topic), {0}};
#undef OWNER

#define OWNER kw_offset_commit_response_partition
static const layout_field offset_commit_response_partition[] = {
    FIELD(partition_index), FIELD(error_code), {0}};
#undef OWNER

#define OWNER kw_offset_commit_response_topic
static const layout_field offset_commit_response_topic[] = {
    FIELD(name), ARRAY(partitions, partition_count, offset_commit_response_partition), {0}};
#undef OWNER

#define OWNER kw_offset_commit_response
static const layout_field offset_commit_response[] = {
    FIELD(throttle_time_ms), ARRAY(topics, topic_count, offset_commit_response_topic), {0}};
#undef OWNER

#define OWNER kw_offset_fetch_request_topic
static const layout_field offset_fetch_request_topic[] = {
    FIELD(name), ARRAY(partition_indexes, partition_index_count, NULL), {0}};
#undef OWNER

#define OWNER kw_offset_fetch_request_group
static const layout_field offset_fetch_request_group[] = {
    FIELD(group_id), FIELD(member_id), FIELD(member_epoch), NULLABLE_ARRAY(topics, topic_count, all_topics,
    offset_fetch_request_topic), {0}};
#undef OWNER

#define OWNER kw_offset_fetch_request
static const layout_field offset_fetch_request[] = {
    ARRAY(groups, group_count, offset_fetch_request_group), FIELD(require_stable), {0}};
#undef OWNER

#define OWNER kw_offset_fetch_response_partition
static const layout_field offset_fetch_response_partition[] = {
    FIELD(partition_index), FIELD(committed_offset), FIELD(committed_leader_epoch), FIELD(metadata),
    FIELD(error_code), {0}};
#undef OWNER

#define OWNER kw_offset_fetch_response_topic
static const layout_field offset_fetch_response_topic[] = {
    FIELD(name), ARRAY(partitions, partition_count, offset_fetch_response_partition), {0}};
#undef OWNER

#define OWNER kw_offset_fetch_response_group
static const layout_field offset_fetch_response_group[] = {
    FIELD(group_id), ARRAY(topics, topic_count, offset_fetch_response_topic), FIELD(error_code), {0}};
#undef OWNER

#define OWNER kw_offset_fetch_response
static const layout_field offset_fetch_response[] = {
    FIELD(throttle_time_ms), ARRAY(groups, group_count, offset_fetch_response_group), {0}};
#undef OWNER

#define OWNER kw_offset_for_leader_epoch_request_partition
static const layout_field offset_for_leader_epoch_request_partition[] = {
    FIELD(partition), FIELD(current_leader_epoch), FIELD(leader_epoch), {0}};
#undef OWNER

#define OWNER kw_offset_for_leader_epoch_request_topic
static const layout_field offset_for_leader_epoch_request_topic[] = {
    FIELD(topic), ARRAY(partitions, partition_count, offset_for_leader_epoch_request_partition), {0}};
#undef OWNER

#define OWNER kw_offset_for_leader_epoch_request
static const layout_field offset_for_leader_epoch_request[] = {
    FIELD(replica_id), ARRAY(topics, topic_count, offset_for_leader_epoch_request_topic), {0}};
#undef OWNER

#define OWNER kw_offset_for_leader_epoch_response_partition
static const layout_field offset_for_leader_epoch_response_partition[] = {
    FIELD(error_code), FIELD(partition), FIELD(leader_epoch), FIELD(end_offset), {0}};
#undef OWNER

#define OWNER kw_offset_for_leader_epoch_response_topic
static const layout_field offset_for_leader_epoch_response_topic[] = {
    FIELD(topic), ARRAY(partitions, partition_count, offset_for_leader_epoch_response_partition), {0}};
#undef OWNER

#define OWNER kw_offset_for_leader_epoch_response
static const layout_field offset_for_leader_epoch_response[] = {
    FIELD(throttle_time_ms), ARRAY(topics, topic_count, offset_for_leader_epoch_response_topic), {0}};
#undef OWNER

#define OWNER kw_add_offsets_to_txn_request
static const layout_field add_offsets_to_txn_request[] = {
    FIELD(transactional_id), FIELD(producer_id), FIELD(producer_epoch), FIELD(group_id), {0}};
#undef OWNER

#define OWNER kw_add_offsets_to_txn_response
static const layout_field add_offsets_to_txn_response[] = {
    FIELD(throttle_time_ms), FIELD(error_code), {0}};
#undef OWNER

#define OWNER kw_add_partitions_to_txn_request_topic
static const layout_field add_partitions_to_txn_request_topic[] = {
    FIELD(name), ARRAY(partitions, partition_count, NULL), {0}};
#undef OWNER

#define OWNER kw_add_partitions_to_txn_request
static const layout_field add_partitions_to_txn_request[] = {
    FIELD(transactional_id), FIELD(producer_id), FIELD(producer_epoch),
    ARRAY(topics, topic_count, add_partitions_to_txn_request_topic), {0}};
#undef OWNER

#define OWNER kw_add_partitions_to_txn_response_partition
static const layout_field add_partitions_to_txn_response_partition[] = {
    FIELD(partition_index), FIELD(partition_error_code), {0}};
#undef OWNER

#define OWNER kw_add_partitions_to_txn_response_topic
static const layout_field add_partitions_to_txn_response_topic[] = {
    FIELD(name), ARRAY(partitions, partition_count, add_partitions_to_txn_response_partition), {0}};
#undef OWNER

#define OWNER kw_add_partitions_to_txn_response
static const layout_field add_partitions_to_txn_response[] = {
    FIELD(throttle_time_ms), ARRAY(topics, topic_count, add_partitions_to_txn_response_topic), {0}};
#undef OWNER

#define OWNER kw_end_txn_request
static const layout_field end_txn_request[] = {
    FIELD(transactional_id), FIELD(producer_id), FIELD(producer_epoch), FIELD(committed), {0}};
#undef OWNER

#define OWNER kw_end_txn_response
static const layout_field end_txn_response[] = {
    FIELD(throttle_time_ms), FIELD(error_code), FIELD(producer_id), FIELD(producer_epoch), {0}};
#undef OWNER

#define OWNER kw_txn_offset_commit_request
static const layout_field txn_offset_commit_request[] = {
    FIELD(transactional_id), FIELD(group_id), FIELD(producer_id), FIELD(producer_epoch),
    FIELD(generation_id_or_member_epoch), FIELD(member_id), FIELD(group_instance_id),
    ARRAY(topics, topic_count, offset_commit_request_topic), {0}};
#undef OWNER

#define OWNER kw_produce_request_partition
static const layout_field produce_request_partition[] = {
    FIELD(index), FIELD(records), {0}};
#undef OWNER

#define OWNER kw_produce_request_topic
static const layout_field produce_request_topic[] = {
    FIELD(name), FIELD(topic_id), ARRAY(partitions, partition_count, produce_request_partition), {0}};
#undef OWNER

#define OWNER kw_produce_request
static const layout_field produce_request[] = {
    FIELD(transactional_id), FIELD(acks), FIELD(timeout_ms),
    ARRAY(topics, topic_count, produce_request_topic), {0}};
#undef OWNER

#define OWNER kw_produce_response_record_error
static const layout_field produce_response_record_error[] = {
    FIELD(batch_index), FIELD(batch_index_error_message), {0}};
#undef OWNER

#define OWNER kw_produce_response_partition
static const layout_field produce_response_partition[] = {
    FIELD(index), FIELD(error_code), FIELD(base_offset), FIELD(log_append_time_ms), FIELD(log_start_offset),
    ARRAY(record_errors, record_error_count, produce_response_record_error), FIELD(error_message),
    STRUCT(current_leader, leader_hint), {0}};
#undef OWNER

#define OWNER kw_produce_response_topic
static const layout_field produce_response_topic[] = {
    FIELD(name), FIELD(topic_id), ARRAY(partitions, partition_count, produce_response_partition), {0}};
#undef OWNER

#define OWNER kw_produce_response
static const layout_field produce_response[] = {
    ARRAY(topics, topic_count, produce_response_topic), FIELD(throttle_time_ms),
    ARRAY(node_endpoints, node_endpoint_count, node_endpoint), {0}};
#undef OWNER
/* clang-format on */

const layout layouts[] = {
    {&kw_api_versions_api, api_versions_request, api_versions_response},
    {&kw_fetch_api, fetch_request, fetch_response},
    {&kw_find_coordinator_api, find_coordinator_request, find_coordinator_response},
    {&kw_sasl_handshake_api, sasl_handshake_request, sasl_handshake_response},
    {&kw_sasl_authenticate_api, sasl_authenticate_request, sasl_authenticate_response},
    {&kw_add_offsets_to_txn_api, add_offsets_to_txn_request, add_offsets_to_txn_response},
    {&kw_add_partitions_to_txn_api, add_partitions_to_txn_request, add_partitions_to_txn_response},
    {&kw_end_txn_api, end_txn_request, end_txn_response},
    {&kw_txn_offset_commit_api, txn_offset_commit_request, offset_commit_response},
    {&kw_init_producer_id_api, init_producer_id_request, init_producer_id_response},
    {&kw_list_offsets_api, list_offsets_request, list_offsets_response},
    {&kw_metadata_api, metadata_request, metadata_response},
    {&kw_offset_commit_api, offset_commit_request, offset_commit_response},
    {&kw_offset_fetch_api, offset_fetch_request, offset_fetch_response},
    {&kw_offset_for_leader_epoch_api, offset_for_leader_epoch_request, offset_for_leader_epoch_response},
    {&kw_produce_api, produce_request, produce_response},
    {0},
};
