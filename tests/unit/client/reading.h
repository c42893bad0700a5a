/* What the tests of reading share. */
#ifndef KW_TESTS_CLIENT_READING_H
#define KW_TESTS_CLIENT_READING_H

#include "proto/fetch.h"
#include "tests/sim/world.h"

static inline void fill_all(world *w, size_t batches) {
    for (size_t p = 0; p < w->topic->partition_count; p++)
        world_fill(w, (int32_t)p, batches, 10, KW_CODEC_NONE);
}

static inline void follow_all(world *w) {
    for (size_t p = 0; p < w->topic->partition_count; p++) world_seek(w, (int32_t)p, 0, KW_NO_END);
}

/* Reads until nothing has come for `quiet_ms`, by when every partition must have been read to its end. */
static inline void catch_up(world *w, int quiet_ms) {
    MUST(w, world_read(w, quiet_ms) == KW_AGAIN);
    for (size_t p = 0; p < w->topic->partition_count; p++)
        MUST(w, w->partitions[p].next_read == w->log[p].end);
}

/* Adds a batch to a partition, and reads the range from the last record read to the end. */
static inline void read_one_more(world *w, int32_t partition) {
    world_fill(w, partition, 1, 10, KW_CODEC_NONE);
    world_seek(w, partition, w->partitions[partition].next_read, w->log[partition].end);
    MUST(w,
         world_read(w, KW_FOREVER) == KW_END && w->partitions[partition].next_read == w->log[partition].end);
}

/* One partition, led by broker 1 in rack "a". Brokers 2 and 3 follow, and the client is in 2's rack. */
static inline world *racked_world(void) {
    world *w = world_new(1, 3, 1);
    w->sim->brokers[1].rack = "a";
    w->sim->brokers[2].rack = "b";
    w->sim->brokers[3].rack = "c";
    world_set(w, "kafka.client.rack=b");
    return w;
}

static inline size_t served_by(const world *w, int32_t broker) {
    return w->sim->brokers[broker].bytes_served;
}

#endif
