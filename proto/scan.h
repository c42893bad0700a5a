/* Walks the record set of one partition of a Fetch reply: any mix of magic 0, 1 and 2, cut anywhere. */
#ifndef KW_PROTO_SCAN_H
#define KW_PROTO_SCAN_H

#include "base/budget.h"

#include <kwire/record.h>

typedef struct kw_aborted {
    int64_t producer_id, first_offset;
    bool ended; /* The scanner has passed its abort marker. */
} kw_aborted;

/* What is left to read of a record set. The memory is the caller's. */
typedef struct kw_record_set {
    kw_bytes rest;       /* From the first entry that is not finished. */
    kw_aborted *aborted; /* Under read_committed: the reply's list, through kw_aborted_sort(). */
    size_t aborted_count;
} kw_record_set;

void kw_aborted_sort(kw_aborted *aborted, size_t count);

/*
 * Drops a cut entry from the end of `*bytes`, and returns the offset to fetch next: past the last whole
 * entry, and at least `from`. Looks only at headers. What is malformed stays, for the scanner to report.
 */
int64_t kw_record_set_trim(kw_bytes *bytes, int64_t from);

/* The codecs' state, the window that they inflate into, and the place within the current batch. */
typedef struct kw_scanner kw_scanner;

/* Windows come from `budget`. NULL without memory. */
kw_scanner *kw_scanner_new(kw_budget *budget);
void kw_scanner_free(kw_scanner *scanner);

/* Leaves the current batch, as is needed before turning to another set. Views handed out stay valid. */
void kw_scanner_leave(kw_scanner *scanner);

/* Leaves the current batch and gives the window back, which ends the views into it. */
void kw_scanner_release(kw_scanner *scanner);

typedef struct kw_scan {
    int64_t position; /* In: the first offset wanted. Out: the next to read; never lower, nor past `until`. */
    int64_t until;
    kw_record *records; /* Room for `capacity` views, valid until the next kw_scanner_next(). */
    size_t capacity;
    size_t count;                     /* Out. */
    kw_timestamp_type timestamp_type; /* Out: that of all `count` records. */
    int32_t leader_epoch;             /* Out: of the last batch that moved the position, if one did. */
} kw_scan;

/*
 * Yields the next records, skipping control batches and aborted ones. A batch that inflates to more than the
 * window comes in pieces. One that `until` cuts stays in `set->rest`, to be walked again.
 *
 * KW_OK: at least one record. KW_END: none, as the set is used up or the position is at `until`.
 * KW_AGAIN: none, as the budget has no room for the window now; free some and call again.
 * KW_ERR_CORRUPT, KW_ERR_TOO_LARGE, KW_ERR_UNSUPPORTED, KW_ERR_NOMEM: none; `err` names the batch's offset.
 */
KW_MUST_USE kw_status kw_scanner_next(kw_scanner *scanner, kw_record_set *set, kw_scan *scan, kw_error *err);

#endif
