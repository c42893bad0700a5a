/* What the idempotent producer makes of each answer to Produce. */
#include "proto/produce.h"
#include "src/client/producer.h"
#include "tests/sim/world.h"

#define UNTIL_THE_DEADLINE 0

static unsigned produce_count(const world *w) { return w->sim->apis[SIM_PRODUCE].count; }

static void expect_lasting(sim_fault fault, kw_outcome outcome, unsigned tries) {
    world *w = world_warm("kafka.delivery.timeout.ms=20000");
    sim_inject(w->sim, SIM_PRODUCE, 1000, fault);
    MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_OK);
    kw_status status = world_flush(w);
    cr_expect(status < 0 && w->outcomes[outcome] == 1, "error %d: %s", fault.error, w->err.message);
    if (tries == UNTIL_THE_DEADLINE) {
        cr_expect(status == KW_ERR_TIMEOUT && world_elapsed(w) >= 20000 && produce_count(w) > 10 &&
                      produce_count(w) < 50,
                  "error %d, %u requests: %s", fault.error, produce_count(w), w->err.message);
    } else {
        cr_expect(produce_count(w) == 1 + tries && w->err.broker_code == fault.error, "error %d",
                  fault.error);
    }
    w->sim->apis[SIM_PRODUCE].faulty = 0;
    world_write(w, 1);
    cr_expect(w->log[0].end == 2 && w->log[0].producers[0].epoch == 1, "error %d", fault.error);
    world_free(w);
}

Test(producer_answers, an_error_that_lasts_has_its_outcome_after_its_tries_and_then_a_new_epoch) {
    static const struct {
        int16_t errors[16];
        kw_outcome outcome;
        unsigned tries;
    } rows[] = {
        {{7, 13, 20, 6, 3, 5, 56, 74, 100}, KW_POSSIBLY_WRITTEN, UNTIL_THE_DEADLINE},
        {{19, 51, 59}, KW_NOT_WRITTEN, UNTIL_THE_DEADLINE}, /* 59 comes without a log start here. */
        {{2}, KW_NOT_WRITTEN, 5},
        {{10, 18, 45, 87, 32, 17, 29, 43, 44, 76, 47, 48, 49, 90, 120}, KW_NOT_WRITTEN, 1},
        {{-1, 9999}, KW_POSSIBLY_WRITTEN, 5},
    };
    for (size_t r = 0; r < KW_COUNT_OF(rows); r++)
        for (const int16_t *error = rows[r].errors; *error; error++)
            expect_lasting((sim_fault){.error = *error}, rows[r].outcome, rows[r].tries);
}

Test(producer_answers, a_fatal_error_ends_the_producer) {
    static const int16_t errors[] = {31, 53, 35};
    for (size_t i = 0; i < KW_COUNT_OF(errors); i++) {
        world *w = world_warm("");
        sim_inject(w->sim, SIM_PRODUCE, 1, (sim_fault){.error = errors[i]});
        MUST(w, world_send(w, 0, 3, KW_FOREVER) == KW_OK && world_flush(w) < 0);
        MUST(w, w->outcomes[KW_NOT_WRITTEN] == 3 && world_send(w, 0, 1, KW_FOREVER) < 0);
        MUST(w, w->err.broker_code == errors[i] && produce_count(w) == 2);
        world_free(w);
    }
}

Test(producer_answers, a_duplicate_is_written_at_an_unknown_offset) {
    world *w = world_warm("");
    sim_inject(w->sim, SIM_PRODUCE, 1, (sim_fault){.error = KW_E_DUPLICATE_SEQUENCE_NUMBER, .after = true});
    w->exact_offsets = false;
    world_write(w, 3);
    world_write(w, 3);
    MUST(w, w->outcomes[KW_WRITTEN] == 7 && produce_count(w) == 3 && w->log[0].producers[0].epoch == 0);
    world_free(w);
}

static void answer_for_no_partition(sim *s, const sim_request *request, sim_fault *fault) {
    if (request->api != SIM_PRODUCE) return;
    kw_buffer *reply = s->context;
    kw_buffer_clear(reply);
    if (kw_response_encode(&kw_produce_api, request->version, request->correlation_id,
                           &(kw_produce_response){0}, reply, NULL) != KW_OK)
        sim_abort(s, "cannot encode a reply");
    fault->raw = kw_buffer_bytes(reply);
}

static world *world_with_empty_replies(const char *options, kw_buffer *reply) {
    world *w = world_warm(options);
    *reply = kw_buffer_make(NULL, SIZE_MAX);
    w->sim->hook = answer_for_no_partition;
    w->sim->context = reply;
    return w;
}

Test(producer_answers, a_partition_left_out_of_the_reply_is_possibly_written) {
    kw_buffer reply;
    world *w = world_with_empty_replies("", &reply);
    MUST(w, world_send(w, 0, 3, KW_FOREVER) == KW_OK && world_flush(w) < 0);
    MUST(w, w->outcomes[KW_POSSIBLY_WRITTEN] == 3 && produce_count(w) == 6 && w->log[0].end == 4);
    world_free(w);
    kw_buffer_deinit(&reply);
}

