/* How far a query is behind, in offsets and in bytes. Nothing here asks the cluster. */
#ifndef KW_CONNECTOR_LAG_H
#define KW_CONNECTOR_LAG_H

#include "src/connector/pour.h"

/* For counts that are not negative, and that a peer can make as large as it likes. */
static inline int64_t kw_add_capped(int64_t a, int64_t b) { return a > INT64_MAX - b ? INT64_MAX : a + b; }

/* As in Spark, a partition without a position is at 0, and a log that has shrunk gives a negative lag. */
int64_t kw_lag_at(const kw_positions *position, const kw_position *latest);

typedef struct {
    size_t partitions;
    int64_t least, most;
    double mean;
    int64_t total; /* Of those that are positive. */
} kw_lag;

kw_lag kw_lag_of(const kw_positions *position, const kw_positions *latest);

/* The size of a lost range, or 0 if nobody knows where it ends. */
int64_t kw_lost_offsets(const kw_loss *loss);

#define KW_WINDOW_SLOTS 32

/* The size of recent rows. Batches share slots by time, so its memory is fixed. Zero all but the length. */
typedef struct {
    int64_t length_ms;
    struct {
        kw_time last; /* When its newest batch ended. */
        kw_tally tally;
    } slots[KW_WINDOW_SLOTS];
    size_t newest;
    kw_time newest_since;
} kw_window;

void kw_window_add(kw_window *window, kw_time now, kw_tally batch);

/* Mean bytes in a row. The newest rows count however old they are. Negative if there never was one. */
double kw_window_row_size(const kw_window *window, kw_time now);

#endif
