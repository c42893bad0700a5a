/* Faults that other Kafka clients have shipped in their producers. */
#include "proto/batch.h"
#include "proto/produce.h"
#include "proto/raw.h"
#include "src/client/producer.h"
#include "tests/sim/world_transaction.h"

/* Spares writing two billion records: both ends are told that they have been. */
static void skip_to_sequence(world *w, int32_t sequence) {
    MUST(w, world_send(w, 0, 1, 0) == KW_OK);
    KW_LIST_FIRST(&kw_producer_queues(w->producer)->active, kw_queue, link)->next_sequence = sequence;
    w->log[0].producers[0].batches[0] = (sim_remembered){sequence - 1, sequence - 1, 0};
}

Test(known_faults, f01_a_sequence_wraps_past_2_31) {
    for (int32_t left = 0; left < 45; left++) { /* So that it falls within batches, halves and retries. */
        world *w = world_warm(SMALL_BATCHES "kafka.linger.ms=100");
        skip_to_sequence(w, INT32_MAX - left);
        if (left % 3 == 1)
            sim_inject(w->sim, SIM_PRODUCE, 2, (sim_fault){.ending = SIM_RESET, .after = true});
        if (left % 3 == 2) w->topic->batch_size_max = 500;
        world_write(w, 99);
        const sim_producer *known = &w->log[0].producers[0];
        MUST(w, w->log[0].end == 101 && known->epoch == 0 && known->batches[0].last_sequence == 98 - left);
        world_free(w);
    }
}

Test(known_faults, f02_sequences_outlive_a_topic_that_is_briefly_left_out) {
    world *w = world_warm("kafka.metadata.max.age.ms=500");
    sim_inject(w->sim, SIM_METADATA, 4, (sim_fault){.omit = true});
    world_run(w, 700);
    MUST(w, w->sim->apis[SIM_METADATA].faulty < 4);
    world_write(w, 1); /* From sequence 0 it would pass for the first record. */
    world_run(w, 5000);
    world_write(w, 1);
    MUST(w, w->sim->apis[SIM_METADATA].faulty == 0 && w->log[0].end == 3);
    MUST(w, w->log[0].producers[0].batches[0].first_sequence == 2);
    world_free(w);
}

Test(known_faults, f03_a_batch_that_expires_in_doubt_says_so_and_its_sequences_are_not_reused) {
    static const struct {
        sim_fault fault;
        kw_outcome outcome;
    } cases[] = {
        {{.error = KW_E_NOT_ENOUGH_REPLICAS}, KW_NOT_WRITTEN},
        {{.error = KW_E_REQUEST_TIMED_OUT}, KW_POSSIBLY_WRITTEN},
        {{.error = KW_E_REQUEST_TIMED_OUT, .after = true}, KW_POSSIBLY_WRITTEN},
        {{.ending = SIM_SILENCE, .after = true}, KW_POSSIBLY_WRITTEN},
        {{.ending = SIM_RESET}, KW_POSSIBLY_WRITTEN},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        world *w = world_warm("kafka.delivery.timeout.ms=5000");
        sim_inject(w->sim, SIM_PRODUCE, 1000, cases[i].fault);
        MUST(w, world_send(w, 0, 5, KW_FOREVER) == KW_OK && world_flush(w) == KW_ERR_TIMEOUT);
        MUST(w, w->outcomes[cases[i].outcome] == 5 && world_elapsed(w) >= 5000 && world_elapsed(w) < 5100);
        MUST_SAY(w, "kafka.delivery.timeout.ms");
        w->sim->apis[SIM_PRODUCE].faulty = 0;
        world_write(w, 5);
        world_free(w);
    }
}

Test(known_faults, f04_error_45_behind_a_batch_that_timed_out_is_no_failure) {
    world *w = world_warm(SMALL_BATCHES);
    sim_inject(w->sim, SIM_PRODUCE, 1, (sim_fault){.error = KW_E_REQUEST_TIMED_OUT});
    world_write(w, 100);
    MUST(w, w->sim->apis[SIM_PRODUCE].count == w->log[0].batch_count + 5); /* Four met error 45. */
    MUST(w, w->log[0].end == 101 && w->log[0].producers[0].epoch == 0);
    world_free(w);
}

static void refuse_once_on_broker_2(sim *s, const sim_request *request, sim_fault *fault) {
    if (request->api != SIM_PRODUCE || request->broker != 2) return;
    fault->error = KW_E_NOT_ENOUGH_REPLICAS;
    s->hook = NULL;
}

Test(known_faults, f05_a_new_leader_gets_one_batch_at_first_so_that_none_overtakes_it) {
    for (int told = 0; told < 2; told++) { /* By the old leader's refusal, or ahead of it by metadata. */
        world *w = world_new(1, 2, 1);
        world_start(w, SMALL_BATCHES);
        world_write(w, 50);
        sim_move_leader(w->log, 2);
        w->log[0].producers[0].known = false;
        w->sim->hook = refuse_once_on_broker_2;
        if (told) MUST(w, world_metadata(w) == KW_OK);
        world_write(w, 100);
        MUST(w, !w->sim->hook && w->log[0].end == 150);
        world_free(w);
    }
}

