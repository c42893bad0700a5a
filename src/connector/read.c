#include "src/connector/read.h"

#include "src/connector/query_id.h"

typedef struct {
    kw_positions from, until, latest;
} pins;

/* The start is looked up before the end, so that a log which moves meanwhile cannot invert them. */
static kw_status pin(kw_source *source, const kw_bounds *bounds, pins *p, kw_error *err) {
    kw_status status = kw_source_list(source, &p->latest, err);
    if (status == KW_OK) status = kw_positions_copy(&p->latest, &p->from, err);
    if (status == KW_OK) status = kw_positions_copy(&p->latest, &p->until, err);
    if (status == KW_OK) status = kw_bound_apply(&bounds->start, &p->from, err);
    if (status == KW_OK) status = kw_bound_apply(&bounds->end, &p->until, err);
    if (status == KW_OK) status = kw_source_resolve(source, &p->from, err);
    if (status == KW_OK) status = kw_source_resolve(source, &p->latest, err);
    if (status != KW_OK) return status;

    for (size_t i = 0; i < p->until.count; i++) {
        int64_t *until = &p->until.items[i].offset, latest = p->latest.items[i].offset;
        if (*until == KW_LATEST || latest < 0) *until = latest;
    }
    kw_positions_drop_unresolved(&p->from); /* Topics that matched the pattern, and were deleted since. */
    kw_positions_drop_unresolved(&p->until);
    return kw_bounds_check_order(&p->from, &p->until, "RESOLVED_START_OFFSET_GREATER_THAN_END_OFFSET", err);
}

/* A read waits for no record that has yet to be written. */
static kw_status clip(kw_losses *losses, const kw_positions *latest, kw_ranges *ranges, kw_error *err) {
    kw_status status = KW_OK;
    for (size_t i = 0; i < ranges->count && status == KW_OK; i++) {
        kw_range *range = &ranges->items[i];
        int64_t log_end = kw_positions_find(latest, &range->from)->offset;
        kw_loss loss = {KW_LOSS_PAST_END, *range, KW_NOWHERE};
        loss.range.from.offset = KW_MAX(range->from.offset, log_end);
        if (loss.range.from.offset >= range->until) continue;
        range->until = loss.range.from.offset;
        status = kw_loss_report(losses, &loss, err);
    }
    return status;
}

kw_status kw_read_run(kw_source *source, const kw_bounds *bounds, kw_batcher *batcher, kw_error *err) {
    const kw_positions none = kw_positions_make(source->config->allocator);
    pins p = {none, none, none};
    kw_ranges ranges = {.allocator = source->config->allocator};

    kw_status status = pin(source, bounds, &p, err);
    if (status == KW_OK) status = kw_plan_ranges(&p.from, &none, &p.until, &ranges, err);
    if (status == KW_OK) status = clip(&source->losses, &p.latest, &ranges, err);
    char id[KW_QUERY_ID_SIZE];
    if (status == KW_OK) status = kw_query_id_draw(source->config, id, err);
    if (status == KW_OK) status = kw_batcher_open(batcher, &(kw_sink_info){.query_id = id}, err);
    if (status == KW_OK)
        status = kw_batcher_run(batcher, &(kw_batch_run){.ranges = &ranges, .ends_at = KW_NEVER}, err);

    kw_ranges_deinit(&ranges);
    kw_positions_deinit(&p.from);
    kw_positions_deinit(&p.until);
    kw_positions_deinit(&p.latest);
    return status;
}
