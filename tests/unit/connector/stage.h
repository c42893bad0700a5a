/* Whole streams on the simulated cluster, with a real checkpoint whose file operations can be cut off. */
#ifndef KW_TESTS_CONNECTOR_STAGE_H
#define KW_TESTS_CONNECTOR_STAGE_H

#include "tests/sim/world.h"
#include "tests/unit/connector/support.h"

typedef struct {
    world *w;
    kw_query *query;
    char folder[4096];

    /* A test sets these. */
    int64_t stop_after_ms;              /* 0 leaves the end to the trigger. */
    void (*cue)(int64_t elapsed_ms);    /* At each request to the cluster. */
    void (*on_begin)(int64_t batch_id); /* Between a batch's plan and its first fetch. */
    int crash_in;             /* The change to a file that takes this to 0 fails, like all after it. */
    uint64_t fail_allocation; /* Counted from the making of the query. */

    /* Of the last run. */
    kw_time began;
    text_box rows;    /* What the sink committed: "id: partition:first-last ...;" for each batch. */
    text_box pending; /* The same of the batch that is open. */
    text_box log;
    int64_t last_row_ms, last_commit_ms;
    unsigned syncs, interrupts;
    bool crashed;
} stage;

extern stage on;

void stage_set_up(void); /* One broker, and a topic "t" of two partitions. */
void stage_tear_down(void);
void stage_clear_checkpoint(void);

/* `options` are as for world_set(). The stream reads "t" from earliest into the checkpoint "ckpt". */
kw_status stage_run(const char *options);

/* Appends records, one to a stored batch. */
static inline void stage_fill(int32_t partition, size_t count) {
    world_fill(on.w, partition, count, 1, KW_CODEC_NONE);
}

void stage_re_create(void);

/* An unclean election. */
void stage_truncate(int32_t partition, int64_t offset);

void stage_write(const char *path, const char *quoted);

#define NOW "trigger=availableNow "
#define LENIENT "failOnDataLoss=false "

#define EXPECT_RUN(options, status, committed)                                                 \
    do {                                                                                       \
        cr_expect_eq(stage_run(options), status, "%s", on.w->err.message);                     \
        cr_expect_str_eq(on.rows.text, committed, "gave '%s'\n%s", on.rows.text, on.log.text); \
    } while (0)

#endif
