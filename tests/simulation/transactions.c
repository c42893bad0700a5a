/* The workload of transactions that write "out" and commit their own number as an offset, beside a rival. */
#include "tests/simulation/outbound.h"

#define GROUP "progress"
#define TRANSACTIONS_MAX RECORDS_MAX

typedef enum { NEVER_COMMITTED, IN_DOUBT, COMMITTED } verdict;

typedef struct {
    outbound sent;
    struct {
        verdict verdict;
        bool has_offset;
    } transactions[TRANSACTIONS_MAX];
    uint32_t count;
    rows visible;
} state;

typedef struct {
    kw_client *client;
    kw_producer *producer;
} writer;

static kw_status writer_init(trial *t, writer *w) {
    kw_error *err = &t->process.err;
    kw_config *config;
    kw_status status = make_config(t, &config);
    if (status == KW_OK) status = kw_client_new(config, &w->client, err);
    kw_config_free(config);
    outbound *sent = &((state *)t->state)->sent;
    return status == KW_OK ? kw_producer_new(w->client, outbound_on_delivery, sent, &w->producer, err)
                           : status;
}

static void writer_deinit(trial *t, writer *w) {
    if (w->client) check_stats(t, w->client);
    kw_producer_free(w->producer);
    kw_client_free(w->client);
}

/* Makes a call until it is done, with timeouts that cut it into pieces. */
static kw_status call(trial *t, const writer *w, kw_status (*step)(kw_producer *, int, kw_error *)) {
    kw_status status;
    do status = step(w->producer, PICK(t, int, 0, 20, 400, KW_FOREVER), &t->process.err);
    while (status == KW_AGAIN);
    return status;
}

static kw_status fill(trial *t, const writer *w, uint32_t number) {
    state *s = t->state;
    kw_status status = KW_OK;
    for (uint32_t sends = 1 + below(t, 3); status == KW_OK && sends > 0; sends--) {
        status = outbound_send(&s->sent, w->producer, number, KW_FOREVER);
        if (status == KW_OK && one_in(t, 2)) status = kw_client_step(w->client, 50, &t->process.err);
    }
    if (status != KW_OK || one_in(t, 4)) return status;
    s->transactions[number].has_offset = true;
    return kw_transaction_set_offsets(w->producer, GROUP, &(kw_offset_query){"in", 0, number}, 1, "note",
                                      &t->process.err);
}

static kw_status commit(trial *t, const writer *w, uint32_t number) {
    verdict *v = &((state *)t->state)->transactions[number].verdict;
    *v = IN_DOUBT;
    kw_status status = call(t, w, kw_transaction_commit);
    if (status != KW_ERR_OUTCOME_UNKNOWN) *v = status == KW_OK ? COMMITTED : NEVER_COMMITTED;
    trace(t, "transaction %" PRIu32 " ends in %s", number, kw_status_name(status));
    return status;
}

static uint32_t next_number(trial *t) {
    state *s = t->state;
    assert(s->count < TRANSACTIONS_MAX);
    t->tally->transactions++;
    trace(t, "transaction %" PRIu32 " begins with record %" PRIu32, s->count, s->sent.count);
    return s->count++;
}

/* Another producer takes the id, and commits a transaction of its own. Returns whether it took it. */
static bool meet_rival(trial *t) {
    t->rival_due = false;
    count_fault(t, RIVAL);
    writer rival = {0};
    kw_status status = writer_init(t, &rival);
    if (status == KW_OK) status = call(t, &rival, kw_transaction_begin);
    bool took = status == KW_OK;
    uint32_t number = next_number(t);
    if (status == KW_OK) status = fill(t, &rival, number);
    if (status == KW_OK) status = commit(t, &rival, number);
    judge_failure(t, status);
    writer_deinit(t, &rival);
    return took;
}

/* KW_AGAIN if it was aborted, and the producer can go on. */
static kw_status transact(trial *t, const writer *w) {
    kw_status status = call(t, w, kw_transaction_begin);
    if (status != KW_OK) return status;
    uint32_t number = next_number(t);
    status = fill(t, w, number);
    judge_failure(t, status);
    bool fenced = t->rival_due && meet_rival(t);
    if (status == KW_OK && (t->calm || !one_in(t, 5))) {
        status = commit(t, w, number);
        if (status == KW_OK && fenced)
            violation(t, "fencing", "transaction %" PRIu32 " outlived a rival", number);
        if (status == KW_OK || status == KW_ERR_OUTCOME_UNKNOWN) return status;
        judge_failure(t, status);
    }
    status = call(t, w, kw_transaction_abort);
    return status == KW_OK ? KW_AGAIN : status;
}

static bool live(trial *t) {
    uint32_t first = ((state *)t->state)->sent.count, pace_ms = (uint32_t)(t->calm_at - t->began) / 8;
    writer w = {0};
    kw_status status = writer_init(t, &w);
    for (bool last = false; status >= 0 && !(last && status == KW_OK);) {
        storm_sleep(t, 1 + below(t, pace_ms));
        last = t->calm;
        status = transact(t, &w);
    }
    judge_failure(t, status);
    writer_deinit(t, &w);
    outbound_check_settled(&((state *)t->state)->sent, first);
    return status == KW_OK;
}

static void set_up(trial *t) {
    ((state *)t->state)->sent.t = t;
    add_option(t, "kafka.transactional.id=writer");
    verify_transactional_writes(t);
    add_option(t, "kafka.transaction.timeout.ms=%d", PICK(t, int, 3000, 60000));
    t->process.memory_allowed *= 2; /* The rival has its own limit. */
}

static void audit(trial *t) {
    state *s = t->state;
    outbound_audit(&s->sent, true);
    rows_of_topic(t, true, &s->visible);
    uint32_t shown[TRANSACTIONS_MAX] = {0}, sent[TRANSACTIONS_MAX] = {0};
    for (size_t i = 0; i < s->visible.count; i++) shown[s->sent.records[s->visible.ids[i]].group]++;
    for (uint32_t id = 0; id < s->sent.count; id++)
        sent[s->sent.records[id].group] += s->sent.records[id].accepted;

    int64_t last_offset = -1;
    for (uint32_t i = 0; i < s->count; i++) {
        verdict told = s->transactions[i].verdict;
        if (shown[i] && shown[i] != sent[i])
            violation(t, "atomicity", "transaction %" PRIu32 " shows %" PRIu32 " of its %" PRIu32 " records",
                      i, shown[i], sent[i]);
        if (told == (shown[i] ? NEVER_COMMITTED : COMMITTED))
            violation(t, shown[i] ? "wrong result" : "loss", "transaction %" PRIu32 " ended the other way",
                      i);
        if (shown[i] && s->transactions[i].has_offset) last_offset = i;
    }
    const sim_offset *stored = sim_committed_offset(t->sim, GROUP, "in", 0);
    if ((stored ? stored->offset : -1) != last_offset)
        violation(t, "atomicity", "the group's offset is not that of transaction %" PRId64, last_offset);
}

const workload transactions_workload = {"transactions", 3, sizeof(state), set_up, live, audit, NULL};
