/* The faults: which a seed lets strike, when, and what each does. The source is fed meanwhile. */
#include "proto/errors.h"
#include "tests/simulation/trial.h"

#define PATIENCE_MS 600000 /* After the storm, for the work to be finished. */

const char *const fault_names[FAULT_COUNT] = {
    [LOST_ACK] = "lost acknowledgement",
    [LATE_REQUEST] = "late request",
    [BROKER_ERROR] = "broker error",
    [STALE_METADATA] = "stale metadata",
    [THROTTLE] = "throttle",
    [RESET] = "reset",
    [STALL] = "stall",
    [OUTAGE] = "outage",
    [LEADER_MOVE] = "leader move",
    [COORDINATOR_MOVE] = "coordinator move",
    [SESSION_EVICTION] = "session eviction",
    [FOLLOWER_LAG] = "follower lag",
    [RETENTION] = "retention",
    [TRUNCATION] = "truncation",
    [RE_CREATION] = "topic re-creation",
    [FULL_DISK] = "full disk",
    [STOP] = "stop",
    [RIVAL] = "rival producer",
    [PAUSE] = "pause",
    [CRASH] = "crash",
    [POWER_CUT] = "power cut",
    [DISK_ERROR] = "disk error",
    [FAILED_ALLOCATION] = "failed allocation",
    [SHORT_IO] = "short reads and writes",
};

static bool may_strike(const trial *t, fault kind) { return !t->calm && t->faults >> kind & 1; }

void count_fault(trial *t, fault kind) {
    trace(t, "FAULT %s", fault_names[kind]);
    t->tally->struck[kind]++;
    t->stormy |= kind != FAILED_ALLOCATION && kind != SHORT_IO;
}

/* Of a request */

/* One that a healthy client must get over. `after` says whether the request has had its effect even so. */
static bool pick_error(trial *t, sim_api api, sim_fault *out) {
    switch (api) {
    case SIM_PRODUCE:
        out->after = one_in(t, 2);
        out->error =
            (int16_t)(out->after ? PICK(t, int16_t, KW_E_REQUEST_TIMED_OUT, KW_E_NOT_LEADER_OR_FOLLOWER,
                                        KW_E_NOT_ENOUGH_REPLICAS_AFTER_APPEND)
                                 : PICK(t, int16_t, KW_E_NOT_ENOUGH_REPLICAS, KW_E_KAFKA_STORAGE_ERROR,
                                        KW_E_UNKNOWN_TOPIC_OR_PARTITION));
        return true;
    case SIM_FETCH:
    case SIM_LIST_OFFSETS:
    case SIM_OFFSET_FOR_LEADER_EPOCH:
        out->error = PICK(t, int16_t, KW_E_NOT_LEADER_OR_FOLLOWER, KW_E_KAFKA_STORAGE_ERROR,
                          KW_E_UNKNOWN_TOPIC_OR_PARTITION, KW_E_UNKNOWN_LEADER_EPOCH);
        return true;
    case SIM_FIND_COORDINATOR: out->error = KW_E_COORDINATOR_NOT_AVAILABLE; return true;
    case SIM_INIT_PRODUCER_ID:
    case SIM_ADD_PARTITIONS_TO_TXN:
    case SIM_ADD_OFFSETS_TO_TXN:
    case SIM_TXN_OFFSET_COMMIT:
    case SIM_END_TXN:
    case SIM_OFFSET_COMMIT:
    case SIM_OFFSET_FETCH:
        out->error = PICK(t, int16_t, KW_E_COORDINATOR_LOAD_IN_PROGRESS, KW_E_COORDINATOR_NOT_AVAILABLE,
                          KW_E_NOT_COORDINATOR);
        return true;
    default: return false;
    }
}

static bool spoil(trial *t, fault kind, sim_api api, sim_fault *out) {
    switch (kind) {
    case LOST_ACK:
        out->ending = PICK(t, sim_ending, SIM_SILENCE, SIM_RESET, SIM_HANG_UP);
        out->after = !one_in(t, 4);
        return true;
    case LATE_REQUEST:
        if (api == SIM_FETCH || api == SIM_API_VERSIONS) return false;
        out->hold_ms = 1 + (int32_t)below(t, 3000);
        return true;
    case BROKER_ERROR: return pick_error(t, api, out);
    case STALE_METADATA: return out->stale = api == SIM_METADATA;
    default: out->throttle_ms = 1 + (int32_t)below(t, 1500); return true;
    }
}

