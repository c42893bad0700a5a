#include "tests/sim/world_transaction.h"

void world_make_transactional(world *w, world_kind kind, const char *options) {
    if (kind == WORLD_V1) w->sim->transaction_version = 1;
    if (kind == WORLD_KAFKA_2_1) sim_be_kafka_2_1(w->sim);
    w->exact_offsets = false;
    world_set(w, "kafka.transactional.id=x");
    world_start(w, options);
}

world *world_transactional(world_kind kind, const char *options) {
    world *w = world_new(kind, 3, 3);
    world_make_transactional(w, kind, options);
    return w;
}

void world_begin_with(world *w, size_t count) {
    MUST(w, world_begin(w) == KW_OK);
    MUST(w, world_send(w, 0, count, KW_FOREVER) == KW_OK && world_flush(w) == KW_OK);
}

void world_set_offset(world *w, int64_t offset) {
    kw_offset_query query = {"t", 0, offset};
    MUST(w, kw_transaction_set_offsets(w->producer, "g", &query, 1, NULL, &w->err) == KW_OK);
}

void world_replace_producer(world *w) {
    kw_producer_free(w->producer);
    MUST(w, kw_producer_new(w->client, world_on_delivery, w, &w->producer, &w->err) == KW_OK);
}

void world_usurp(world *w) {
    kw_producer *other;
    MUST(w, kw_producer_new(w->client, NULL, NULL, &other, &w->err) == KW_OK);
    MUST(w, kw_transaction_begin(other, KW_FOREVER, &w->err) == KW_OK);
    kw_producer_free(other);
}

static void count_record(void *count, const kw_record *record) {
    (void)record;
    ++*(int64_t *)count;
}

int64_t world_visible(world *w) {
    sim_sleep(w->sim, w->sim->marker_delay_ms);
    int64_t count = 0;
    for (size_t i = 0; i < w->topic->partition_count; i++)
        sim_each_committed_record(&w->log[i], count_record, &count);
    return count;
}

int64_t world_offset(world *w) {
    sim_sleep(w->sim, w->sim->marker_delay_ms);
    const sim_offset *stored = sim_committed_offset(w->sim, "g", "t", 0);
    return stored ? stored->offset : -1;
}

void world_expect_recovery(world *w) {
    int64_t before = world_visible(w);
    kw_status status = world_begin(w);
    if (status == KW_ERR_UNSUPPORTED && w->sim->as_kafka_2_1) {
        MUST_SAY(w, "Kafka 2.5");
        world_replace_producer(w);
        status = world_begin(w);
    }
    MUST(w, status == KW_OK && world_send(w, 0, 7, KW_FOREVER) == KW_OK);
    MUST(w, world_commit(w) == KW_OK && world_visible(w) == before + 7);
    world_audit(w);
}

void world_expect_finished(world *w, kw_status status) {
    unsigned asked = w->sim->apis[SIM_INIT_PRODUCER_ID].count + w->sim->apis[SIM_END_TXN].count;
    MUST(w, world_abort(w) == status && world_begin(w) == status);
    MUST(w, world_send(w, 0, 1, KW_FOREVER) == status && world_commit(w) == status);
    world_run(w, 5000);
    MUST(w, w->sim->apis[SIM_INIT_PRODUCER_ID].count + w->sim->apis[SIM_END_TXN].count == asked);
}
