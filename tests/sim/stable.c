/* What a log says of its transactions. All is read from its bytes, so it survives any change to them. */
#include "proto/batch.h"
#include "proto/raw.h"
#include "tests/sim/inside.h"

/* A marker's one record has five bytes before its key, which is a version and a type. */
#define MARKER_TYPE (KW_BATCH_HEADER_SIZE + 7)

typedef enum { ABORTED, COMMITTED, OPEN } fate;

static bool next_batch(kw_bytes *rest, kw_stored_batch *batch) {
    if (kw_stored_batch_parse(*rest, batch, NULL) != KW_OK) return false;
    kw_bytes_skip(rest, batch->bytes.size);
    return true;
}

static fate verdict_in(const kw_stored_batch *batch) {
    if (!batch->control || batch->bytes.size < MARKER_TYPE + 2) return OPEN;
    uint16_t type = kw_load_be16(batch->bytes.data + MARKER_TYPE);
    return type <= COMMITTED ? (fate)type : OPEN;
}

typedef struct {
    sim_aborted open[64]; /* Oldest first. */
    size_t open_count;
} ledger;

/* Takes in the next batch. True if it aborts a transaction, which is then in `ended`. */
static bool enter(ledger *l, const kw_stored_batch *batch, sim_aborted *ended) {
    if (!batch->transactional) return false;
    size_t i = 0;
    while (i < l->open_count && l->open[i].producer_id != batch->producer_id) i++;
    if (i == l->open_count) {
        assert(i < KW_COUNT_OF(l->open));
        if (!batch->control) l->open[l->open_count++] = (sim_aborted){batch->producer_id, batch->base_offset};
        return false;
    }
    if (verdict_in(batch) == OPEN) return false;
    *ended = l->open[i];
    memmove(l->open + i, l->open + i + 1, (--l->open_count - i) * sizeof *l->open);
    return verdict_in(batch) == ABORTED;
}

int64_t sim_log_last_stable(const sim_partition *p) {
    ledger l = {0};
    kw_stored_batch batch;
    for (kw_bytes rest = kw_buffer_bytes(&p->log); next_batch(&rest, &batch);)
        (void)enter(&l, &batch, &(sim_aborted){0});
    return l.open_count ? KW_MAX(l.open[0].first_offset, p->start) : p->end;
}

size_t sim_log_aborted(const sim_partition *p, int64_t from, int64_t until, sim_aborted *out) {
    ledger l = {0};
    size_t count = 0;
    kw_stored_batch batch;
    sim_aborted ended;
    for (kw_bytes rest = kw_buffer_bytes(&p->log); next_batch(&rest, &batch);) {
        if (!enter(&l, &batch, &ended) || batch.last_offset < from || ended.first_offset >= until) continue;
        if (out) out[count] = ended;
        count++;
    }
    return count;
}

static fate fate_of(const kw_stored_batch *data, kw_bytes later) {
    if (!data->transactional) return COMMITTED;
    for (kw_stored_batch batch; next_batch(&later, &batch);)
        if (batch.producer_id == data->producer_id && verdict_in(&batch) != OPEN) return verdict_in(&batch);
    return OPEN;
}

void sim_each_committed_record(const sim_partition *p, void (*each)(void *state, const kw_record *record),
                               void *state) {
    sim_partition seen = {
        .start = p->start, .end = sim_log_last_stable(p), .log = kw_buffer_make(NULL, SIZE_MAX)};
    kw_stored_batch batch;
    for (kw_bytes rest = kw_buffer_bytes(&p->log); next_batch(&rest, &batch);)
        if (!batch.control && fate_of(&batch, rest) == COMMITTED)
            kw_buffer_append(&seen.log, batch.bytes.data, batch.bytes.size);
    sim_each_record(&seen, each, state);
    kw_buffer_deinit(&seen.log);
}
