/* `failOnDataLoss`: the ways in which records go missing, and what is said about each. */
#ifndef KW_CONNECTOR_LOSS_H
#define KW_CONNECTOR_LOSS_H

#include "base/config.h"
#include "src/connector/plan.h"

typedef enum {
    /* Found while reading. */
    KW_LOSS_AGED_OUT,   /* The log now starts at the range's end. */
    KW_LOSS_PAST_END,   /* The log ends before the range does. */
    KW_LOSS_FLICKERED,  /* Out of range, yet valid on a second look. */
    KW_LOSS_RE_CREATED, /* The topic has a new id. */
    KW_LOSS_TOPIC_GONE,
    /* Found while planning. */
    KW_LOSS_NEW_VANISHED,
    KW_LOSS_NEW_NOT_AT_ZERO,
    KW_LOSS_DROPPED,  /* The range's end is unknown. */
    KW_LOSS_BACKWARD, /* From the log's end to the stored offset. */
} kw_loss_kind;

typedef struct {
    kw_loss_kind kind;
    kw_range range; /* The offsets that are lost. */
    int64_t resume; /* Where reading can go on, or KW_NOWHERE. */
} kw_loss;

#define KW_NOWHERE (-1)

/* Every loss passes through here. KW_ERR_DATA_LOSS, or with failOnDataLoss=false a warning and KW_OK. */
KW_MUST_USE kw_status kw_loss_report(const kw_config *config, const kw_loss *loss, kw_error *err);

/* What it means that a broker called the start of `unread` out of range, given the log's present bounds. */
kw_loss kw_loss_out_of_range(const kw_range *unread, int64_t earliest, int64_t latest);

/* Reports, in Spark's order, what a stream loses in going `from` to `until`. See kw_plan_ranges(). */
KW_MUST_USE kw_status kw_loss_check_plan(const kw_config *config, const kw_positions *from,
                                         const kw_positions *earliest, const kw_positions *until,
                                         kw_error *err);

#endif
