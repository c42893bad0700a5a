/* Transactions whose coordinators and leaders refuse, move, fence or fall silent. */
#include "tests/sim/world_transaction.h"

#define HASTY "kafka.default.api.timeout.ms=8000 kafka.request.timeout.ms=2000 kafka.delivery.timeout.ms=9000"

static const sim_api steps[] = {SIM_FIND_COORDINATOR,   SIM_INIT_PRODUCER_ID,  SIM_ADD_PARTITIONS_TO_TXN,
                                SIM_ADD_OFFSETS_TO_TXN, SIM_TXN_OFFSET_COMMIT, SIM_END_TXN};

static bool is_used(world_kind kind, sim_api api) {
    return kind != WORLD_V2 || (api != SIM_ADD_PARTITIONS_TO_TXN && api != SIM_ADD_OFFSETS_TO_TXN);
}

/* Five records and an offset. Returns the first failure. */
static kw_status transact(world *w) {
    kw_status status = world_begin(w);
    if (status != KW_OK) return status;
    world_set_offset(w, 9);
    status = world_send(w, 0, 5, KW_FOREVER);
    return status == KW_OK ? world_commit(w) : status;
}

static void expect_ridden_out(world_kind kind, sim_api api, sim_fault fault) {
    world *w = world_transactional(kind, "kafka.request.timeout.ms=2000");
    sim_inject(w->sim, api, 2, fault);
    MUST(w, transact(w) == KW_OK && w->sim->apis[api].faulty == 0);
    MUST(w, world_visible(w) == 5 && world_offset(w) == 9 && w->sim->transactions->commits == 1);
    world_expect_recovery(w);
    world_free(w);
}

Test(transaction_faults, each_request_is_repeated_through_faults_that_pass) {
    static const sim_fault faults[] = {
        {.error = 14},
        {.error = 15},
        {.error = 16},
        {.error = 51},
        {.error = 15, .after = true},
        {.error = -1, .after = true},
        {.ending = SIM_RESET},
        {.ending = SIM_RESET, .after = true},
        {.ending = SIM_SILENCE, .after = true},
    };
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++)
        for (size_t s = 0; s < KW_COUNT_OF(steps); s++)
            for (size_t f = 0; is_used(kind, steps[s]) && f < KW_COUNT_OF(faults); f++)
                expect_ridden_out(kind, steps[s], faults[f]);
}

Test(transaction_faults, coordinators_are_followed_when_they_move_load_or_die) {
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++) {
        world *w = world_transactional(kind, "");
        sim *s = w->sim;
        s->transaction_coordinator.broker = -1;
        MUST(w, kw_transaction_begin(w->producer, 3000, &w->err) == KW_AGAIN);
        s->transaction_coordinator = (sim_coordinator){3, s->now + 3000};
        MUST(w, transact(w) == KW_OK && world_elapsed(w) > 6000);

        s->transaction_coordinator.broker = 2;
        s->group_coordinator = (sim_coordinator){2, s->now + 3000};
        MUST(w, transact(w) == KW_OK);

        world_begin_with(w, 5);
        world_set_offset(w, 10);
        s->transaction_coordinator.broker = s->group_coordinator.broker = 3;
        s->brokers[2].dial = SIM_REFUSE;
        sim_reset(s, 2);
        MUST(w, world_commit(w) == KW_OK && world_visible(w) == 15 && world_offset(w) == 10);
        world_free(w);
    }
}

Test(transaction_faults, a_begin_or_an_abort_that_timed_out_may_be_tried_again) {
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++) {
        world *w = world_transactional(kind, HASTY);
        w->sim->transaction_coordinator.loading_until = w->sim->now + 10000;
        MUST(w, world_begin(w) == KW_ERR_TIMEOUT);
        MUST_SAY(w, "kafka.default.api.timeout.ms");
        world_begin_with(w, 5);
        w->sim->transaction_coordinator.loading_until = w->sim->now + 10000;
        MUST(w, world_abort(w) == KW_ERR_TIMEOUT && world_commit(w) < 0 && world_abort(w) == KW_OK);
        MUST(w, world_visible(w) == 0);
        world_expect_recovery(w);
        world_free(w);
    }
}

