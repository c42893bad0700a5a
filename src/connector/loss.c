#include "src/connector/loss.h"

#include "base/alloc.h"
#include "base/error.h"

#define UNREADABLE "COULD_NOT_READ_OFFSET_RANGE"

static const struct {
    const char *condition, *cause;
} wordings[] = {
    [KW_LOSS_AGED_OUT] = {UNREADABLE, "they have aged out or were deleted"},
    [KW_LOSS_PAST_END] = {UNREADABLE, "the log ends before them"},
    [KW_LOSS_FLICKERED] = {UNREADABLE,
                           "they were out of range for a moment, so the topic may have been re-created"},
    [KW_LOSS_RE_CREATED] = {UNREADABLE, "the topic was deleted and created again"},
    [KW_LOSS_TRUNCATED] = {UNREADABLE, "they were read, but a new leader has truncated them from the log"},
    [KW_LOSS_TOPIC_GONE] = {UNREADABLE, "the topic was deleted"},
    [KW_LOSS_NEW_VANISHED] = {"INITIAL_OFFSET_NOT_FOUND_FOR_PARTITIONS",
                              "the partition is new, and already gone"},
    [KW_LOSS_NEW_NOT_AT_ZERO] = {"ADDED_PARTITION_DOES_NOT_START_FROM_OFFSET_ZERO",
                                 "the partition is new to the stream, and its log starts after them"},
    [KW_LOSS_DROPPED] = {"PARTITIONS_DELETED", "the partition was deleted or has left the subscription"},
    [KW_LOSS_BACKWARD] =
        {"PARTITION_OFFSET_CHANGED",
         "the stream is past them, yet the log ends before them: the topic was re-created or "
         "truncated, or startingOffsets is too high"},
};

static void describe(const kw_loss *loss, kw_error *out) {
    const kw_range *range = &loss->range;
    kw_error_format(out, KW_ERR_DATA_LOSS, "KAFKA_DATA_LOSS.%s: partition " KW_PARTITION_FORMAT " has lost ",
                    wordings[loss->kind].condition, KW_PARTITION_ARG(&range->from));
    if (range->until > range->from.offset) {
        kw_error_append(out, "offsets %" PRId64 " to %" PRId64, range->from.offset, range->until - 1);
    } else {
        kw_error_append(out, "any offsets from %" PRId64 " on", range->from.offset);
    }
    kw_error_append(out, ": %s", wordings[loss->kind].cause);
}

const char *kw_loss_condition(const kw_loss *loss) { return wordings[loss->kind].condition; }

void kw_losses_clear(kw_losses *losses) {
    losses->count = losses->unlisted = 0;
    kw_arena_reset(&losses->names);
}

void kw_losses_deinit(kw_losses *losses) {
    kw_free(losses->names.allocator, losses->items);
    kw_arena_deinit(&losses->names);
}

static void record(kw_losses *losses, kw_loss loss) {
    loss.range.from.topic = kw_arena_text(&losses->names, kw_bytes_of(loss.range.from.topic));
    kw_loss *items = loss.range.from.topic ? kw_grow(losses->names.allocator, losses->items,
                                                     &losses->capacity, losses->count + 1, sizeof loss)
                                           : NULL;
    if (!items) {
        losses->unlisted++;
        return;
    }
    losses->items = items;
    items[losses->count++] = loss;
}

void kw_losses_move(kw_losses *from, kw_losses *to) {
    for (size_t i = 0; i < from->count; i++) record(to, from->items[i]);
    to->unlisted += from->unlisted;
    kw_losses_clear(from);
}

kw_status kw_loss_report(kw_losses *losses, const kw_loss *loss, kw_error *err) {
    const kw_config *config = losses->config;
    kw_error report;
    describe(loss, &report);
    if (kw_config_number(config, KW_OPT_FAIL_ON_DATA_LOSS)) {
        kw_error_append(&report,
                        ". Either set failOnDataLoss=false to go on without them, or start again "
                        "from offsets that exist (a stream needs a new checkpointLocation for that)");
        return kw_error_copy(err, &report);
    }
    kw_error_append(&report, ". Since failOnDataLoss is false, going on ");
    if (loss->resume == KW_NOWHERE) {
        kw_error_append(&report, "without them");
    } else {
        kw_error_append(&report, "from offset %" PRId64, loss->resume);
    }
    kw_log(&config->logger, KW_LOG_WARNING, "%s", report.message);
    record(losses, *loss);
    return KW_OK;
}

kw_loss kw_loss_out_of_range(const kw_range *unread, int64_t earliest, int64_t latest) {
    int64_t at = unread->from.offset;
    if (at < earliest)
        return (kw_loss){KW_LOSS_AGED_OUT, {.from = unread->from, .until = earliest}, earliest};
    if (at >= latest) return (kw_loss){KW_LOSS_PAST_END, *unread, KW_NOWHERE};
    return (kw_loss){KW_LOSS_FLICKERED, *unread, at};
}

typedef struct {
    const kw_positions *from, *earliest, *until;
} plan;

/* Whether the partition of `item` has suffered a loss of the kind in `loss`, which is then filled in. */
static bool suffers(const plan *p, const kw_position *item, kw_loss *loss) {
    const kw_position *from = kw_positions_find(p->from, item), *until = kw_positions_find(p->until, item);
    const kw_position *first = kw_positions_find(p->earliest, item);
    int64_t earliest = first && first->offset >= 0 ? first->offset : KW_NOWHERE;
    loss->resume = earliest;
    if (!from) {
        bool vanished = earliest == KW_NOWHERE;
        loss->range =
            (kw_range){{item->topic, item->partition, 0}, .until = vanished ? until->offset : earliest};
        return vanished ? loss->kind == KW_LOSS_NEW_VANISHED
                        : loss->kind == KW_LOSS_NEW_NOT_AT_ZERO && earliest > 0;
    }
    loss->range = (kw_range){.from = until ? *until : *from, .until = from->offset};
    if (!until) return loss->kind == KW_LOSS_DROPPED;
    if (earliest == KW_NOWHERE) loss->resume = until->offset;
    return loss->kind == KW_LOSS_BACKWARD && until->offset < from->offset;
}

kw_status kw_loss_check_plan(kw_losses *losses, const kw_positions *from, const kw_positions *earliest,
                             const kw_positions *until, kw_error *err) {
    const plan p = {from, earliest, until};
    kw_status status = KW_OK;
    for (kw_loss loss = {.kind = KW_LOSS_NEW_VANISHED}; loss.kind <= KW_LOSS_BACKWARD; loss.kind++) {
        const kw_positions *suspects = loss.kind < KW_LOSS_DROPPED ? earliest : from;
        for (size_t i = 0; i < suspects->count && status == KW_OK; i++)
            if (suffers(&p, &suspects->items[i], &loss)) status = kw_loss_report(losses, &loss, err);
    }
    return status;
}
