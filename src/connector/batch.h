/* Running one batch: its ranges into the sink, up to `maxRows`. */
#ifndef KW_CONNECTOR_BATCH_H
#define KW_CONNECTOR_BATCH_H

#include "src/connector/task.h"

#include <kwire/sink.h>

typedef struct {
    kw_sink sink; /* At this release's size, whatever the caller's was. */
    kw_task task;
    int64_t rows_left; /* Of `maxRows`. */
} kw_batcher;

/* Deinit after a failure too. */
KW_MUST_USE kw_status kw_batcher_init(kw_batcher *batcher, kw_source *source, const kw_sink *sink,
                                      kw_error *err);
void kw_batcher_deinit(kw_batcher *batcher);

/*
 * KW_OK: the sink has committed the batch. KW_END: it was cut short at `maxRows`. KW_INTERRUPTED: it was cut
 * short by a stop. Uses up `ranges`.
 */
KW_MUST_USE kw_status kw_batcher_run(kw_batcher *batcher, int64_t batch_id, kw_ranges *ranges, kw_error *err);

#endif
