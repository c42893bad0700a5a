/* Planning a stream's batches: looking ahead, choosing each one's end, and turning its bounds into ranges. */
#ifndef KW_CONNECTOR_PLANNER_H
#define KW_CONNECTOR_PLANNER_H

#include "src/connector/checkpoint.h"
#include "src/connector/source.h"
#include "src/connector/trigger.h"

typedef struct {
    kw_source *source;
    kw_trigger trigger;
    kw_bookmark *mark;
    kw_positions latest; /* The logs' ends. Under availableNow, as they were when first looked up. */
    bool frozen;
    bool has_chosen;  /* Until then, a batch is a replay. */
    kw_ranges ranges; /* One for each partition of the bookmark's `until`. */

    kw_positions listed;   /* The partitions, each at KW_LATEST, */
    kw_time listed_until;  /* which are not asked for again before this. */
    kw_time delayed_until; /* When `minOffsetsPerTrigger` stops holding a batch back. */
    kw_positions scratch;
} kw_planner;

/* `source` and `mark` must outlive it. */
kw_planner kw_planner_make(kw_source *source, kw_trigger trigger, kw_bookmark *mark);
void kw_planner_deinit(kw_planner *planner);

/* Reaches the cluster, and fills in `listed`. */
KW_MUST_USE kw_status kw_planner_list(kw_planner *planner, kw_error *err);

/* Something has changed in the cluster, so `listed` is not to be trusted. */
static inline void kw_planner_doubt(kw_planner *planner) { planner->listed_until = INT64_MIN; }

/* Sets the bookmark's `until`, or returns KW_AGAIN if there is no batch. In real time that is `latest`. */
KW_MUST_USE kw_status kw_planner_choose(kw_planner *planner, kw_error *err);

/* Fills in `ranges`, and reports the losses. Depends on the bookmark alone, so a replay is the same batch. */
KW_MUST_USE kw_status kw_planner_lay_out(kw_planner *planner, kw_error *err);

#endif
