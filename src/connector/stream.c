#include "src/connector/stream.h"

#include "base/error.h"
#include "net/system.h"
#include "src/connector/checkpoint.h"
#include "src/connector/loss.h"

#define IDLE_MIN_MS 10
#define IDLE_MAX_MS 250

/* Spark's defaults. */
#define LATEST_ATTEMPTS 3
#define LATEST_RETRY_MS 1000

typedef struct {
    const kw_config *config;
    kw_trigger trigger;
    kw_source *source;
    kw_batcher *batcher;
    kw_checkpoint checkpoint;
    kw_bookmark mark;
    kw_positions latest; /* Under availableNow, as it was when first looked up. */
    bool frozen;
    kw_positions earliest; /* Scratch, like `ranges`. */
    kw_ranges ranges;
} stream;

kw_status kw_stream_options_parse(const kw_config *config, kw_stream_options *out, kw_error *err) {
    *out = (kw_stream_options){0};
    kw_status status = kw_trigger_parse(config, &out->trigger, err);
    if (status != KW_OK) return status;
    if (out->trigger.kind == KW_TRIGGER_ONCE && kw_config_given(config, KW_OPT_MAX_OFFSETS_PER_TRIGGER))
        kw_log(&config->logger, KW_LOG_WARNING,
               "maxOffsetsPerTrigger has no effect with the trigger once; availableNow keeps to it");
    const char *location = kw_config_text(config, KW_OPT_CHECKPOINT_LOCATION);
    return location ? kw_checkpoint_path(location, &out->checkpoint, err) : KW_OK;
}

/* Reaches the cluster, which must work at once, and settles where batch 0 starts if nothing says yet. */
static kw_status start_up(stream *s, const kw_bound *start, kw_error *err) {
    kw_positions *partitions = s->mark.stage == KW_STAGE_NEW ? &s->mark.from : &s->latest;
    kw_status status = kw_source_list(s->source, partitions, err);
    if (status != KW_OK || s->mark.stage != KW_STAGE_NEW) return status;

    status = kw_bound_apply(start, partitions, err);
    if (status == KW_OK) status = kw_source_resolve(s->source, partitions, err);
    if (status != KW_OK) return status;
    kw_positions_drop_unresolved(partitions);
    return kw_checkpoint_start(&s->checkpoint, &s->mark, err);
}

static bool has_gone_backward(const kw_positions *from, const kw_positions *latest) {
    for (size_t i = 0; i < latest->count; i++) {
        const kw_position *stored = kw_positions_find(from, &latest->items[i]);
        if (stored && stored->offset > latest->items[i].offset) return true;
    }
    return false;
}

/* A new leader can briefly report an end that lags (KIP-207), so one that went backward is asked again. */
static kw_status look_ahead(stream *s, kw_error *err) {
    for (int attempts = LATEST_ATTEMPTS;; attempts--) {
        kw_status status = kw_source_list(s->source, &s->latest, err);
        if (status == KW_OK) status = kw_source_resolve(s->source, &s->latest, err);
        if (status != KW_OK) return status;
        kw_positions_drop_unresolved(&s->latest);
        if (attempts <= 1 || !has_gone_backward(&s->mark.from, &s->latest)) return KW_OK;
        status = kw_source_sleep(s->source, LATEST_RETRY_MS, err);
        if (status != KW_OK) return status;
    }
}

/* Turns the bookmark's bounds into ranges. `skip_aged` leaves out of them what has aged out. */
static kw_status make_ranges(stream *s, bool skip_aged, kw_error *err) {
    const kw_bookmark *mark = &s->mark;
    unsigned which = 0;
    if (!kw_config_number(s->config, KW_OPT_FAIL_ON_DATA_LOSS)) {
        /* Before batch 0 the log has not shrunk: startingOffsets was past its end. */
        if (mark->batch_id > 0) which |= KW_PLAN_BACKWARD;
        if (skip_aged) which |= KW_PLAN_FORWARD;
    }
    kw_status status = kw_plan_earliest(&mark->from, &mark->until, which, &s->earliest, err);
    if (status == KW_OK) status = kw_source_resolve(s->source, &s->earliest, err);
    if (status == KW_OK) status = kw_plan_ranges(&mark->from, &s->earliest, &mark->until, &s->ranges, err);
    return status;
}

