/* The two requests that kw_offsets can ask with. */
#include "proto/list_offsets.h"
#include "proto/offset_for_leader_epoch.h"
#include "src/client/offsets.h"

static bool starts_topic(kw_offset_question *const *questions, size_t index) {
    return index == 0 || questions[index - 1]->topic != questions[index]->topic;
}

static void *list_offsets_request(kw_net *net, kw_offset_question *const *questions, size_t count) {
    kw_list_offsets_request *request = kw_arena_alloc(&net->scratch, 1, sizeof *request);
    kw_list_offsets_request_topic *topics = kw_arena_alloc(&net->scratch, count, sizeof *topics);
    kw_list_offsets_request_partition *partitions = kw_arena_alloc(&net->scratch, count, sizeof *partitions);
    if (!request || !topics || !partitions) return NULL;
    *request = (kw_list_offsets_request){
        .replica_id = -1,
        .isolation_level = (int8_t)kw_net_option(net, KW_OPT_ISOLATION_LEVEL),
        .topics = topics,
        .timeout_ms = (int32_t)kw_net_option(net, KW_OPT_REQUEST_TIMEOUT_MS),
    };
    for (size_t i = 0; i < count; i++) {
        const kw_offset_question *q = questions[i];
        if (starts_topic(questions, i))
            topics[request->topic_count++] =
                (kw_list_offsets_request_topic){kw_bytes_of(q->topic->name), &partitions[i], 0};
        topics[request->topic_count - 1].partition_count++;
        partitions[i] = (kw_list_offsets_request_partition){q->answer.partition, q->asked_epoch, q->at};
    }
    return request;
}

static void list_offsets_response(kw_offset_call *call, const void *response) {
    const kw_list_offsets_response *body = response;
    for (size_t t = 0; t < body->topic_count; t++) {
        for (size_t i = 0; i < body->topics[t].partition_count; i++) {
            const kw_list_offsets_response_partition *p = &body->topics[t].partitions[i];
            kw_offset_call_answer(
                call, body->topics[t].name, p->error_code,
                (kw_offset_info){p->offset, p->timestamp, p->leader_epoch, p->partition_index, NULL, NULL});
        }
    }
}

static void *epoch_request(kw_net *net, kw_offset_question *const *questions, size_t count) {
    kw_offset_for_leader_epoch_request *request = kw_arena_alloc(&net->scratch, 1, sizeof *request);
    kw_offset_for_leader_epoch_request_topic *topics = kw_arena_alloc(&net->scratch, count, sizeof *topics);
    kw_offset_for_leader_epoch_request_partition *partitions =
        kw_arena_alloc(&net->scratch, count, sizeof *partitions);
    if (!request || !topics || !partitions) return NULL;
    *request = (kw_offset_for_leader_epoch_request){.replica_id = -1, .topics = topics};
    for (size_t i = 0; i < count; i++) {
        const kw_offset_question *q = questions[i];
        if (starts_topic(questions, i))
            topics[request->topic_count++] =
                (kw_offset_for_leader_epoch_request_topic){kw_bytes_of(q->topic->name), &partitions[i], 0};
        topics[request->topic_count - 1].partition_count++;
        partitions[i] = (kw_offset_for_leader_epoch_request_partition){q->answer.partition, q->asked_epoch,
                                                                       (int32_t)q->at};
    }
    return request;
}

static void epoch_response(kw_offset_call *call, const void *response) {
    const kw_offset_for_leader_epoch_response *body = response;
    for (size_t t = 0; t < body->topic_count; t++) {
        for (size_t i = 0; i < body->topics[t].partition_count; i++) {
            const kw_offset_for_leader_epoch_response_partition *p = &body->topics[t].partitions[i];
            kw_offset_call_answer(
                call, body->topics[t].topic, p->error_code,
                (kw_offset_info){p->end_offset, -1, p->leader_epoch, p->partition, NULL, NULL});
        }
    }
}

const kw_offset_api kw_offsets_by_time = {&kw_list_offsets_api, false, list_offsets_request,
                                          list_offsets_response};
const kw_offset_api kw_offsets_by_epoch = {&kw_offset_for_leader_epoch_api, true, epoch_request,
                                           epoch_response};