static void compare_with_first(sim *s, const sim_request *request, sim_fault *fault) {
    if (request->api != SIM_PRODUCE || fault->ending == SIM_ANSWER) return;
    kw_buffer *first = s->context;
    kw_bytes batch = ((const kw_produce_request *)request->body)->topics->partitions->records;
    if (!first->size) kw_buffer_append(first, batch.data, batch.size);
    if (!kw_bytes_equal(batch, kw_buffer_bytes(first))) sim_abort(s, "a retry differs");
}

Test(known_faults, f06_a_large_batch_is_retried_byte_for_byte) {
    world *w = world_warm("kafka.batch.size=900k kafka.linger.ms=50");
    kw_buffer first = kw_buffer_make(NULL, SIZE_MAX);
    w->sim->hook = compare_with_first;
    w->sim->context = &first;
    sim_inject(w->sim, SIM_PRODUCE, 3, (sim_fault){.ending = SIM_RESET, .after = true});
    MUST(w, world_send(w, 0, 5000, KW_FOREVER) == KW_OK);
    while (w->sim->apis[SIM_PRODUCE].faulty == 3) world_run(w, 1);
    world_write(w, 100); /* There would be room for these. */
    MUST(w, first.data && kw_load_be32(first.data + KW_BATCH_COUNT) == 5000 && w->log[0].end == 5101);
    kw_buffer_deinit(&first);
    world_free(w);
}

Test(known_faults, f07_after_one_partitions_failure_all_start_the_new_epoch_at_sequence_0) {
    world *w = world_new(1, 1, 2);
    world_start(w, SMALL_BATCHES);
    MUST(w, world_send(w, 1, 30, KW_FOREVER) == KW_OK);
    world_write(w, 30);
    sim_inject(w->sim, SIM_PRODUCE, 1, (sim_fault){.error = KW_E_INVALID_RECORD});
    MUST(w, world_send(w, 0, 100, KW_FOREVER) == KW_OK && world_flush(w) < 0);
    MUST(w, w->err.broker_code == KW_E_INVALID_RECORD && w->outcomes[KW_POSSIBLY_WRITTEN] == 0);
    MUST(w, w->outcomes[KW_NOT_WRITTEN] > 0 && w->outcomes[KW_NOT_WRITTEN] <= 10);
    MUST(w, world_send(w, 1, 30, KW_FOREVER) == KW_OK);
    world_write(w, 1);
    MUST(w, w->log[0].producers[0].epoch == 1 && w->log[1].producers[0].epoch == 1);
    world_free(w);
}

static void write_then_refuse(sim *s, const sim_request *request, sim_fault *fault) {
    if (request->api == SIM_PRODUCE && !fault->error) fault->error = *(const int16_t *)s->context;
}

Test(known_faults, f08_what_is_written_and_then_refused_with_error_6_is_never_called_unwritten) {
    static int16_t later[] = {
        KW_E_NOT_LEADER_OR_FOLLOWER,      KW_E_NOT_ENOUGH_REPLICAS,          KW_E_INVALID_RECORD,
        KW_E_MESSAGE_TOO_LARGE,           KW_E_OUT_OF_ORDER_SEQUENCE_NUMBER, KW_E_CORRUPT_MESSAGE,
        KW_E_CLUSTER_AUTHORIZATION_FAILED};
    for (size_t i = 0; i < KW_COUNT_OF(later); i++) {
        world *w = world_warm("kafka.delivery.timeout.ms=9000");
        sim_inject(w->sim, SIM_PRODUCE, 1, (sim_fault){.error = KW_E_NOT_LEADER_OR_FOLLOWER, .after = true});
        w->sim->hook = write_then_refuse;
        w->sim->context = &later[i];
        MUST(w, world_send(w, 0, 6, KW_FOREVER) == KW_OK && world_flush(w) < 0);
        MUST(w, w->log[0].end == 7 && w->outcomes[KW_POSSIBLY_WRITTEN] == 6);
        world_free(w);
    }
}

Test(known_faults, f09_error_45_in_a_transaction_forces_an_abort_before_any_new_epoch) {
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++) {
        world *w = world_transactional(kind, SMALL_BATCHES);
        world_begin_with(w, 30);
        w->log[0].producers[0].batches[0] = (sim_remembered){40, 49, 0};
        w->log[0].start = 30; /* Outside a transaction, retention would excuse the error. */
        MUST(w, world_send(w, 0, 5, KW_FOREVER) == KW_OK && world_commit(w) == KW_ERR_BROKER);
        w->log[0].start = 0;
        MUST(w, w->log[0].end == 30 && w->sim->transactions->holder.epoch == 0);
        MUST(w, world_abort(w) == KW_OK && w->sim->transactions->aborts == 1 && world_visible(w) == 0);
        world_expect_recovery(w);
        world_free(w);
    }
}