static void on_request(sim *s, const sim_request *request, sim_fault *out) {
    trial *t = s->context;
    bool changes_state = request->api == SIM_PRODUCE || request->api == SIM_END_TXN;
    for (fault kind = LOST_ACK; kind <= THROTTLE; kind++) {
        uint32_t odds = kind == STALE_METADATA ? 3 : changes_state ? t->request_odds / 3 : t->request_odds;
        if (!may_strike(t, kind) || !one_in(t, odds) || !spoil(t, kind, request->api, out)) continue;
        trace(t, "a request of API %d to broker %" PRId32 " meets error %d, %s its effect", (int)request->api,
              request->broker, out->error, out->after ? "after" : "before");
        count_fault(t, kind);
        return;
    }
}

/* At any time */

static int32_t any_broker(trial *t) { return 1 + (int32_t)below(t, (uint32_t)t->sim->broker_count); }
static int32_t any_partition(trial *t) { return (int32_t)below(t, (uint32_t)t->partitions); }

static void light_fuse(trial *t, fault kind) {
    if (t->fuse.calls && !one_in(t, 4)) return;
    t->fuse.fault = kind;
    t->fuse.of_disk = kind == DISK_ERROR || (t->workload->checkpointed && !one_in(t, 3));
    t->fuse.calls = 1 + below(t, 60);
}

static bool destroy(trial *t, fault kind) {
    int32_t index = any_partition(t);
    const sim_partition *log = partition_of(t, "in", index);
    if (!t->may_destroy || (kind != RE_CREATION && log->start == log->end)) return false;
    if (kind == RETENTION) ledger_age(t, index);
    if (kind == TRUNCATION && !ledger_truncate(t, index)) return false;
    if (kind == RE_CREATION) ledger_re_create(t);
    for (uint32_t regrowth = kind == RETENTION ? 0 : below(t, 4); regrowth > 0; regrowth--)
        ledger_append(t, index, true);
    return true;
}

static void move_coordinator(trial *t) {
    sim *s = t->sim;
    sim_coordinator *moved = one_in(t, 2) ? &s->group_coordinator : &s->transaction_coordinator;
    moved->broker = any_broker(t);
    moved->loading_until = s->now + below(t, 500);
}

static void move_leader(trial *t, int32_t broker) {
    const char *topic = one_in(t, 2) ? "in" : "out";
    sim_partition *log = partition_of(t, topic, any_partition(t));
    sim_move_leader(log, one_in(t, 8) ? -1 : broker);
}

/* Returns whether it has struck, rather than being unable to or only being on its way. */
static bool strike(trial *t, fault kind) {
    sim *s = t->sim;
    int32_t broker = any_broker(t);
    switch (kind) {
    case OUTAGE: s->brokers[broker].dial = one_in(t, 2) ? SIM_REFUSE : SIM_BLACK_HOLE; /* fall through */
    case RESET: sim_reset(s, broker); return true;
    case STALL: s->brokers[broker].stalled_until = s->now + below(t, 4000); return true;
    case LEADER_MOVE: move_leader(t, broker); return true;
    case COORDINATOR_MOVE: move_coordinator(t); return true;
    case SESSION_EVICTION: sim_evict_sessions(s, broker); return true;
    case FOLLOWER_LAG: return s->brokers[broker].rack && (s->brokers[broker].lag = 1 + below(t, 10));
    case RETENTION:
    case TRUNCATION:
    case RE_CREATION: return destroy(t, kind);
    case FULL_DISK: return t->disk.full = t->workload->checkpointed != NULL;
    case STOP:
        if (!t->process.query) return false;
        kw_query_stop(t->process.query);
        return t->process.stopped = true;
    case RIVAL: t->rival_due = true; return false;
    case FAILED_ALLOCATION: t->failing_allocation = t->allocations + 1 + below(t, 40); return false;
    default: light_fuse(t, kind); return false;
    }
}

