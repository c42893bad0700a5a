#include "src/client/snapshot.h"

#include "base/sorted.h"

static const int32_t *copy_ids(kw_arena *arena, const int32_t *ids, size_t count) {
    int32_t *copy = kw_arena_alloc(arena, count, sizeof *copy);
    return copy && count ? memcpy(copy, ids, count * sizeof *copy) : copy;
}

static const kw_topic_info *copy_topic(kw_arena *arena, const kw_metadata_response_topic *from) {
    size_t count = from->partition_count;
    kw_topic_info *topic = kw_arena_alloc(arena, 1, sizeof *topic);
    kw_partition_info *partitions = kw_arena_alloc(arena, count, sizeof *partitions);
    const kw_partition_info **pointers = kw_arena_alloc(arena, count, sizeof *pointers);
    if (!topic || !partitions || !pointers) return NULL;
    for (size_t i = 0; i < count; i++) {
        const kw_metadata_response_partition *p = &from->partitions[i];
        partitions[i] = (kw_partition_info){
            .partition = p->partition_index,
            .leader = p->leader_id,
            .leader_epoch = p->leader_epoch,
            .replicas = copy_ids(arena, p->replica_nodes, p->replica_node_count),
            .in_sync = copy_ids(arena, p->isr_nodes, p->isr_node_count),
            .replica_count = p->replica_node_count,
            .in_sync_count = p->isr_node_count,
        };
        pointers[i] = &partitions[i];
    }
    *topic = (kw_topic_info){.name = kw_arena_text(arena, from->name),
                             .internal = from->is_internal,
                             .partitions = pointers,
                             .partition_count = count};
    memcpy(topic->id, from->topic_id.bytes, sizeof topic->id);
    return topic;
}

static int order_brokers(const void *a, const void *b) {
    return KW_ORDER((*(const kw_broker_info *const *)a)->id, (*(const kw_broker_info *const *)b)->id);
}

static const kw_broker_info *const *copy_brokers(kw_arena *arena, const kw_node_endpoint *from,
                                                 size_t count) {
    kw_broker_info *brokers = kw_arena_alloc(arena, count, sizeof *brokers);
    const kw_broker_info **pointers = kw_arena_alloc(arena, count, sizeof *pointers);
    if (!brokers || !pointers) return NULL;
    for (size_t i = 0; i < count; i++) {
        brokers[i] = (kw_broker_info){from[i].node_id, from[i].port, kw_arena_text(arena, from[i].host),
                                      from[i].rack.data ? kw_arena_text(arena, from[i].rack) : NULL};
        pointers[i] = &brokers[i];
    }
    kw_sort(pointers, count, sizeof *pointers, order_brokers);
    return pointers;
}

const kw_cluster_info *kw_snapshot(kw_arena *arena, const kw_metadata_response *reply,
                                   kw_topic *const *topics, size_t count) {
    if (!topics) count = reply->topic_count;
    kw_cluster_info *cluster = kw_arena_alloc(arena, 1, sizeof *cluster);
    const kw_topic_info **copies = kw_arena_alloc(arena, count, sizeof *copies);
    if (!cluster || !copies) return NULL;
    *cluster = (kw_cluster_info){
        .id = kw_arena_text(arena, reply->cluster_id),
        .controller = reply->controller_id,
        .brokers = copy_brokers(arena, reply->brokers, reply->broker_count),
        .broker_count = reply->broker_count,
        .topics = copies,
    };
    kw_bytes previous = {0};
    for (size_t i = 0; i < count; i++) {
        const kw_metadata_response_topic *topic =
            topics ? kw_metadata_find(reply, topics[i]->name) : &reply->topics[i];
        if (!topic || !kw_metadata_topic_whole(topic) || kw_bytes_equal(topic->name, previous)) continue;
        copies[cluster->topic_count++] = copy_topic(arena, topic);
        previous = topic->name;
    }
    return arena->status == KW_OK ? cluster : NULL;
}
