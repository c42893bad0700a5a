/* Running batches: their ranges into the sink, on one thread or on `threads`, up to `maxRows`. */
#ifndef KW_CONNECTOR_BATCH_H
#define KW_CONNECTOR_BATCH_H

#include "src/connector/crew.h"

typedef struct {
    kw_source *source;
    kw_sink sink; /* At this release's size, whatever the caller's was. */
    kw_task task; /* Reads, unless there is a crew. */
    kw_crew *crew;
    kw_ranges tasks;
    int64_t rows_left; /* Of `maxRows`. */

    /* Optional, as in kw_pour. Called on the query's thread. */
    void (*tick)(void *context, kw_tally tally);
    void *tick_context;
} kw_batcher;

/* Calls nothing of the sink. Deinit after a failure too. */
KW_MUST_USE kw_status kw_batcher_init(kw_batcher *batcher, kw_source *source, const kw_sink *sink,
                                      kw_error *err);
void kw_batcher_deinit(kw_batcher *batcher);

/* Opens the sink, shares out `memoryLimit` and starts the threads. Once, after the cluster was reached. */
KW_MUST_USE kw_status kw_batcher_open(kw_batcher *batcher, const kw_sink_info *info, kw_error *err);

typedef struct {
    int64_t id;
    kw_ranges *ranges;
    kw_time ends_at; /* For ranges until KW_NO_END, on kw_source_now(). Otherwise KW_NEVER. */
    kw_tally tally;  /* Out. */
} kw_batch_run;

/*
 * Begins the batch in the sink and writes its rows. On KW_OK, each range's `from` and epoch are where reading
 * stopped, and a commit or an abandon is due. That place is below the planned end if the log was truncated or
 * re-created meanwhile. Otherwise the batch is over: KW_END if it was cut short at `maxRows`, KW_INTERRUPTED
 * by a stop. Losses go to the source.
 */
KW_MUST_USE kw_status kw_batcher_pour(kw_batcher *batcher, kw_batch_run *batch, kw_error *err);

KW_MUST_USE kw_status kw_batcher_commit(kw_batcher *batcher, const kw_batch_run *batch, kw_error *err);

/* For a failure between the two. Returns `cause`. */
KW_MUST_USE kw_status kw_batcher_abandon(kw_batcher *batcher, const kw_batch_run *batch, kw_status cause,
                                         kw_error *err);

/* Both of the first two, for a batch whose ranges have ends. */
KW_MUST_USE kw_status kw_batcher_run(kw_batcher *batcher, kw_batch_run *batch, kw_error *err);

#endif
