/* What a broker answers to Produce. */
#include "proto/produce.h"
#include "proto/errors.h"
#include "tests/sim/inside.h"

static kw_produce_response_partition produce_one(sim_exchange x, const kw_produce_request_topic *in,
                                                 kw_produce_request_partition given) {
    sim_topic *topic = sim_find_topic(x.s, in->name, in->topic_id);
    kw_produce_response_partition out = {
        .index = given.index,
        .error_code = sim_refusal(x, topic, !in->name.size, given.index, -1),
        .base_offset = -1,
        .log_append_time_ms = -1,
        .log_start_offset = -1,
        .current_leader = KW_NO_LEADER_HINT,
    };
    if (out.error_code) return out;
    sim_partition *p = &topic->partitions[given.index];
    out.log_start_offset = p->start;
    out.error_code = KW_E_MESSAGE_TOO_LARGE;
    if (given.records.size <= topic->batch_size_max)
        out.error_code = sim_log_produce(p, given.records, &out.base_offset);
    if (!out.error_code) out.error_code = x.fault->error;
    return out;
}

void *sim_produce(sim_exchange x) {
    const kw_produce_request *in = x.request->body;
    kw_produce_response *out;
    MAKE(x.s, out, 1)->topic_count = in->topic_count;
    MAKE(x.s, out->topics, in->topic_count);
    for (size_t t = 0; t < in->topic_count; t++) {
        const kw_produce_request_topic *given = &in->topics[t];
        kw_produce_response_topic *topic = &out->topics[t];
        *topic = (kw_produce_response_topic){given->name, given->topic_id, NULL, given->partition_count};
        MAKE(x.s, topic->partitions, topic->partition_count);
        for (size_t i = 0; i < topic->partition_count; i++)
            topic->partitions[i] = produce_one(x, given, given->partitions[i]);
    }
    return out;
}
