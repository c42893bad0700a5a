#include "tests/sim/world.h"

static unsigned produce_count(const world *w) { return w->sim->apis[SIM_PRODUCE].count; }

Test(producer, five_requests_overlap_or_fewer_if_asked) {
    static const struct {
        const char *options;
        size_t depth;
    } cases[] = {
        {SMALL_BATCHES, 5},
        {SMALL_BATCHES "kafka.max.in.flight.requests.per.connection=2", 2},
        {SMALL_BATCHES "kafka.max.in.flight.requests.per.connection=9", 5},
        {SMALL_BATCHES "kafka.acks=1", 1},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        world *w = world_warm(cases[i].options);
        world_write(w, 300);
        cr_expect_eq(w->sim->apis[SIM_PRODUCE].depth_peak, cases[i].depth, "%s", cases[i].options);
        world_free(w);
    }
}

Test(producer, a_first_batch_goes_alone_so_that_the_second_cannot_overtake_it) {
    world *w = world_new(1, 1, 1);
    sim_inject(w->sim, SIM_INIT_PRODUCER_ID, 2, (sim_fault){.error = KW_E_COORDINATOR_LOAD_IN_PROGRESS});
    sim_inject(w->sim, SIM_PRODUCE, 1, (sim_fault){.error = KW_E_NOT_ENOUGH_REPLICAS});
    world_start(w, SMALL_BATCHES);
    world_write(w, 100);
    MUST(w, produce_count(w) == w->log[0].batch_count + 1);
    world_free(w);
}

Test(producer, a_retry_neither_repeats_nor_reorders) {
    static const sim_fault faults[] = {
        {.ending = SIM_RESET},
        {.ending = SIM_HANG_UP},
        {.ending = SIM_SILENCE},
        {.delay_ms = 40000},
        {.id_skew = 1},
        {.error = KW_E_REQUEST_TIMED_OUT},
        {.error = KW_E_NOT_LEADER_OR_FOLLOWER},
        {.error = KW_E_UNKNOWN_SERVER_ERROR},
    };
    for (size_t i = 0; i < 4 * KW_COUNT_OF(faults); i++) {
        world *w = world_warm(SMALL_BATCHES);
        sim_fault fault = faults[i / 4];
        fault.after = i & 1;
        sim_inject(w->sim, SIM_PRODUCE, i & 2 ? 3 : 1, fault);
        world_write(w, 200);
        sim_sleep(w->sim, 200000); /* Requests that were given up on may still land. */
        MUST(w, w->log[0].end == 201 && world_stats(w).batches_retried > 0);
        world_free(w);
    }
}

Test(producer, a_batch_that_is_too_large_is_split_until_it_fits) {
    static const char *const codecs[] = {"", "kafka.compression.type=gzip"};
    for (size_t i = 0; i < KW_COUNT_OF(codecs); i++) {
        if (i && kw_codec_require(KW_CODEC_GZIP, NULL) != KW_OK) cr_skip_test("this build lacks gzip");
        world *w = world_warm(codecs[i]);
        w->topic->batch_size_max = 5000;
        world_write(w, 6000);

        w->value_size = 20000;
        MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_OK);
        w->value_size = 100;
        MUST(w, world_send(w, 0, 50, KW_FOREVER) == KW_OK && world_flush(w) == KW_ERR_TOO_LARGE);
        MUST(w, w->outcomes[KW_NOT_WRITTEN] == 1 && w->outcomes[KW_WRITTEN] == 6051);
        world_audit(w);
        world_free(w);
    }
}

Test(producer, a_broker_that_has_lost_acknowledged_records_is_reported) {
    world *w = world_warm("");
    w->log[0].producers[0].batches[0] = (sim_remembered){40, 49, 0};
    MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_OK && world_flush(w) == KW_ERR_BROKER);
    MUST_SAY(w, "may be lost");
    world_write(w, 1);
    world_free(w);
}

Test(producer, a_batch_lingers_until_its_time_is_up) {
    world *w = world_warm("kafka.linger.ms=3000");
    MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_OK);
    world_run(w, 2990);
    MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_OK && produce_count(w) == 1);
    world_run(w, 20);
    MUST(w, produce_count(w) == 2 && w->outcomes[KW_WRITTEN] == 3);
    world_free(w);
}

Test(producer, a_full_buffer_is_back_pressure_until_max_block) {
    world *w = world_warm("kafka.buffer.memory=64k kafka.max.block.ms=2000");
    w->sim->brokers[1].stalled_until = w->sim->now + 5000;
    MUST(w, world_send(w, 0, 5000, 100) == KW_AGAIN && w->partitions[0].sent < 650);
    MUST(w, world_send(w, 0, 5000, KW_FOREVER) == KW_ERR_TIMEOUT && world_elapsed(w) < 2100);
    MUST_SAY(w, "kafka.max.block.ms");
    world_run(w, 2000);
    world_write(w, 5000);
    MUST(w, world_stats(w).memory_peak < 100 * KW_KIB);
    world_free(w);
}