static kw_status apply_maximum(stream *s, kw_error *err) {
    if (!kw_config_given(s->config, KW_OPT_MAX_OFFSETS_PER_TRIGGER) || s->trigger.kind == KW_TRIGGER_ONCE)
        return KW_OK;
    kw_status status = make_ranges(s, true, err);
    if (status != KW_OK) return status;
    kw_plan_limit(&s->ranges, kw_config_number(s->config, KW_OPT_MAX_OFFSETS_PER_TRIGGER));
    for (size_t i = 0; i < s->ranges.count; i++) s->mark.until.items[i].offset = s->ranges.items[i].until;
    return KW_OK;
}

/* Chooses the next batch's end and writes it down. KW_AGAIN if there is no batch to run. */
static kw_status plan_batch(stream *s, kw_error *err) {
    kw_bookmark *mark = &s->mark;
    kw_status status = s->frozen ? KW_OK : look_ahead(s, err);
    if (status != KW_OK) return status;
    s->frozen = s->trigger.kind == KW_TRIGGER_AVAILABLE_NOW;

    /* Batch 0 runs even when it is empty. */
    if (s->latest.count == 0 || (mark->batch_id > 0 && kw_positions_equal(&s->latest, &mark->from)))
        return KW_AGAIN;
    status = kw_positions_copy(&s->latest, &mark->until, err);
    if (status == KW_OK) status = apply_maximum(s, err);
    if (status == KW_OK) status = kw_checkpoint_plan(&s->checkpoint, mark, err);
    return status;
}

/* Depends on the bookmark alone, so a replay after a crash is the same batch. */
static kw_status run_batch(stream *s, kw_error *err) {
    kw_bookmark *mark = &s->mark;
    kw_losses_clear(&s->source->losses);
    kw_status status = make_ranges(s, false, err);
    if (status == KW_OK)
        status = kw_loss_check_plan(&s->source->losses, &mark->from, &s->earliest, &mark->until, err);
    kw_batch_run batch = {.id = mark->batch_id, .ranges = &s->ranges, .ends_at = KW_NEVER};
    if (status == KW_OK) status = kw_batcher_run(s->batcher, &batch, err);
    if (status == KW_OK) status = kw_checkpoint_commit(&s->checkpoint, mark, err);
    return status;
}

static kw_status run_batches(stream *s, kw_error *err) {
    const kw_system *system = kw_system_of(s->config);
    int64_t idle_ms = IDLE_MIN_MS;
    while (s->batcher->rows_left > 0) {
        if (kw_source_stopped(s->source)) return KW_INTERRUPTED;
        kw_time next =
            kw_source_now(s->source) + kw_trigger_gap(s->trigger, system->wall_ms(system->context));
        kw_status status = s->mark.stage == KW_STAGE_PLANNED ? KW_OK : plan_batch(s, err);
        if (status == KW_OK) status = run_batch(s, err);
        bool idle = status == KW_AGAIN;
        if (status != KW_OK && !idle) return status;
        if (s->trigger.kind == KW_TRIGGER_ONCE || (idle && s->frozen) || s->batcher->rows_left == 0) break;

        int64_t pause_ms = idle && s->trigger.interval_ms == 0 ? idle_ms : next - kw_source_now(s->source);
        idle_ms = idle ? KW_MIN(2 * idle_ms, IDLE_MAX_MS) : IDLE_MIN_MS;
        status = kw_source_sleep(s->source, pause_ms, err);
        if (status != KW_OK) return status;
    }
    return KW_END;
}

kw_status kw_stream_run(kw_source *source, const kw_stream_options *options, const kw_bound *start,
                        kw_batcher *batcher, kw_error *err) {
    const kw_config *config = source->config;
    stream s = {
        .config = config,
        .trigger = options->trigger,
        .source = source,
        .batcher = batcher,
        .mark = kw_bookmark_make(config->allocator),
        .latest = kw_positions_make(config->allocator),
        .earliest = kw_positions_make(config->allocator),
        .ranges = {.allocator = config->allocator},
    };
    kw_status status = kw_checkpoint_open(&s.checkpoint, config, options->checkpoint, &s.mark, err);
    if (status == KW_OK) status = start_up(&s, start, err);
    kw_sink_info info = {
        .query_id = s.checkpoint.query_id, .stream = true, .checkpointed = s.checkpoint.durable};
    if (status == KW_OK) status = kw_batcher_open(batcher, &info, err);
    source->patient = true;
    if (status == KW_OK) status = run_batches(&s, err);

    kw_checkpoint_close(&s.checkpoint);
    kw_bookmark_deinit(&s.mark);
    kw_positions_deinit(&s.latest);
    kw_positions_deinit(&s.earliest);
    kw_ranges_deinit(&s.ranges);
    return status;
}
