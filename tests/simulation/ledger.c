/* The truth about the source's records, and the checks of what was read against it. */
#include "proto/raw.h"
#include "tests/sim/inside.h"
#include "tests/simulation/trial.h"

#include <stdio.h>
#include <stdlib.h>

#define ID_SIZE 6
#define BATCH_RECORDS_MAX 8
#define OTHER_PRODUCER 1000007

#define EACH_ENTRY(t, e, index)                                            \
    for (entry *e = (t)->ledger; e < (t)->ledger + (t)->record_count; e++) \
        if (e->partition == (index))

sim_partition *partition_of(const trial *t, const char *topic, int32_t index) {
    return &t->sim->topics[strcmp(topic, "in") == 0 ? 0 : 1].partitions[index];
}

/* Values and rows */

static size_t size_of(const trial *t, uint32_t id) {
    return ID_SIZE + id * 2654435761U % (t->value_size_max - ID_SIZE);
}

kw_bytes value_of(const trial *t, uint32_t id, uint8_t *out) {
    memset(out, (int)('a' + id % 26), size_of(t, id));
    for (uint32_t rest = id, i = ID_SIZE; i-- > 0; rest /= 10) out[i] = (uint8_t)('0' + rest % 10);
    return (kw_bytes){out, size_of(t, id)};
}

uint32_t id_of(const trial *t, kw_bytes value) {
    uint8_t expected[VALUE_SIZE_MAX];
    uint32_t id = 0;
    for (size_t i = 0; i < ID_SIZE && i < value.size; i++) id = 10 * id + (uint8_t)(value.data[i] - '0');
    if (id >= RECORDS_MAX || !kw_bytes_equal(value, value_of(t, id, expected)))
        violation(t, "damage", "a value of %zu bytes is none that was written", value.size);
    return id;
}

void rows_add(const trial *t, rows *list, uint32_t id) {
    if (list->count == KW_COUNT_OF(list->ids)) violation(t, "duplicate", "rows pile up without end");
    list->ids[list->count++] = id;
}

typedef struct {
    const trial *t;
    rows *out;
} gathering;

static void gather(void *state, const kw_record *record) {
    gathering *g = state;
    rows_add(g->t, g->out, id_of(g->t, record->value));
}

void rows_of_topic(const trial *t, bool committed, rows *out) {
    out->count = 0;
    for (int32_t i = 0; i < t->partitions; i++)
        (committed ? sim_each_committed_record : sim_each_record)(partition_of(t, "out", i), gather,
                                                                  &(gathering){t, out});
}

/* Changes to the source */

void ledger_append(trial *t, int32_t partition, bool may_abort) {
    sim_partition *log = partition_of(t, "in", partition);
    uint8_t values[BATCH_RECORDS_MAX][VALUE_SIZE_MAX];
    kw_message messages[BATCH_RECORDS_MAX];
    size_t count = 1 + below(t, BATCH_RECORDS_MAX);
    bool in_transaction = t->transactional_source && may_abort && one_in(t, 2);
    bool aborted = in_transaction && one_in(t, 2);
    trace(t, "in-%" PRId32 " gets %zu records from id %" PRIu32 " at offset %" PRId64 "%s", partition, count,
          t->record_count, log->end, aborted ? ", aborted" : "");
    for (size_t i = 0; i < count; i++) {
        uint32_t id = t->source[partition].newest = t->record_count++;
        assert(id < RECORDS_MAX);
        t->ledger[id] = (entry){partition, log->end + (int64_t)i, aborted ? ABORTED : PRESENT, false};
        messages[i] = (kw_message){sizeof *messages, .timestamp = id, .value = value_of(t, id, values[i])};
    }
    if (in_transaction) {
        sim_append_transactional(log, OTHER_PRODUCER, messages, count, t->source_codec);
        sim_append_marker(log, (sim_identity){OTHER_PRODUCER, 0}, !aborted);
    } else {
        sim_append(log, messages, count, t->source_codec);
    }
}

/* A log that has only grown back to a reader's position gives no sign of its break. */
void ledger_close(trial *t, int32_t partition) {
    do ledger_append(t, partition, false);
    while (partition_of(t, "in", partition)->end <= t->source[partition].highest);
}

/* Near the end, where a reader is likely to be. */
static int64_t any_offset(trial *t, const sim_partition *log) {
    return log->end - 1 - below(t, (uint32_t)KW_MIN(log->end - log->start, 20));
}

void ledger_age(trial *t, int32_t partition) {
    sim_partition *log = partition_of(t, "in", partition);
    sim_delete_before(log, any_offset(t, log) + 1);
    trace(t, "in-%" PRId32 " starts at %" PRId64, partition, log->start);
    EACH_ENTRY (t, e, partition)
        if (e->fate == PRESENT && e->offset < log->start) e->fate = AGED_OUT;
}

static void cut_away(trial *t, int32_t partition, int64_t from) {
    source_partition *source = &t->source[partition];
    source->breaks++;
    source->highest = KW_MAX(source->highest, partition_of(t, "in", partition)->end);
    EACH_ENTRY (t, e, partition)
        if (e->fate == PRESENT && e->offset >= from) e->fate = CUT_AWAY;
}

/* Never below the start, where a reader may stand that has no epoch to notice it by. */
bool ledger_truncate(trial *t, int32_t partition) {
    sim_partition *log = partition_of(t, "in", partition);
    int64_t offset = any_offset(t, log);
    offset = (int64_t)kw_load_be64(sim_log_read(log, offset, SIZE_MAX, true).data);
    if (offset < log->start) return false;
    cut_away(t, partition, offset);
    sim_truncate(log, offset);
    sim_move_leader(log, 1 + (int32_t)below(t, (uint32_t)t->sim->broker_count));
    trace(t, "in-%" PRId32 " ends at %" PRId64 " in epoch %" PRId32, partition, log->end, log->epoch);
    return true;
}

