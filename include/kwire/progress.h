/* Watching a query while it runs. */
#ifndef KWIRE_PROGRESS_H
#define KWIRE_PROGRESS_H

#include <kwire/query.h>

KW_BEGIN_DECLS

/** Where a query stands. A later release may append fields. */
typedef struct kw_progress {
    int64_t batch_id;    /**< While a stream is idle, that of the batch to come. */
    int64_t rows;        /**< In this batch so far. */
    int64_t duration_ms; /**< Of this batch so far. */
    int64_t total_rows;  /**< In this run, with those of this batch. */
    /** Offsets behind the latest, in all partitions. Measured after a batch, and estimated inside one. */
    int64_t lag;
    /** Offsets between here and the query's end, or -1 if it has none. Not every offset holds a row. */
    int64_t remaining;
    /** Spark's report, on one line, once a batch is committed and every 10 s while idle. Otherwise NULL. */
    const char *json;
} kw_progress;

/** Runs on the query's thread, and holds it up. `progress` is valid during the call. */
typedef void kw_progress_fn(void *context, const kw_progress *progress);

/**
 * Has `report` called after each batch, several times a second while rows flow, and about once a second
 * while a stream is idle. That costs one offset lookup for each batch. Call it before kw_query_run().
 */
KW_API void kw_query_set_progress(kw_query *query, kw_progress_fn *report, void *context);

KW_END_DECLS
#endif
