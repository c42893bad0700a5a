/* Text rows to Kafka, under the column rules of Spark's Kafka sink. */
#ifndef KWIRE_WRITER_H
#define KWIRE_WRITER_H

#include <kwire/client.h>

KW_BEGIN_DECLS

typedef struct kw_writer kw_writer;

/**
 * Creates a writer with a producer of its own on `client`, whose options `format`, `keyDelimiter`, `topic`,
 * `includeHeaders` and `maxRows` it follows. Does not block. While waiting for more input, keep stepping
 * the client, so that lingering rows leave. Release `*out` with kw_writer_free().
 */
KW_API KW_MUST_USE kw_status kw_writer_new(kw_client *client, kw_writer **out, kw_error *err);

/** Starts an input. Messages call it `name`, which is copied, and count its lines from 1. */
KW_API KW_MUST_USE kw_status kw_writer_begin(kw_writer *writer, const char *name, kw_error *err);

/**
 * Takes the input's next bytes, cut anywhere, and sends the rows that they complete. Blocks under
 * back-pressure. A `size` of 0 only checks for failed deliveries. Returns KW_END after `maxRows` rows.
 * A bad row or a failed delivery is an error that names its line. After any status but KW_OK, close.
 */
KW_API KW_MUST_USE kw_status kw_writer_feed(kw_writer *writer, const void *data, size_t size, kw_error *err);

/** Ends the input, and sends a last line that has no newline. Returns as kw_writer_feed() does. */
KW_API KW_MUST_USE kw_status kw_writer_end(kw_writer *writer, kw_error *err);

/** Says that the input is incomplete. Only a writer with `kafka.transactional.id` minds: its close aborts. */
KW_API void kw_writer_cancel(kw_writer *writer);

/**
 * Delivers the rows that were taken, as kw_producer_close() does. kw_client_stats() has the counts. With
 * `kafka.transactional.id` all rows are one transaction, which KW_OK has committed. After a failed feed or a
 * cancel it is aborted, with KW_ERR_INPUT. Aborting may take a few seconds past `timeout_ms`.
 */
KW_API KW_MUST_USE kw_status kw_writer_close(kw_writer *writer, int timeout_ms, kw_error *err);

/** Never waits. */
KW_API void kw_writer_free(kw_writer *writer);

KW_END_DECLS
#endif