Test(producer_answers, replies_that_acks_0_did_not_ask_for_are_dropped) {
    kw_buffer reply;
    world *w = world_with_empty_replies(SMALL_BATCHES "kafka.acks=0", &reply);
    unsigned dials = w->sim->brokers[1].dials;
    for (int i = 0; i < 20; i++) {
        world_write(w, 30);
        world_run(w, 3);
    }
    world_run(w, 100);
    MUST(w, w->log[0].end == 601 && w->sim->brokers[1].dials == dials);
    world_free(w);
    kw_buffer_deinit(&reply);
}

static void then_an_odd_error(sim *s, const sim_request *request, sim_fault *fault) {
    if (request->api != SIM_PRODUCE || fault->error) return;
    fault->error = *(const int16_t *)s->context;
    s->hook = NULL;
}

Test(producer_answers, a_long_election_does_not_use_up_the_tries_for_an_odd_error) {
    static int16_t errors[] = {KW_E_UNKNOWN_SERVER_ERROR, KW_E_CORRUPT_MESSAGE};
    for (size_t i = 0; i < KW_COUNT_OF(errors); i++) {
        world *w = world_warm("");
        sim_inject(w->sim, SIM_PRODUCE, 8, (sim_fault){.error = KW_E_NOT_LEADER_OR_FOLLOWER});
        w->sim->hook = then_an_odd_error;
        w->sim->context = &errors[i];
        world_write(w, 3);
        MUST(w, produce_count(w) == 11);
        world_free(w);
    }
}

static world *old_world(void) {
    world *w = world_new(1, 1, 1);
    sim_be_kafka_2_1(w->sim);
    world_start(w, SMALL_BATCHES);
    world_write(w, 5);
    return w;
}

Test(producer_answers, a_producer_that_retention_made_unknown_starts_over_quietly) {
    world *w = old_world();
    sim_delete_before(w->log, 5);
    MUST(w, world_send(w, 0, 100, KW_FOREVER) == KW_OK && world_flush(w) == KW_OK);
    MUST(w, w->log[0].end == 105 && w->log[0].producers[0].epoch == 1 && w->warnings == 0);
    world_free(w);
}

Test(producer_answers, an_unknown_producer_is_not_renumbered_while_a_batch_is_in_doubt) {
    world *w = old_world();
    sim_inject(w->sim, SIM_PRODUCE, 1, (sim_fault){.error = KW_E_REQUEST_TIMED_OUT, .after = true});
    MUST(w, world_send(w, 0, 5, KW_FOREVER) == KW_OK);
    while (w->log[0].end == 5) world_run(w, 1);
    sim_delete_before(w->log, 10);
    MUST(w, world_flush(w) < 0 && w->outcomes[KW_POSSIBLY_WRITTEN] == 5 && w->log[0].end == 10);
    world_free(w);
}

Test(producer_answers, retention_of_older_records_does_not_excuse_the_loss_of_newer_ones) {
    world *w = old_world();
    sim_inject(w->sim, SIM_PRODUCE, 1, (sim_fault){.error = KW_E_REQUEST_TIMED_OUT, .after = true});
    world_write(w, 25); /* The first of three batches is acknowledged last. */
    sim_truncate(w->log, 29);
    sim_delete_before(w->log, w->log[0].end);
    MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_OK && world_flush(w) == KW_ERR_BROKER);
    MUST_SAY(w, "may be lost");
    world_free(w);
}

Test(producer_answers, after_the_last_epoch_comes_a_new_producer_id) {
    world *w = world_new(1, 1, 2);
    world_start(w, SMALL_BATCHES);
    world_write(w, 1);
    kw_producer_queues(w->producer)->identity.epoch = INT16_MAX - 1;
    for (int round = 0; round < 2; round++) {
        world_write(w, 30);
        sim_inject(w->sim, SIM_PRODUCE, 1, (sim_fault){.error = KW_E_INVALID_RECORD});
        MUST(w, world_send(w, 0, 50, KW_FOREVER) == KW_OK && world_flush(w) < 0);
        MUST(w, world_send(w, 1, 50, KW_FOREVER) == KW_OK && world_flush(w) == KW_OK);
    }
    for (size_t p = 0; p < 2; p++) {
        const sim_producer *known = w->log[p].producers;
        MUST(w, known[0].epoch == INT16_MAX && known[1].known && known[1].epoch == 0);
    }
    MUST(w, w->outcomes[KW_NOT_WRITTEN] <= 20 && w->sim->apis[SIM_INIT_PRODUCER_ID].count == 2);
    world_audit(w);
    world_free(w);
}

static void weigh(sim *s, const sim_request *request, sim_fault *fault) {
    (void)fault;
    size_t *largest = s->context;
    if (request->api == SIM_PRODUCE) *largest = KW_MAX(*largest, request->size);
}

/* It hangs up on a larger one, and says nothing of why. */
Test(producer_answers, a_request_to_event_hubs_keeps_within_its_limit) {
    world *w = world_new(1, 1, 16);
    size_t largest = 0;
    w->sim->hook = weigh;
    w->sim->context = &largest;
    w->value_size = 65400;
    world_start(w, "kafka.bootstrap.servers=b1.ServiceBus.invalid kafka.linger.ms=1000");
    for (int32_t p = 0; p < 16; p++) MUST(w, world_send(w, p, 1, KW_FOREVER) == KW_OK);
    MUST(w, world_flush(w) == KW_OK && largest > 900000 && largest <= 1046528);
    w->value_size = 1046500;
    MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_ERR_TOO_LARGE);
    MUST_SAY(w, "Event Hubs");
    world_free(w);
}
