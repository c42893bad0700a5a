/*
 * A real client on a simulated cluster, for Criterion tests. The cluster has one topic, "t". A record's value
 * begins with its number within its partition, so every delivery, read and log is checked as it goes by.
 */
#ifndef KW_TESTS_SIM_WORLD_H
#define KW_TESTS_SIM_WORLD_H

#include "proto/errors.h"
#include "tests/sim/sim.h"

#include <criterion/criterion.h>
#include <kwire/kwire.h>

#define WORLD_PARTITIONS_MAX 64
#define SMALL_BATCHES "kafka.batch.size=1200 " /* Of about ten records. */

typedef struct {
    int64_t sent;      /* Records that the producer accepted. */
    int64_t settled;   /* Results, which must come in order. */
    kw_buffer results; /* A kw_outcome for each, in a byte. */
    int64_t next_read; /* The offset that the reader must hand over next. */
} world_partition;

typedef struct {
    sim *sim;
    sim_topic *topic;
    sim_partition *log; /* The topic's partitions. */
    kw_time began;

    kw_config *config;
    kw_client *client;
    kw_reader *reader;
    kw_producer *producer;
    kw_error err;
    unsigned warnings;

    size_t value_size;
    bool exact_offsets; /* A record's number is its offset: none has failed or been repeated. */
    world_partition partitions[WORLD_PARTITIONS_MAX];
    int64_t outcomes[3]; /* By kw_outcome. */
    kw_error delivery_error;
    kw_records records; /* From the last read. */
} world;

/* Unlike Criterion's own, these cost nothing while they hold, so they suit loops over records and seeds. */
#define MUST(w, condition) ((condition) ? (void)0 : world_fail(w, __FILE__, __LINE__, #condition))
#define MUST_SAY(w, part) MUST(w, strstr((w)->err.message, part))
_Noreturn void world_fail(const world *w, const char *file, int line, const char *condition);

/* The cluster and a config that names broker 1. */
world *world_new(uint64_t seed, int32_t brokers, size_t partitions);
void world_free(world *w);

/* `options` are "name=value", separated by spaces. */
void world_set(world *w, const char *options);

/* Makes the client, a reader and a producer. */
void world_start(world *w, const char *options);

static inline int64_t world_elapsed(const world *w) { return w->sim->now - w->began; }
kw_stats world_stats(const world *w);

/* Steps the client for this long. */
void world_run(world *w, int64_t ms);

/* Asks for the metadata of "t", and waits. */
kw_status world_metadata(world *w);

/* Stores batches of numbered records, each with its offset as its timestamp. */
void world_fill(world *w, int32_t partition, size_t batches, size_t records_each, kw_codec codec);

/* Offers the partition's next `count` records. */
kw_status world_send(world *w, int32_t partition, size_t count, int timeout_ms);
kw_delivery_fn world_on_delivery;
static inline kw_status world_flush(world *w) { return kw_producer_flush(w->producer, KW_FOREVER, &w->err); }

/* Each record sent has its result, and the logs agree: in order, none twice, the written there, the unwritten
 * not. */
void world_audit(world *w);

/* Sends to partition 0, flushes without a failure, and audits. */
void world_write(world *w, size_t count);

/* Started, with one broker and partition and a first record written, so that batches may overlap. */
world *world_warm(const char *options);

void world_seek(world *w, int32_t partition, int64_t from, int64_t until);

/* One kw_reader_next(). The records must follow on from the last. */
kw_status world_next(world *w, int timeout_ms);

/* Reads until the status is not KW_OK. */
kw_status world_read(world *w, int timeout_ms);

int64_t world_number_of(const kw_record *record);

#endif
