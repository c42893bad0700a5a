/* Reading a list of ranges to their ends, through gaps, losses and outages. It knows of no sink. */
#ifndef KW_CONNECTOR_TASK_H
#define KW_CONNECTOR_TASK_H

#include "src/connector/plan.h"
#include "src/connector/source.h"

#include <kwire/reader.h>

typedef struct {
    kw_source *source;
    kw_reader *reader; /* One for all batches, so that what it has prefetched serves the next. */
    kw_ranges *ranges;
    kw_positions held;       /* The partitions that the reader may have. */
    int64_t stalled_with;    /* Offsets left at the last timeout, if the cluster was answering; or -1. */
    unsigned flickers;       /* Since the last record. */
    unsigned reincarnations; /* That the client had seen when the last ranges were set. */
    bool replaying;          /* Some range is `replayed`. */
    bool replaced; /* A range has ended early, and the next batch will read the topic that took its name. */
    const char *vetted; /* The reader's name of a topic that was found to be the right one, */
    uint64_t vetted_in; /* in this version of the topology. */
} kw_task;

/* Deinit after a failure too. */
KW_MUST_USE kw_status kw_task_init(kw_task *task, kw_source *source, kw_error *err);
void kw_task_deinit(kw_task *task);

/*
 * Sets the ranges to read, and forgets partitions that are not among them. They must last until the task has
 * finished, and it changes them as it goes.
 */
KW_MUST_USE kw_status kw_task_start(kw_task *task, kw_ranges *ranges, kw_error *err);

/* The next records, as from kw_reader_next(). KW_END after the last, KW_INTERRUPTED on a stop. */
KW_MUST_USE kw_status kw_task_next(kw_task *task, int timeout_ms, kw_records *out, kw_error *err);

/* Moves each range's start and epoch to where reading stands. */
void kw_task_finish(kw_task *task);

#endif
