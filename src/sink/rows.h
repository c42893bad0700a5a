/* What the sinks that print share: a printer with its buffer, one to a thread. */
#ifndef KW_SINK_ROWS_H
#define KW_SINK_ROWS_H

#include "base/config.h"
#include "src/format/printer.h"

typedef struct {
    const kw_allocator *allocator;
    kw_printer printer;
    kw_output output;
    kw_error failure; /* The drain words `output.status` here. */
} kw_rows;

/* The size of the buffer. */
size_t kw_rows_memory(const kw_config *config);

/* Call kw_rows_deinit() even if this fails. */
KW_MUST_USE kw_status kw_rows_init(kw_rows *rows, const kw_config *config, kw_drain_fn *drain, void *context,
                                   kw_error *err);

void kw_rows_deinit(kw_rows *rows);

/* Once a drain has failed, both of these go on failing. */
KW_MUST_USE kw_status kw_rows_print(kw_rows *rows, const kw_records *records, kw_error *err);
KW_MUST_USE kw_status kw_rows_flush(kw_rows *rows, kw_error *err);

/* Forgets the buffered text, and a failure. */
static inline void kw_rows_discard(kw_rows *rows) {
    rows->output.at = rows->output.start;
    rows->output.status = KW_OK;
}

#endif
