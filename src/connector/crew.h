/*
 * `threads`: workers that each read a share of a batch through a client of their own. A sink that forks gets
 * its rows on their threads. For any other, and for the log, a worker hands over to the query's thread.
 */
#ifndef KW_CONNECTOR_CREW_H
#define KW_CONNECTOR_CREW_H

#include "src/connector/pour.h"

typedef struct kw_crew kw_crew;

/* Starts `count` threads, each with `memory` bytes. `source` and `sink` must outlive them. */
KW_MUST_USE kw_status kw_crew_new(kw_source *source, const kw_sink *sink, size_t count, size_t memory,
                                  kw_crew **out, kw_error *err);
void kw_crew_free(kw_crew *crew);

/* As kw_pour_run(), for `tasks`, which were cut from `ranges`. It takes no `rows_most`. */
KW_MUST_USE kw_status kw_crew_pour(kw_crew *crew, int64_t batch_id, const kw_ranges *tasks, kw_ranges *ranges,
                                   kw_pour *pour, kw_error *err);

#endif
