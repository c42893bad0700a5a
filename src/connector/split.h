/* Cutting a batch into tasks, and dealing those to threads. Pure functions, with Spark's arithmetic. */
#ifndef KW_CONNECTOR_SPLIT_H
#define KW_CONNECTOR_SPLIT_H

#include "src/connector/plan.h"

/* A batch is cut into no more tasks than this, unless it has more partitions. */
#define KW_TASKS_MAX 100000

/*
 * Replaces `out` with the ranges that are not empty, cut as `maxRecordsPerPartition` and `minPartitions` say
 * (0 for unset). Only the first piece of a range keeps its epoch. Ranges without an end stay whole.
 */
KW_MUST_USE kw_status kw_split_tasks(const kw_ranges *ranges, int64_t max_records, int64_t min_tasks,
                                     kw_ranges *out, kw_error *err);

/*
 * Replaces `out` with share `index` of `count`: a run of the tasks, of about the same size as the other
 * shares, with the pieces of one range joined again. It may be empty.
 */
KW_MUST_USE kw_status kw_split_share(const kw_ranges *tasks, size_t index, size_t count, kw_ranges *out,
                                     kw_error *err);

#endif
