/* The option `trigger`: when a stream's batches start. */
#ifndef KW_CONNECTOR_TRIGGER_H
#define KW_CONNECTOR_TRIGGER_H

#include "base/config.h"

typedef enum {
    KW_TRIGGER_PROCESSING_TIME,
    KW_TRIGGER_AVAILABLE_NOW,
    KW_TRIGGER_ONCE,
    KW_TRIGGER_REAL_TIME
} kw_trigger_kind;

typedef struct {
    kw_trigger_kind kind;
    int64_t interval_ms; /* 0 runs batches back to back. In real time, how long each lasts. */
} kw_trigger;

KW_MUST_USE kw_status kw_trigger_parse(const kw_config *config, kw_trigger *out, kw_error *err);

/* Warns of the limits on a batch that are set, and mean nothing under this trigger. */
void kw_trigger_warn_unused(const kw_config *config, kw_trigger trigger);

/* How long after `began_ms` the next batch is due: at a multiple of the interval on the wall clock. */
int64_t kw_trigger_gap(kw_trigger trigger, int64_t began_ms);

#endif
