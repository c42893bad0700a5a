/* The trigger realTime: a batch lasts a fixed time, and its end is wherever reading has got to by then. */
#ifndef KW_CONNECTOR_REAL_TIME_H
#define KW_CONNECTOR_REAL_TIME_H

#include "src/connector/batch.h"

/* Refuses the options that shape a batch by its size. */
KW_MUST_USE kw_status kw_real_time_check(const kw_config *config, kw_error *err);

/* Lifts the ends of a batch's ranges, and lets it last until `ends_at`. */
void kw_real_time_open(kw_batch_run *batch, kw_time ends_at);

/* After the pour: moves `until`, from which the ranges were made, to where they stopped. */
void kw_real_time_close(const kw_batch_run *batch, kw_positions *until);

#endif