Test(transaction_faults, a_timeout_above_the_brokers_ceiling_names_the_option) {
    world *w = world_transactional(WORLD_V2, "kafka.transaction.timeout.ms=900001");
    MUST(w, world_begin(w) < 0 && w->err.broker_code == KW_E_INVALID_TRANSACTION_TIMEOUT);
    MUST_SAY(w, "kafka.transaction.timeout.ms");
    world_free(w);
}

Test(transaction_faults, some_refusals_cost_only_the_transaction) {
    static const int16_t cases[][2] = {
        {SIM_PRODUCE, 120},
        {SIM_PRODUCE, 29},
        {SIM_PRODUCE, 48},
        {SIM_PRODUCE, 47},
        {SIM_PRODUCE, 87},
        {SIM_PRODUCE, 10},
        {SIM_ADD_PARTITIONS_TO_TXN, 29},
        {SIM_ADD_PARTITIONS_TO_TXN, 120},
        {SIM_ADD_OFFSETS_TO_TXN, 30},
        {SIM_TXN_OFFSET_COMMIT, 30},
        {SIM_TXN_OFFSET_COMMIT, 120},
        {SIM_TXN_OFFSET_COMMIT, 25},
        {SIM_END_TXN, 120},
    };
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++)
        for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
            sim_api api = (sim_api)cases[i][0];
            if (!is_used(kind, api)) continue;
            world *w = world_transactional(kind, "");
            sim_inject(w->sim, api, 100, (sim_fault){.error = cases[i][1]});
            MUST(w, transact(w) < 0 && w->err.broker_code == cases[i][1]);
            w->sim->apis[api].faulty = 0;
            MUST(w, world_commit(w) < 0 && world_abort(w) == KW_OK);
            MUST(w, world_visible(w) == 0 && world_offset(w) == -1);
            world_expect_recovery(w);
            world_free(w);
        }
}

Test(transaction_faults, others_end_the_producer) {
    static const int16_t errors[] = {90, 47, 48, 49, 53};
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++)
        for (size_t s = 1; s < KW_COUNT_OF(steps); s++)
            for (size_t e = 0; is_used(kind, steps[s]) && e < KW_COUNT_OF(errors); e++) {
                world *w = world_transactional(kind, "");
                sim_inject(w->sim, steps[s], 1, (sim_fault){.error = errors[e]});
                kw_status status = transact(w);
                bool fenced = e < 2 || (errors[e] == 48 && steps[s] == SIM_END_TXN);
                MUST(w, status == (fenced ? KW_ERR_FENCED : errors[e] == 53 ? KW_ERR_AUTH : KW_ERR_BROKER));
                world_expect_finished(w, status);
                MUST(w, world_visible(w) == 0);
                world_free(w);
            }
}

Test(transaction_faults, a_partition_that_was_not_attempted_is_added_again_before_it_is_written) {
    world *w = world_transactional(WORLD_V1, "");
    world_begin_with(w, 5);
    MUST(w, world_send(w, 1, 5, 0) == KW_OK && world_send(w, 2, 5, 0) == KW_OK);
    w->topic->partition_count = 2; /* As a coordinator with stale metadata sees it. */
    sim_inject(w->sim, SIM_METADATA, 100, (sim_fault){.omit = true});
    world_run(w, 500);
    MUST(w, w->sim->apis[SIM_ADD_PARTITIONS_TO_TXN].count > 2 && w->log[2].end == 0);
    w->topic->partition_count = 3;
    w->sim->apis[SIM_METADATA].faulty = 0;
    MUST(w, world_commit(w) == KW_OK && world_visible(w) == 15);
    world_free(w);
}

Test(transaction_faults, a_producer_that_is_replaced_or_too_slow_is_fenced_at_its_next_request) {
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++)
        for (int how = 0; how < 8; how++) {
            world *w = world_transactional(kind, "");
            world_begin_with(w, 5);
            if (how % 2) world_usurp(w);
            if (how % 2 == 0) sim_sleep(w->sim, 61000);
            if (how / 2 < 2) MUST(w, world_send(w, how / 2, 5, KW_FOREVER) == KW_OK);
            if (how / 2 == 2) world_set_offset(w, 9);
            MUST(w, world_commit(w) < 0 && w->err.status != KW_ERR_OUTCOME_UNKNOWN);
            if (kind == WORLD_V2 && how % 2 == 0 && world_abort(w) == KW_OK) {
                world_expect_recovery(w); /* The coordinator takes that for a repeat of its own abort. */
            } else {
                MUST(w, world_abort(w) < 0 && w->sim->transactions->commits == 0);
                if (kind == WORLD_V2 && how == 6) MUST(w, w->err.broker_code == KW_E_INVALID_TXN_STATE);
                MUST_SAY(w, "kafka.transaction.timeout.ms");
                world_expect_finished(w, w->err.status);
            }
            MUST(w, world_offset(w) == -1);
            world_free(w);
        }
}

