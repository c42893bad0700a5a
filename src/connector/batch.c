#include "src/connector/batch.h"

#include "base/error.h"

kw_status kw_batcher_init(kw_batcher *batcher, kw_source *source, const kw_sink *sink, kw_error *err) {
    const kw_config *config = source->config;
    bool limited = kw_config_given(config, KW_OPT_MAX_ROWS);
    *batcher = (kw_batcher){.rows_left = limited ? kw_config_number(config, KW_OPT_MAX_ROWS) : INT64_MAX};
    if (!sink || sink->size < offsetof(kw_sink, begin) || sink->size % sizeof(void *) != 0)
        return kw_error_set(err, KW_ERR_USAGE, "a query needs a sink whose size field is sizeof(kw_sink)");
    memcpy(&batcher->sink, sink, KW_MIN(sink->size, sizeof batcher->sink));
    return kw_task_init(&batcher->task, source, err);
}

void kw_batcher_deinit(kw_batcher *batcher) { kw_task_deinit(&batcher->task); }

/* Holds the caller's code to the sink's rules. `err` had no message before the call. */
static kw_status vet(kw_status status, const char *function, kw_error *err) {
    if (status == KW_OK || status == KW_INTERRUPTED) return status;
    if (status > 0)
        return kw_error_set(err, KW_ERR_USAGE, "the sink's %s returned %s", function, kw_status_name(status));
    if (!err->message[0]) return kw_error_set(err, status, "the sink's %s failed", function);
    err->status = status;
    return status;
}

typedef kw_status batch_fn(void *context, int64_t batch_id, kw_error *err);

static kw_status tell(const kw_sink *sink, batch_fn *call, const char *name, int64_t batch_id,
                      kw_error *err) {
    *err = (kw_error){0};
    return call ? vet(call(sink->context, batch_id, err), name, err) : KW_OK;
}

/* Returns as kw_batcher_run() does, with KW_OK once the sink has every row. */
static kw_status pour(kw_batcher *batcher, kw_error *err) {
    const kw_sink *sink = &batcher->sink;
    for (;;) {
        kw_records records;
        kw_status status = kw_task_next(&batcher->task, &records, err);
        if (status == KW_END) return KW_OK;
        if (batcher->rows_left == 0)
            return KW_END; /* Whatever follows the last row is not this run's concern. */
        if (status != KW_OK) return status;

        bool cut = records.count > (uint64_t)batcher->rows_left;
        if (cut) records.count = (size_t)batcher->rows_left;
        batcher->rows_left -= (int64_t)records.count;
        err->message[0] = '\0';
        err->broker_code = 0;
        if (sink->write) status = vet(sink->write(sink->context, &records, err), "write", err);
        if (status != KW_OK) return status;
        if (cut) return KW_END;
    }
}

/* A sink may pass its rows on when it abandons, so a failure there counts, unless one came before it. */
static kw_status abandon(const kw_sink *sink, int64_t batch_id, kw_status cause, kw_error *err) {
    kw_error later;
    kw_status status = tell(sink, sink->abandon, "abandon", batch_id, cause < 0 ? &later : err);
    return cause < 0 || status == KW_OK ? cause : status;
}

kw_status kw_batcher_run(kw_batcher *batcher, int64_t batch_id, kw_ranges *ranges, kw_error *err) {
    const kw_sink *sink = &batcher->sink;
    const kw_source *source = batcher->task.source;
    kw_time started = kw_source_now(source);
    int64_t offsets = kw_plan_size(ranges), rows_left = batcher->rows_left;

    kw_status status = kw_task_start(&batcher->task, ranges, err);
    if (status == KW_OK) status = tell(sink, sink->begin, "begin", batch_id, err);
    if (status != KW_OK) return status;
    status = pour(batcher, err);
    if (status != KW_OK) return abandon(sink, batch_id, status, err);
    status = tell(sink, sink->commit, "commit", batch_id, err);
    if (status == KW_OK)
        kw_log(&source->config->logger, KW_LOG_INFO,
               "batch %" PRId64 ": %" PRId64 " rows from %" PRId64 " offsets in %" PRId64 " ms", batch_id,
               rows_left - batcher->rows_left, offsets, kw_source_now(source) - started);
    return status;
}