Test(known_faults, f10_records_that_expire_unsent_fail_the_commit) {
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++) {
        world *w = world_transactional(kind, "kafka.delivery.timeout.ms=3000");
        MUST(w, world_begin(w) == KW_OK);
        sim_move_leader(w->log, -1);
        sim_inject(w->sim, SIM_ADD_PARTITIONS_TO_TXN, 1000,
                   (sim_fault){.error = KW_E_CONCURRENT_TRANSACTIONS});
        MUST(w, world_send(w, 0, 5, KW_FOREVER) == KW_OK);
        MUST(w, world_flush(w) == KW_ERR_TIMEOUT); /* Being told once does not excuse the commit. */
        MUST(w, world_commit(w) == KW_ERR_TIMEOUT && w->outcomes[KW_NOT_WRITTEN] == 5);
        MUST(w, world_abort(w) == KW_OK && w->sim->transactions->commits == 0);
        sim_move_leader(w->log, 1);
        w->sim->apis[SIM_ADD_PARTITIONS_TO_TXN].faulty = 0;
        world_expect_recovery(w);
        world_free(w);
    }
}

Test(known_faults, f11_a_commit_that_is_answered_with_an_error_is_no_success) {
    static const struct {
        int16_t error;
        kw_status status;
    } cases[] = {{KW_E_UNKNOWN_SERVER_ERROR, KW_ERR_OUTCOME_UNKNOWN},
                 {KW_E_PRODUCER_FENCED, KW_ERR_FENCED},
                 {KW_E_INVALID_PRODUCER_EPOCH, KW_ERR_FENCED}};
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++)
        for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
            world *w = world_transactional(kind, "kafka.default.api.timeout.ms=5000");
            world_begin_with(w, 5);
            sim_inject(w->sim, SIM_END_TXN, 1000, (sim_fault){.error = cases[i].error});
            MUST(w, world_commit(w) == cases[i].status && world_visible(w) == 0);
            world_expect_finished(w, cases[i].status);
            world_free(w);
        }
}

Test(known_faults, f12_a_verdict_that_arrives_during_the_next_transaction_is_harmless) {
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++)
        for (int committed = 0; committed < 2; committed++) {
            world *w = world_transactional(kind, "");
            world_begin_with(w, 5);
            sim_inject(w->sim, SIM_END_TXN, 1, (sim_fault){.hold_ms = 50000});
            MUST(w, (committed ? world_commit : world_abort)(w) == KW_OK);
            if (kind == WORLD_KAFKA_2_1) { /* Only a new producer can have a new epoch there. */
                MUST(w, world_begin(w) == KW_ERR_UNSUPPORTED);
                world_replace_producer(w);
            }
            world_begin_with(w, 20);
            sim_release_held(w->sim);
            MUST(w, w->sim->transactions->phase == SIM_ONGOING);
            MUST(w, (committed ? world_abort : world_commit)(w) == KW_OK);
            MUST(w, world_visible(w) == (committed ? 5 : 20));
            world_free(w);
        }
}

Test(known_faults, f13_produce_12_on_offer_does_not_mean_v2_transactions) {
    for (int16_t level = 0; level < 2; level++) {
        world *w = world_transactional(WORLD_V2, "");
        w->sim->transaction_version = level;
        world_begin_with(w, 5);
        world_set_offset(w, 9);
        MUST(w, world_commit(w) == KW_OK && world_visible(w) == 5 && world_offset(w) == 9);
        const sim_api_state *apis = w->sim->apis;
        MUST(w, apis[SIM_PRODUCE].max_version >= 12 && apis[SIM_PRODUCE].version == 11);
        MUST(w, apis[SIM_END_TXN].version == 4 && apis[SIM_TXN_OFFSET_COMMIT].version == 4);
        world_free(w);
    }
}

Test(known_faults, f14_a_successor_waits_out_error_51_but_stops_when_fenced) {
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++) {
        world *w = world_transactional(kind, "");
        w->sim->marker_delay_ms = 20000;
        world_begin_with(w, 5);
        world_replace_producer(w);
        MUST(w, world_begin(w) == KW_OK && world_elapsed(w) > 20000 && world_elapsed(w) < 22000);
        MUST(w, sim_log_last_stable(w->log) == 6 && world_visible(w) == 0);

        world_replace_producer(w);
        sim_inject(w->sim, SIM_INIT_PRODUCER_ID, 1, (sim_fault){.error = KW_E_PRODUCER_FENCED});
        MUST(w, world_begin(w) == KW_ERR_FENCED);
        world_expect_finished(w, KW_ERR_FENCED);
        world_free(w);
    }
}
