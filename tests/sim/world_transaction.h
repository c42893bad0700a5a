/* A world whose producer has the transactional id "x". */
#ifndef KW_TESTS_SIM_WORLD_TRANSACTION_H
#define KW_TESTS_SIM_WORLD_TRANSACTION_H

#include "tests/sim/world.h"

#include <kwire/transaction.h>

typedef enum { WORLD_V2, WORLD_V1, WORLD_KAFKA_2_1, WORLD_KINDS } world_kind;

/* Started, with three brokers and three partitions. The seed is the kind, so that a failure names it. */
world *world_transactional(world_kind kind, const char *options);
void world_make_transactional(world *w, world_kind kind, const char *options);

static inline kw_status world_begin(world *w) {
    return kw_transaction_begin(w->producer, KW_FOREVER, &w->err);
}
static inline kw_status world_commit(world *w) {
    return kw_transaction_commit(w->producer, KW_FOREVER, &w->err);
}
static inline kw_status world_abort(world *w) {
    return kw_transaction_abort(w->producer, KW_FOREVER, &w->err);
}

/* Begins, and has `count` records acknowledged on partition 0. */
void world_begin_with(world *w, size_t count);

/* Has the transaction commit this offset of partition 0 for the group "g". */
void world_set_offset(world *w, int64_t offset);

/* Frees the producer, as a crash would, and makes another. */
void world_replace_producer(world *w);

/* Another producer takes the transactional id, and is gone. */
void world_usurp(world *w);

/* What readers see once the markers are written: the records on all partitions, and that offset or -1. */
int64_t world_visible(world *w);
int64_t world_offset(world *w);

/* The producer goes on to commit, or on Kafka 2.1 says that it cannot and its successor does. */
void world_expect_recovery(world *w);

/* Every call fails with `status`. */
void world_expect_finished(world *w, kw_status status);

#endif
