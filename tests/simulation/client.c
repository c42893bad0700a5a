/* The workload of one client whose producer writes the topic "out" while its reader follows "in". */
#include "tests/simulation/outbound.h"

/* The program keeps this safe from crashes, together with the rows. */
typedef struct {
    int64_t offset;
    int32_t epoch;
    unsigned re_creations; /* Before the offset was taken. */
    bool proven;           /* The reader has handed over records since, so it knows which topic this is. */
} bookmark;

typedef struct {
    outbound sent;
    bool idempotent;
    uint32_t producers;
    bookmark marks[PARTITIONS_MAX];
    rows read;
} state;

typedef struct {
    kw_client *client;
    kw_producer *producer;
    kw_reader *reader;
} parts;

/* Reading */

static kw_status seek(trial *t, kw_reader *reader, int32_t partition) {
    bookmark *mark = &((state *)t->state)->marks[partition];
    mark->proven = false;
    kw_reader_remove(reader, "in", partition);
    kw_status status = kw_reader_seek(reader, "in", partition, mark->offset, KW_NO_END, &t->process.err);
    if (status == KW_OK) kw_reader_set_epoch(reader, "in", partition, mark->epoch);
    return status;
}

/* After a loss the program goes to the first record that it has not had, which the ledger tells it. */
static kw_status seek_past_loss(trial *t, kw_reader *reader, int32_t partition) {
    state *s = t->state;
    const sim_partition *log = partition_of(t, "in", partition);
    bookmark *mark = &s->marks[partition];
    ledger_report(t, partition, mark->offset, log->start);
    uint32_t id = 0;
    for (size_t i = 0; i < s->read.count; i++)
        if (t->ledger[s->read.ids[i]].partition == partition) id = s->read.ids[i] + 1;
    while (id < t->record_count && (t->ledger[id].partition != partition || t->ledger[id].fate != PRESENT))
        id++;
    *mark = (bookmark){id < t->record_count ? t->ledger[id].offset : log->end, log->epoch, t->re_creations,
                       false};
    return seek(t, reader, partition);
}

static kw_status read_some(trial *t, kw_reader *reader, int timeout_ms) {
    state *s = t->state;
    kw_records records;
    kw_status status = kw_reader_next(reader, timeout_ms, &records, &t->process.err);
    if (status == KW_ERR_DATA_LOSS) trace(t, "the reader fails: %s", t->process.err.message);
    if (status == KW_ERR_DATA_LOSS) return seek_past_loss(t, reader, records.partition);
    if (status != KW_OK) return status;
    bookmark *mark = &s->marks[records.partition];
    if (!mark->proven && mark->re_creations != t->re_creations)
        return seek_past_loss(t, reader, records.partition);
    for (size_t i = 0; i < records.count; i++)
        rows_add(t, &s->read, ledger_check(t, records.partition, &records.items[i]));
    mark->offset = kw_reader_position(reader, "in", records.partition);
    mark->epoch = kw_reader_epoch(reader, "in", records.partition);
    mark->proven = true;
    return KW_OK;
}

/* A process */

static kw_status start(trial *t, parts *p) {
    state *s = t->state;
    kw_error *err = &t->process.err;
    kw_config *config;
    kw_status status = make_config(t, &config);
    if (status == KW_OK) status = kw_client_new(config, &p->client, err);
    kw_config_free(config);
    if (status == KW_OK)
        status = kw_producer_new(p->client, outbound_on_delivery, &s->sent, &p->producer, err);
    if (status == KW_OK) status = kw_reader_new(p->client, &p->reader, err);
    for (int32_t i = 0; status == KW_OK && i < t->partitions; i++) status = seek(t, p->reader, i);
    return status;
}

/* The same producer and reader go on after any failure of theirs but one, which is up to the program. */
static kw_status work(trial *t, const parts *p) {
    state *s = t->state;
    uint32_t pace_ms = (uint32_t)(t->calm_at - t->began) / 15;
    while (!t->calm) {
        judge_failure(t,
                      outbound_send(&s->sent, p->producer, s->producers, PICK(t, int, 0, 100, KW_FOREVER)));
        if (one_in(t, 8))
            judge_failure(t, kw_producer_flush(p->producer, (int)below(t, 500), &t->process.err));
        for (kw_time until = t->sim->now + below(t, pace_ms); t->sim->now < until;) {
            kw_status status = read_some(t, p->reader, (int)(until - t->sim->now));
            if (status < 0) return status;
        }
        (void)storm_advance(t);
    }
    return KW_OK;
}

/* What was sent in the storm may fail, but after that nothing may. */
static kw_status finish(trial *t, const parts *p) {
    state *s = t->state;
    kw_error *err = &t->process.err;
    judge_failure(t, kw_producer_flush(p->producer, KW_FOREVER, err));
    kw_status status = KW_OK;
    while (status >= 0 && !ledger_caught_up(t, &s->read)) status = read_some(t, p->reader, 1000);
    if (status >= 0 && t->stormy) storm_sleep(t, 60000); /* Backoffs and dead connections run out. */
    if (status < 0) return status;
    t->process.born_calm = true;
    status = outbound_send(&s->sent, p->producer, s->producers, KW_FOREVER);
    return status == KW_OK ? kw_producer_close(p->producer, KW_FOREVER, err) : status;
}

static bool live(trial *t) {
    state *s = t->state;
    uint32_t first = s->sent.count;
    s->producers++;
    parts p = {0};
    kw_status status = start(t, &p);
    if (status == KW_OK) status = work(t, &p);
    if (status == KW_OK) status = finish(t, &p);
    judge_failure(t, status);
    if (p.client) check_stats(t, p.client);
    kw_reader_free(p.reader);
    kw_producer_free(p.producer);
    kw_client_free(p.client);
    outbound_check_settled(&s->sent, first);
    return status == KW_OK;
}

static void set_up(trial *t) {
    state *s = t->state;
    s->sent.t = t;
    s->idempotent = !one_in(t, 8);
    if (!s->idempotent) add_option(t, "kafka.enable.idempotence=false");
    if (t->value_size_max < KW_KIB && one_in(t, 4))
        t->sim->topics[1].batch_size_max = 700; /* Batches split. */
    t->may_destroy = true;
}

static void audit(trial *t) {
    state *s = t->state;
    outbound_audit(&s->sent, s->idempotent);
    ledger_audit(t, &s->read, true);
}

const workload client_workload = {"client", 3, sizeof(state), set_up, live, audit, NULL};