Test(producer, a_message_that_was_given_up_on_leaves_the_next_its_whole_max_block) {
    world *w = world_warm("kafka.buffer.memory=64k kafka.max.block.ms=5000");
    w->sim->brokers[1].stalled_until = w->sim->now + 20000;
    MUST(w, world_send(w, 0, 5000, 100) == KW_AGAIN);
    world_run(w, 7000);
    MUST(w, world_send(w, 0, 1, 100) == KW_AGAIN);
    world_free(w);
}

Test(producer, a_record_may_take_nearly_the_whole_budget_but_no_more) {
    static const size_t sizes[] = {229000, 5000, 229000, 100};
    world *w = world_warm("memoryLimit=256k");
    for (size_t i = 0; i < KW_COUNT_OF(sizes); i++) {
        w->value_size = sizes[i];
        MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_OK);
    }
    w->value_size = 230000;
    MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_ERR_TOO_LARGE && world_flush(w) == KW_OK);
    MUST_SAY(w, "memoryLimit");
    world_audit(w);
    world_free(w);
}

Test(producer, without_acks_every_record_is_possibly_written) {
    world *w = world_warm(SMALL_BATCHES "kafka.acks=0");
    world_write(w, 200);
    sim_sleep(w->sim, 100);
    MUST(w, w->outcomes[KW_POSSIBLY_WRITTEN] == 201 && w->log[0].end == 201);
    world_audit(w);
    world_free(w);
}

Test(producer, close_and_free_give_every_record_its_result) {
    for (int closing = 0; closing < 2; closing++) {
        world *w = world_warm(SMALL_BATCHES);
        w->sim->brokers[1].stalled_until = w->sim->now + 5000;
        MUST(w, world_send(w, 0, 200, KW_FOREVER) == KW_OK);
        if (closing) {
            MUST(w, kw_producer_close(w->producer, 100, &w->err) == KW_ERR_TIMEOUT);
            MUST(w, w->partitions[0].settled == 201 && world_send(w, 0, 1, 0) == KW_ERR_USAGE);
        }
        kw_producer_free(w->producer);
        w->producer = NULL;
        MUST(w, world_elapsed(w) < 200 && w->outcomes[KW_NOT_WRITTEN] >= 150);
        sim_sleep(w->sim, 6000);
        MUST(w, w->log[0].end == 1 + w->outcomes[KW_POSSIBLY_WRITTEN] && w->log[0].end > 1);
        world_audit(w);
        world_free(w);
    }
}

Test(producer, time_that_the_caller_is_away_counts_against_nothing) {
    for (int64_t after_ms = 0; after_ms < 16; after_ms++) {
        world *w = world_new(1, 1, 1);
        world_start(w, SMALL_BATCHES);
        MUST(w, world_send(w, 0, 100, 0) == KW_AGAIN);
        for (int64_t ms = 0; ms < after_ms; ms++) {
            world_run(w, 1);
            MUST(w, world_send(w, 0, 25, 0) >= 0);
        }
        sim_sleep(w->sim, 600000);
        world_write(w, 1);
        MUST(w, world_stats(w).batches_retried == 0);
        world_free(w);
    }
}

static void call_back_in(void *context, const kw_delivery *delivery) {
    world *w = context;
    world_on_delivery(w, delivery);
    kw_lookup *lookup;
    MUST(w, world_send(w, 0, 1, 0) == KW_ERR_USAGE && world_flush(w) == KW_ERR_USAGE);
    MUST(w, kw_producer_close(w->producer, 0, NULL) == KW_ERR_USAGE && world_next(w, 0) == KW_ERR_USAGE);
    MUST(w, kw_client_step(w->client, 0, NULL) == KW_ERR_USAGE);
    MUST(w, kw_lookup_metadata(w->client, NULL, 0, &lookup, NULL) == KW_ERR_USAGE);
}

Test(producer, a_callback_cannot_re_enter_its_client) {
    world *w = world_new(1, 1, 1);
    world_start(w, "");
    kw_producer_free(w->producer);
    MUST(w, kw_producer_new(w->client, call_back_in, w, &w->producer, NULL) == KW_OK);
    world_write(w, 2);
    MUST(w, world_send(w, 0, 1, 0) == KW_OK); /* Its result comes from kw_producer_free(). */
    world_free(w);
}

Test(producer, keys_go_to_the_java_clients_partitions_and_the_rest_are_spread) {
    world *w = world_new(1, 3, 12);
    world_start(w, SMALL_BATCHES);
    kw_producer *producer;
    MUST(w, kw_producer_new(w->client, NULL, NULL, &producer, NULL) == KW_OK);
    kw_message message = KW_MESSAGE_INIT;
    message.topic = "t";
    message.key = kw_bytes_of("kafka");
    MUST(w, kw_producer_send(producer, &message, 1, KW_FOREVER, NULL, NULL) == KW_OK);
    MUST(w, kw_producer_flush(producer, KW_FOREVER, NULL) == KW_OK && w->log[4].end == 1);
    message.key = (kw_bytes){0};
    for (int i = 0; i < 3000; i++) MUST(w, kw_producer_send(producer, &message, 1, 0, NULL, NULL) == KW_OK);
    MUST(w, kw_producer_close(producer, KW_FOREVER, NULL) == KW_OK);
    for (size_t p = 0; p < 12; p++) MUST(w, w->log[p].end > 100);
    kw_producer_free(producer);
    world_free(w);
}