Test(transaction_faults, a_new_epoch_is_never_taken_from_a_successor) {
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++) {
        world *w = world_transactional(kind, "");
        sim_inject(w->sim, SIM_PRODUCE, 1, (sim_fault){.error = KW_E_INVALID_RECORD});
        MUST(w, transact(w) < 0 && world_abort(w) == KW_OK);
        world_usurp(w);
        int16_t epoch = w->sim->transactions->holder.epoch;
        MUST(w, transact(w) == (kind == WORLD_KAFKA_2_1 ? KW_ERR_UNSUPPORTED : KW_ERR_FENCED));
        MUST(w, w->sim->transactions->holder.epoch == epoch && world_visible(w) == 0);
        world_free(w);
    }
}

Test(transaction_faults, a_commit_without_an_answer_is_unknown_and_the_offsets_tell_a_successor) {
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++)
        for (int logged = 0; logged < 2; logged++) {
            world *w = world_transactional(kind, HASTY);
            sim_inject(w->sim, SIM_END_TXN, 1000, (sim_fault){.ending = SIM_SILENCE, .after = logged});
            MUST(w, transact(w) == KW_ERR_OUTCOME_UNKNOWN);
            world_expect_finished(w, KW_ERR_OUTCOME_UNKNOWN);
            world_replace_producer(w);
            MUST(w, world_begin(w) == KW_OK && sim_log_last_stable(w->log) == 6);
            MUST(w, world_visible(w) == (logged ? 5 : 0) && world_offset(w) == (logged ? 9 : -1));
            world_free(w);
        }
}

Test(transaction_faults, an_unknown_error_code_proves_nothing_about_a_commit) {
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++) {
        world *w = world_transactional(kind, HASTY);
        sim_inject(w->sim, SIM_END_TXN, 1000, (sim_fault){.error = 30000, .after = true});
        MUST(w, transact(w) == KW_ERR_OUTCOME_UNKNOWN);
        world_free(w);
    }
}

static void then_refuse(sim *s, const sim_request *request, sim_fault *fault) {
    if (request->api == SIM_END_TXN && !fault->after) fault->error = *(const int16_t *)s->context;
}

Test(transaction_faults, no_later_refusal_clears_the_doubt_about_a_commit) {
    static int16_t errors[] = {90, 47, 48, 49, 53, 120, 51, 14};
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++)
        for (size_t i = 0; i < KW_COUNT_OF(errors); i++) {
            world *w = world_transactional(kind, HASTY);
            sim_inject(w->sim, SIM_END_TXN, 1, (sim_fault){.ending = SIM_RESET, .after = true});
            w->sim->hook = then_refuse;
            w->sim->context = &errors[i];
            MUST(w, transact(w) == KW_ERR_OUTCOME_UNKNOWN && world_visible(w) == 5);
            world_expect_finished(w, KW_ERR_OUTCOME_UNKNOWN);
            world_free(w);
        }
}

Test(transaction_faults, a_late_write_of_an_aborted_transaction_does_not_join_the_next) {
    static const sim_api writes[] = {SIM_PRODUCE, SIM_TXN_OFFSET_COMMIT};
    for (world_kind kind = 0; kind < WORLD_KINDS; kind++)
        for (size_t i = 0; i < KW_COUNT_OF(writes); i++) {
            world *w = world_transactional(kind, HASTY);
            sim_inject(w->sim, writes[i], 1000, (sim_fault){.hold_ms = 100000});
            MUST(w, transact(w) == KW_ERR_TIMEOUT && world_abort(w) == KW_OK);
            w->sim->apis[writes[i]].faulty = 0;
            if (kind == WORLD_KAFKA_2_1) {
                MUST(w, world_begin(w) == KW_ERR_UNSUPPORTED);
                world_replace_producer(w);
            }
            world_begin_with(w, 3);
            sim_release_held(w->sim);
            MUST(w, world_commit(w) == KW_OK && world_visible(w) == 3 && world_offset(w) == -1);
            world_free(w);
        }
}
