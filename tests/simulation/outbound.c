#include "tests/simulation/outbound.h"

#define SEND_MAX 8

void outbound_on_delivery(void *context, const kw_delivery *delivery) {
    outbound *o = context;
    sent_record *r = &o->records[delivery->tag];
    trace(o->t, "record %" PRIu64 " of out-%" PRId32 " has outcome %d, offset %" PRId64 " %s", delivery->tag,
          delivery->partition, (int)delivery->outcome, delivery->offset,
          delivery->error ? delivery->error->message : "");
    if (r->settled || r->partition != delivery->partition ||
        !delivery->error != (delivery->outcome == KW_WRITTEN))
        violation(o->t, "wrong result", "record %" PRIu64 " has a second or a muddled result", delivery->tag);
    for (const sent_record *before = r; before-- > o->records && before->group == r->group;)
        if (before->partition == r->partition && before->accepted && !before->settled)
            violation(o->t, "order", "the result of record %" PRIu64 " came early", delivery->tag);
    r->settled = true;
    r->outcome = delivery->outcome;
    r->offset = delivery->offset;
}

kw_status outbound_send(outbound *o, kw_producer *producer, uint32_t group, int timeout_ms) {
    trial *t = o->t;
    uint8_t values[SEND_MAX][VALUE_SIZE_MAX];
    kw_message messages[SEND_MAX];
    uint32_t first = o->count, count = 1 + below(t, SEND_MAX);
    if (first + count > RECORDS_MAX) return KW_OK;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = o->count++;
        int32_t partition = (int32_t)below(t, (uint32_t)t->partitions);
        o->records[id] = (sent_record){partition, group, .accepted = true};
        messages[i] = (kw_message){
            sizeof *messages, "out", partition, id, .value = value_of(t, id, values[i]), .tag = id};
    }
    size_t accepted;
    kw_status status = kw_producer_send(producer, messages, count, timeout_ms, &accepted, &t->process.err);
    for (size_t i = accepted; i < count; i++) o->records[first + i].accepted = false;
    return status;
}

void outbound_check_settled(const outbound *o, uint32_t first) {
    for (uint32_t id = first; id < o->count; id++)
        if (o->records[id].accepted != o->records[id].settled)
            violation(o->t, "wrong result", "record %" PRIu32 " has no result, or one though it was refused",
                      id);
}

typedef struct {
    const outbound *o;
    bool idempotent;
    int32_t partition;
    bool found[RECORDS_MAX];
    int64_t offsets[RECORDS_MAX];
    uint32_t next[RECORDS_MAX]; /* By group. */
} audit;

static void audit_record(void *state, const kw_record *record) {
    audit *a = state;
    const trial *t = a->o->t;
    uint32_t id = id_of(t, record->value);
    const sent_record *r = &a->o->records[id];
    if (!r->accepted || r->partition != a->partition)
        violation(t, "damage", "record %" PRIu32 " was not given to out-%" PRId32, id, a->partition);
    if (r->settled && r->outcome == KW_NOT_WRITTEN)
        violation(t, "wrong result", "record %" PRIu32 " is in the log, but was called not written", id);
    if (a->idempotent && a->found[id])
        violation(t, "duplicate", "record %" PRIu32 " is in the log twice", id);
    if (a->idempotent && id < a->next[r->group])
        violation(t, "order", "record %" PRIu32 " is in the log after a later one", id);
    a->found[id] = true;
    a->offsets[id] = record->offset;
    a->next[r->group] = id + 1;
}

void outbound_audit(const outbound *o, bool idempotent) {
    audit a = {.o = o, .idempotent = idempotent};
    for (; a.partition < o->t->partitions; a.partition++) {
        memset(a.next, 0, sizeof a.next);
        sim_each_record(partition_of(o->t, "out", a.partition), audit_record, &a);
    }
    for (uint32_t id = 0; id < o->count; id++) {
        const sent_record *r = &o->records[id];
        if (!r->settled || r->outcome != KW_WRITTEN) continue;
        if (!a.found[id])
            violation(o->t, "loss", "record %" PRIu32 " was called written, but is not in the log", id);
        if (idempotent && r->offset >= 0 && r->offset != a.offsets[id])
            violation(o->t, "wrong result", "record %" PRIu32 " is not at offset %" PRId64, id, r->offset);
    }
    o->t->tally->records += o->count;
}
