/* What a broker answers to Fetch. */
#include "proto/fetch.h"
#include "proto/errors.h"
#include "tests/sim/inside.h"

/* `used` is the size of the records in the reply so far. */
static kw_fetch_response_partition fetch_one(sim_exchange x, const kw_fetch_request_topic *in,
                                             kw_fetch_request_partition asked, size_t used) {
    const sim_topic *topic = sim_find_topic(x.s, in->topic, in->topic_id);
    kw_fetch_response_partition out = {
        .partition_index = asked.partition,
        .error_code = sim_refusal(x, topic, !in->topic.size, asked.partition, asked.current_leader_epoch),
        .diverging_epoch = {-1, -1},
        .snapshot_id = {-1, -1},
        .current_leader = KW_NO_LEADER_HINT,
        .preferred_read_replica = -1,
    };
    if (out.error_code) return out;
    const sim_partition *p = &topic->partitions[asked.partition];
    if (asked.fetch_offset < p->start || asked.fetch_offset > p->end) {
        out.error_code = KW_E_OFFSET_OUT_OF_RANGE;
        return out;
    }
    size_t most = (size_t)((const kw_fetch_request *)x.request->body)->max_bytes;
    size_t limit = KW_MIN(most - KW_MIN(most, used), (size_t)asked.partition_max_bytes);
    out.records = sim_log_read(p, asked.fetch_offset, limit, used == 0);
    out.high_watermark = out.last_stable_offset = p->end;
    out.log_start_offset = p->start;
    return out;
}

void *sim_fetch(sim_exchange x, bool may_wait) {
    const kw_fetch_request *in = x.request->body;
    kw_fetch_response *out;
    MAKE(x.s, out, 1);
    if (x.fault->throttle_ms) return out;
    MAKE(x.s, out->topics, out->topic_count = in->topic_count);
    size_t used = 0;
    for (size_t t = 0; t < in->topic_count; t++) {
        const kw_fetch_request_topic *asked = &in->topics[t];
        kw_fetch_response_topic *topic = &out->topics[t];
        *topic = (kw_fetch_response_topic){asked->topic, asked->topic_id, NULL, asked->partition_count};
        MAKE(x.s, topic->partitions, topic->partition_count);
        for (size_t i = 0; i < topic->partition_count; i++) {
            topic->partitions[i] = fetch_one(x, asked, asked->partitions[i], used);
            used += topic->partitions[i].records.size;
            if (topic->partitions[i].error_code) may_wait = false;
        }
    }
    return may_wait && used < (size_t)in->min_bytes ? NULL : out;
}