void ledger_re_create(trial *t) {
    for (int32_t i = 0; i < t->partitions; i++) cut_away(t, i, 0);
    sim_create_topic(t->sim, "in", (size_t)t->partitions);
    t->re_creations++;
}

/* What the client says */

uint32_t ledger_check(const trial *t, int32_t partition, const kw_record *record) {
    uint32_t id = id_of(t, record->value);
    const entry *e = &t->ledger[id];
    if (id >= t->record_count || e->partition != partition || e->offset != record->offset ||
        record->timestamp != id)
        violation(t, "damage", "record %" PRIu32 " came as offset %" PRId64 " of in-%" PRId32, id,
                  record->offset, partition);
    return id;
}

/* After a break the offsets in a report may be those of either log, so it stands for all that is gone. */
void ledger_report(trial *t, int32_t partition, int64_t from, int64_t until) {
    bool broken = t->source[partition].breaks;
    if (!broken && (from >= until || until > partition_of(t, "in", partition)->start))
        violation(t, "invented loss", "in-%" PRId32 " has not lost offsets %" PRId64 " to %" PRId64,
                  partition, from, until - 1);
    t->tally->losses++;
    EACH_ENTRY (t, e, partition)
        e->reported |= e->fate != PRESENT && (broken || (e->offset >= from && e->offset < until));
}

static int64_t number_after(const char *text, const char *words) {
    const char *at = strstr(text, words);
    return at ? strtoll(at + strlen(words), NULL, 10) : -1;
}

void ledger_report_in_words(trial *t, const char *message) {
    int64_t partition = number_after(message, "partition in-");
    if (partition < 0 || partition >= t->partitions) violation(t, "invented loss", "%s", message);
    const char *range = strstr(message, "has lost offsets ");
    int64_t from = range ? number_after(range, "offsets ") : 0,
            last = range ? number_after(range, " to ") : -1;
    ledger_report(t, (int32_t)partition, from, last + 1);
}

/* Audits */

static void mark(const trial *t, const rows *held, bool *got) {
    memset(got, 0, t->record_count);
    for (size_t i = 0; i < held->count; i++) got[held->ids[i]] = true;
}

bool ledger_caught_up(const trial *t, const rows *held) {
    bool got[RECORDS_MAX];
    mark(t, held, got);
    for (int32_t i = 0; t->calm && i < t->partitions; i++)
        if (!got[t->source[i].newest]) return false;
    return t->calm;
}

void ledger_audit_checkpoint(const trial *t, const rows *held, const int64_t *ends, int64_t batch_id) {
    bool got[RECORDS_MAX];
    mark(t, held, got);
    for (uint32_t id = 0; id < t->record_count; id++) {
        const entry *e = &t->ledger[id];
        if (got[id] || e->fate != PRESENT || e->offset >= ends[e->partition] ||
            t->source[e->partition].breaks)
            continue;
        violation(t, "checkpoint ahead",
                  "batch %" PRId64 " is committed, but the sink has not made offset %" PRId64
                  " of in-%" PRId32 " durable",
                  batch_id, e->offset, e->partition);
    }
}

static void blame(const trial *t, const char *kind, uint32_t id, const char *what) {
    violation(t, kind, "record %" PRIu32 ", at offset %" PRId64 " of in-%" PRId32 ", %s", id,
              t->ledger[id].offset, t->ledger[id].partition, what);
}

/* Amid the repeats and the remains of failed tries, a partition's records must all be there in order. */
static void audit_order_with_repeats(const trial *t, const rows *held, int32_t partition) {
    size_t at = 0;
    for (uint32_t id = 0; id < t->record_count; id++) {
        if (t->ledger[id].partition != partition || t->ledger[id].fate != PRESENT) continue;
        while (at < held->count && held->ids[at] != id) at++;
        if (at == held->count) blame(t, "order", id, "never came after the one before it");
    }
}

void ledger_audit(trial *t, const rows *held, bool exactly_once) {
    bool got[RECORDS_MAX] = {0};
    uint32_t next[PARTITIONS_MAX] = {0};
    for (size_t i = 0; i < held->count; i++) {
        uint32_t id = held->ids[i];
        if (got[id] && exactly_once) blame(t, "duplicate", id, "came twice");
        if (id >= t->record_count || t->ledger[id].fate == ABORTED)
            blame(t, "damage", id, "was never committed");
        if (exactly_once && id < next[t->ledger[id].partition])
            blame(t, "order", id, "came after a later one");
        next[t->ledger[id].partition] = id + 1;
        got[id] = true;
    }
    for (uint32_t id = 0; id < t->record_count; id++) {
        const entry *e = &t->ledger[id];
        if (e->reported) continue;
        if (e->fate == PRESENT && !got[id]) blame(t, "loss", id, "never came");
        if (e->fate == AGED_OUT && !got[id]) blame(t, "unreported loss", id, "aged out unread");
        if (e->fate == CUT_AWAY && got[id] &&
            exactly_once) /* Otherwise it may be of a try that left no trace. */
            blame(t, "unreported loss", id, "was read and then left the log");
    }
    for (int32_t i = 0; !exactly_once && i < t->partitions; i++) audit_order_with_repeats(t, held, i);
    t->tally->records += t->record_count;
}
