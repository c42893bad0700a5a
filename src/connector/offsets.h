/* A map from partition to offset, sorted by topic and then by number. It owns its topic names. */
#ifndef KW_CONNECTOR_OFFSETS_H
#define KW_CONNECTOR_OFFSETS_H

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

/* Orders partitions, not offsets. For qsort and bsearch, on anything that starts with a kw_position. */
int kw_position_compare(const void *a, const void *b);

typedef struct {
    kw_position *items;
    size_t count, capacity;
    kw_arena names;
} kw_offsets;

static inline kw_offsets kw_offsets_make(const kw_allocator *allocator) {
    return (kw_offsets){.names = kw_arena_make(allocator, SIZE_MAX / 4)};
}

void kw_offsets_deinit(kw_offsets *offsets);

/* Empties the map but keeps its memory. */
void kw_offsets_clear(kw_offsets *offsets);

/* Appends, and copies the topic. Add in order, or else sort before any other use. */
KW_MUST_USE kw_status kw_offsets_add(kw_offsets *offsets, kw_position position, kw_error *err);

/* Returns a partition that is there twice, or NULL. */
const kw_position *kw_offsets_sort(kw_offsets *offsets);

/* Replaces what `to` holds. */
KW_MUST_USE kw_status kw_offsets_copy(const kw_offsets *from, kw_offsets *to, kw_error *err);

/* Removes the entries whose offset is negative. */
void kw_offsets_drop_unresolved(kw_offsets *offsets);

/* The entry for the partition of `key`, or NULL. */
const kw_position *kw_offsets_find(const kw_offsets *offsets, const kw_position *key);

/* The first partition of `offsets` that `other` lacks, or NULL. */
const kw_position *kw_offsets_first_not_in(const kw_offsets *offsets, const kw_offsets *other);

bool kw_offsets_equal(const kw_offsets *a, const kw_offsets *b);

#endif
