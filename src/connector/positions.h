/* A map from partition to offset, sorted by topic and then by number. It owns its topic names. */
#ifndef KW_CONNECTOR_POSITIONS_H
#define KW_CONNECTOR_POSITIONS_H

#include "base/arena.h"

#include <kwire/lookup.h>

typedef struct {
    const char *topic;
    int32_t partition;
    int64_t offset; /* The next one to read; until it is looked up, KW_EARLIEST or KW_LATEST. */
} kw_position;

/* For messages: a position's partition as Kafka spells it. */
#define KW_PARTITION_FORMAT "%s-%" PRId32
#define KW_PARTITION_ARG(position) (position)->topic, (position)->partition

/* Orders partitions, not offsets. Takes anything that starts with a kw_position. */
int kw_position_compare(const void *a, const void *b);

typedef struct {
    kw_position *items;
    size_t count, capacity;
    kw_arena names;
} kw_positions;

static inline kw_positions kw_positions_make(const kw_allocator *allocator) {
    return (kw_positions){.names = kw_arena_make(allocator, SIZE_MAX / 4)};
}

void kw_positions_deinit(kw_positions *offsets);

/* Empties the map but keeps its memory. */
void kw_positions_clear(kw_positions *offsets);

/* Appends, and copies the topic. Add in order, or else sort before any other use. */
KW_MUST_USE kw_status kw_positions_add(kw_positions *offsets, kw_position position, kw_error *err);

/* Returns a partition that is there twice, or NULL. */
const kw_position *kw_positions_sort(kw_positions *offsets);

/* Replaces what `to` holds. */
KW_MUST_USE kw_status kw_positions_copy(const kw_positions *from, kw_positions *to, kw_error *err);

/* Removes the entries whose offset is negative. */
void kw_positions_drop_unresolved(kw_positions *offsets);

/* The entry for the partition of `key`, or NULL. */
const kw_position *kw_positions_find(const kw_positions *offsets, const kw_position *key);

/* The first partition of `offsets` that `other` lacks, or NULL. */
const kw_position *kw_positions_first_not_in(const kw_positions *offsets, const kw_positions *other);

bool kw_positions_equal(const kw_positions *a, const kw_positions *b);

#endif