static void try_strike(trial *t, fault kind) {
    if (may_strike(t, kind) && strike(t, kind)) count_fault(t, kind);
}

/* Ends each lasting fault, with these odds. */
static void heal(trial *t, uint32_t odds) {
    for (int32_t id = 1; id <= t->sim->broker_count; id++) {
        if (t->sim->brokers[id].dial != SIM_ACCEPT && one_in(t, odds)) t->sim->brokers[id].dial = SIM_ACCEPT;
        if (t->sim->brokers[id].lag && one_in(t, odds)) t->sim->brokers[id].lag = 0;
    }
    for (int32_t i = 0; i < 2 * t->partitions; i++) {
        sim_partition *log = partition_of(t, i % 2 ? "in" : "out", i / 2);
        if (log->leader < 0 && one_in(t, odds)) sim_move_leader(log, any_broker(t));
    }
    if (t->disk.full && one_in(t, odds)) t->disk.full = false;
}

static void calm_down(trial *t) {
    trace(t, "the storm is over");
    heal(t, 1);
    for (int32_t id = 1; id <= t->sim->broker_count; id++) t->sim->brokers[id].stalled_until = 0;
    for (int32_t i = 0; i < t->partitions; i++) ledger_close(t, i);
    if (t->faults) t->failing_allocation = 0;
    t->fuse.calls = 0;
    t->rival_due = false;
    t->calm = true;
    sim_release_held(t->sim);
}

kw_time storm_advance(trial *t) {
    kw_time now = t->sim->now;
    if (!t->calm && now >= t->calm_at) calm_down(t);
    if (now >= t->calm_at + PATIENCE_MS) give_up_waiting(t);
    if (t->calm) return t->calm_at + PATIENCE_MS;
    if (now >= t->next_records) {
        ledger_append(t, any_partition(t), true);
        t->next_records = now + 1 + below(t, (uint32_t)(t->calm_at - t->began) / 12);
    }
    if (now >= t->next_event) {
        heal(t, 8);
        try_strike(t, (fault)(RESET + below(t, SHORT_IO - RESET)));
        t->next_event = now + 1 + below(t, t->event_gap_ms);
    }
    return KW_MIN(t->calm_at, KW_MIN(t->next_records, t->next_event));
}

void storm_sleep(trial *t, int64_t ms) {
    for (kw_time until = t->sim->now + ms; t->sim->now < until;) {
        kw_time due = storm_advance(t);
        sim_sleep(t->sim, KW_MIN(due, until) - t->sim->now);
    }
}

/* The worst time for a log to change, or for another crash, is while a batch is in doubt. */
void storm_intermission(trial *t) {
    for (fault kind = RETENTION; kind <= RE_CREATION; kind++)
        if (one_in(t, 6)) try_strike(t, kind);
    storm_sleep(t, 1 + below(t, 400));
    if (one_in(t, 4)) try_strike(t, one_in(t, 2) ? CRASH : POWER_CUT);
}

void storm_init(trial *t, bool faulty) {
    uint32_t odds = PICK(t, uint32_t, 2, 2, 3, 6);
    for (fault kind = 0; faulty && kind < FAULT_COUNT; kind++) t->faults |= (unsigned)one_in(t, odds) << kind;
    /* Older brokers give a client no sure means of noticing these. */
    if (t->release < 28 || t->transactional_source) spare(t, TRUNCATION);
    if (t->release < 31) spare(t, RE_CREATION);

    uint32_t length_ms = faulty ? PICK(t, uint32_t, 1500, 4000, 10000) : 300;
    t->calm_at = t->began + length_ms;
    t->event_gap_ms = length_ms / PICK(t, uint32_t, 15, 40, 80);
    t->request_odds = PICK(t, uint32_t, 15, 45, 120);
    t->sim->short_io = may_strike(t, SHORT_IO);
    if (t->sim->short_io) count_fault(t, SHORT_IO);
    t->sim->hook = on_request;
    t->sim->context = t;
}
