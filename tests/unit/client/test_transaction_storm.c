/* Many transactions under random faults, audited against the log. */
#include "tests/sim/world_transaction.h"

#include <stdlib.h>

#define PARTITIONS 3
#define ROUNDS 25
#define PICK(s, array) ((array)[sim_random(s, KW_COUNT_OF(array))])

typedef struct {
    world *w;
    uint32_t one_in;
    int64_t ends[ROUNDS][PARTITIONS]; /* Records sent by the end of each round. */
    kw_status results[ROUNDS];
    int64_t seen[ROUNDS];
    int32_t partition; /* Being audited. */
} storm;

static void disturb(sim *s, const sim_request *request, sim_fault *fault) {
    static const int16_t of_coordinators[] = {14, 15, 16, 51, 7, -1, 120},
                         of_leaders[] = {6, 7, 19, 10, 87, -1};
    static const sim_ending endings[] = {SIM_SILENCE, SIM_RESET, SIM_HANG_UP};
    const storm *st = s->context;
    if (sim_random(s, st->one_in) || request->api == SIM_API_VERSIONS || request->api == SIM_METADATA) return;
    int32_t broker = 1 + (int32_t)sim_random(s, 3);
    switch (sim_random(s, 8)) {
    case 0: *fault = (sim_fault){.ending = PICK(s, endings), .after = sim_random(s, 2)}; break;
    case 1: fault->delay_ms = (int32_t)sim_random(s, 3000); break;
    case 2: fault->hold_ms = 1 + (int32_t)sim_random(s, 5000); break;
    case 3: s->transaction_coordinator = (sim_coordinator){broker, s->now + sim_random(s, 2000)}; break;
    case 4: s->group_coordinator = (sim_coordinator){broker, s->now + sim_random(s, 2000)}; break;
    case 5: sim_move_leader(&st->w->log[sim_random(s, PARTITIONS)], broker); break;
    default:
        fault->error =
            (int16_t)(request->api == SIM_PRODUCE ? PICK(s, of_leaders) : PICK(s, of_coordinators));
        fault->after = (fault->error == 7 || fault->error == -1) && sim_random(s, 2);
    }
    /* A broker that verifies no write lets one that comes after its abort open a transaction nobody ends. */
    if (s->as_kafka_2_1 && (request->api == SIM_PRODUCE || request->api == SIM_TXN_OFFSET_COMMIT))
        fault->hold_ms = fault->delay_ms = 0;
}

/* An unbegun producer is replaced, as a program would start again. */
static void begin(world *w) {
    for (int tries = 0; world_begin(w) != KW_OK; tries++) {
        MUST(w, tries < 50);
        if (w->err.status != KW_ERR_TIMEOUT) world_replace_producer(w);
    }
}

/* Returns KW_OK only for a commit. */
static kw_status transact(world *w, int round) {
    sim *s = w->sim;
    begin(w);
    world_set_offset(w, round);
    for (uint32_t sends = sim_random(s, 5); sends > 0; sends--) {
        (void)world_send(w, (int32_t)sim_random(s, PARTITIONS), 1 + sim_random(s, 40), KW_FOREVER);
        world_run(w, sim_random(s, 40));
    }
    uint32_t fate = sim_random(s, 12);
    kw_status status = KW_AGAIN;
    if (fate == 0) sim_sleep(s, 31000);
    if (fate > 2 || fate == 0) status = world_commit(w);
    if (fate == 1) status = kw_transaction_commit(w->producer, (int)sim_random(s, 30), &w->err);
    if (status == KW_OK) return status;
    if (fate == 1 && status == KW_AGAIN) { /* A crash in mid-commit. */
        world_replace_producer(w);
        return KW_ERR_OUTCOME_UNKNOWN;
    }
    while (world_abort(w) == KW_ERR_TIMEOUT) continue;
    return status;
}

static void tally(void *state, const kw_record *record) {
    storm *st = state;
    int round = 0;
    while (world_number_of(record) >= st->ends[round][st->partition]) round++;
    st->seen[round]++;
}

/* All or nothing, as each commit said, and the offset is that of the last to succeed. */
static void audit(storm *st) {
    world *w = st->w;
    world_audit(w);
    for (st->partition = 0; st->partition < PARTITIONS; st->partition++) {
        MUST(w, sim_log_last_stable(&w->log[st->partition]) == w->log[st->partition].end);
        sim_each_committed_record(&w->log[st->partition], tally, st);
    }
    int64_t before = 0, offset = world_offset(w);
    for (int round = 0; round < ROUNDS; round++) {
        int64_t sent = st->ends[round][0] + st->ends[round][1] + st->ends[round][2] - before;
        int64_t seen = st->seen[round];
        before += sent;
        bool certain = st->results[round] == KW_OK, possible = st->results[round] == KW_ERR_OUTCOME_UNKNOWN;
        MUST(w, certain ? seen == sent : seen == 0 || (possible && seen == sent));
        if (certain || seen) MUST(w, offset >= round);
        if (offset == round) MUST(w, (certain || possible) && seen == sent);
    }
}

static unsigned weather(uint64_t seed) {
    world *w = world_new(seed, 3, PARTITIONS);
    sim *s = w->sim;
    storm st = {.w = w, .one_in = 3 + sim_random(s, 20)};
    s->marker_delay_ms = (int32_t)sim_random(s, 200);
    s->short_io = sim_random(s, 2);
    s->hook = disturb;
    s->context = &st;
    world_make_transactional(w, (world_kind)(seed % 3),
                             SMALL_BATCHES
                             "kafka.request.timeout.ms=2000 kafka.delivery.timeout.ms=6000 "
                             "kafka.default.api.timeout.ms=6000 kafka.transaction.timeout.ms=30000");
    for (int round = 0; round < ROUNDS; round++) {
        if (round == ROUNDS - 1) s->hook = NULL;
        st.results[round] = transact(w, round);
        for (int p = 0; p < PARTITIONS; p++) st.ends[round][p] = w->partitions[p].sent;
    }
    sim_sleep(s, 40000);
    audit(&st);
    unsigned commits = s->transactions->commits;
    world_free(w);
    return commits;
}

/* To replay a failure: SIM_FIRST_SEED=N SIM_SEEDS=1 SIM_TRACE=1. */
Test(transaction_storm, each_is_whole_or_absent_as_its_commit_said) {
    const char *first = getenv("SIM_FIRST_SEED"), *seeds = getenv("SIM_SEEDS");
    uint64_t seed = first ? strtoull(first, NULL, 10) : 0, count = seeds ? strtoull(seeds, NULL, 10) : 60;
    uint64_t commits = 0;
    for (uint64_t i = 0; i < count; i++) commits += weather(seed + i);
    cr_expect(commits > count * ROUNDS / 4);
}
