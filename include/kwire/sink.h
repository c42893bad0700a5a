/* Where a query's rows go. Fill in a kw_sink yourself, or have one of kwire's constructors do it. */
#ifndef KWIRE_SINK_H
#define KWIRE_SINK_H

#include <kwire/config.h>
#include <kwire/record.h>

KW_BEGIN_DECLS

/**
 * For each batch a query calls `begin`, `write` any number of times, and then `commit` or `abandon`. Any
 * function may be NULL. `err` is never NULL; a function that fails fills it in, and that ends the query.
 *
 * After a crash, the batch that was not checkpointed comes again with the same id and the same rows. A sink
 * that stores the id with the rows can therefore skip repeats.
 */
typedef struct kw_sink {
    size_t size; /**< sizeof(kw_sink) */
    void *context;
    /** A batch read is a single batch, with id 0. */
    kw_status (*begin)(void *context, int64_t batch_id, kw_error *err);
    /** `records` are valid during the call. Each partition's come in offset order. */
    kw_status (*write)(void *context, const kw_records *records, kw_error *err);
    /** Makes the batch's rows durable. The checkpoint moves only after this returns KW_OK. */
    kw_status (*commit)(void *context, int64_t batch_id, kw_error *err);
    /** The batch was cut short or failed. The sink may pass on the rows it has, or discard them. */
    kw_status (*abandon)(void *context, int64_t batch_id, kw_error *err);
    /** Called by kw_sink_deinit(). */
    void (*release)(void *context);
} kw_sink;

/**
 * A sink that prints rows to `fd`, which stays the caller's, as the options `format`, `formatString`,
 * `keyDelimiter` and `includeHeaders` say. A commit has written every row and, if `checkpointLocation` is
 * set, synced a regular file. A write that fails (KW_ERR_SYSTEM), or that a signal ends with EINTR
 * (KW_INTERRUPTED), is final: every later write and commit returns the same.
 */
KW_API KW_MUST_USE kw_status kw_sink_init_console(kw_sink *sink, const kw_config *config, int fd,
                                                  kw_error *err);

/** A sink that drops its rows. The query still fetches, checks and walks every record. */
KW_API void kw_sink_init_noop(kw_sink *sink);

/** The sink that the option `to` names. A static link that calls this carries every sink. */
KW_API KW_MUST_USE kw_status kw_sink_init_named(kw_sink *sink, const kw_config *config, kw_error *err);

/** Releases what a constructor made. Harmless after a constructor failed. */
KW_API void kw_sink_deinit(kw_sink *sink);

KW_END_DECLS
#endif
