/*
 * Transactions, for a producer whose client has `kafka.transactional.id`. It accepts records only between
 * kw_transaction_begin() and the commit or abort, and a `read_committed` reader sees all of them or none.
 *
 * After KW_AGAIN or KW_INTERRUPTED a call's work goes on: make the same call again for its result. Requests
 * to a coordinator are retried for `kafka.default.api.timeout.ms`.
 */
#ifndef KWIRE_TRANSACTION_H
#define KWIRE_TRANSACTION_H

#include <kwire/lookup.h>
#include <kwire/producer.h>

KW_BEGIN_DECLS

/**
 * Opens a transaction. The first call waits for the coordinator, which fences every earlier producer with
 * this transactional id and settles the transaction that it left open. Later calls wait only after a fault.
 * After KW_ERR_TIMEOUT or KW_ERR_UNREACHABLE it may be tried again.
 */
KW_API KW_MUST_USE kw_status kw_transaction_begin(kw_producer *producer, int timeout_ms, kw_error *err);

/**
 * Has the open transaction also commit these offsets (each query's `at`) for a consumer group without
 * members. `metadata` (may be NULL) is stored with each. Replaces those of an earlier call. Does not block;
 * copies.
 */
KW_API KW_MUST_USE kw_status kw_transaction_set_offsets(kw_producer *producer, const char *group,
                                                        const kw_offset_query *offsets, size_t count,
                                                        const char *metadata, kw_error *err);

/**
 * Flushes, and commits if no record has failed. KW_OK: it is committed. KW_ERR_OUTCOME_UNKNOWN: it may or may
 * not be, and the producer can do no more; a new one settles it, and the offsets then tell which way. Any
 * other failure: it is not committed and never will be, so call kw_transaction_abort().
 */
KW_API KW_MUST_USE kw_status kw_transaction_commit(kw_producer *producer, int timeout_ms, kw_error *err);

/**
 * Fails the records that have not been sent, waits for the rest, and aborts. After KW_OK another transaction
 * can begin; after KW_ERR_TIMEOUT or KW_ERR_UNREACHABLE abort again; after any other failure, such as
 * KW_ERR_FENCED, the producer can do no more. KW_ERR_USAGE once a commit has reached its last request, since
 * a verdict cannot be changed. Closing or freeing a producer does not abort: readers then wait for
 * `kafka.transaction.timeout.ms`.
 */
KW_API KW_MUST_USE kw_status kw_transaction_abort(kw_producer *producer, int timeout_ms, kw_error *err);

KW_END_DECLS
#endif
