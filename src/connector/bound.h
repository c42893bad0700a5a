/* Where a query starts and ends, as its options say. Nothing here asks the cluster. */
#ifndef KW_CONNECTOR_BOUND_H
#define KW_CONNECTOR_BOUND_H

#include "base/config.h"
#include "src/connector/positions.h"

#include <kwire/query.h>

typedef struct {
    kw_option_id option;
    bool listed;        /* The option is JSON. */
    int64_t everywhere; /* Otherwise, KW_EARLIEST or KW_LATEST. */
    kw_positions offsets;
} kw_bound;

typedef struct {
    kw_bound start, end;
} kw_bounds;

/* Refuses what can be seen to be wrong from the options alone. Deinit after a failure too. */
KW_MUST_USE kw_status kw_bounds_init(kw_bounds *bounds, const kw_config *config, kw_query_kind kind,
                                     kw_error *err);
void kw_bounds_deinit(kw_bounds *bounds);

/* Sets the offset of each of the subscribed `partitions`. JSON must name exactly those. */
KW_MUST_USE kw_status kw_bound_apply(const kw_bound *bound, kw_positions *partitions, kw_error *err);

/* Refuses a start that is past its end, under Spark's name `condition`. Passes over unresolved offsets. */
KW_MUST_USE kw_status kw_bounds_check_order(const kw_positions *start, const kw_positions *end,
                                            const char *condition, kw_error *err);

#endif
