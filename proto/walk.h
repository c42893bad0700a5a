/* Turns the plain bytes of a batch into views, checking every length and offset on the way. */
#ifndef KW_PROTO_WALK_H
#define KW_PROTO_WALK_H

#include "proto/batch.h"

typedef struct kw_walk {
    kw_bytes rest;     /* The bytes at hand, which may stop within a record. */
    int64_t previous;  /* The offset of the record before; at first, one below the base. */
    size_t need;       /* Out: if not 0, `rest` is too short, and must grow to this size at least. */
    const char *fault; /* Out: what is wrong with the next record, or NULL. */
} kw_walk;

/* Each of these decodes `count` records, or fewer when it sets `need` or `fault`. Returns how many. */
size_t kw_walk_records(kw_walk *walk, const kw_stored_batch *batch, kw_record *out, size_t count);
size_t kw_walk_legacy(kw_walk *walk, const kw_stored_batch *batch, kw_record *out, size_t count);

/* Finds the key and value of one whole magic 0 or 1 message. False unless they fill it exactly. */
bool kw_legacy_fields(kw_bytes message, kw_bytes *key, kw_bytes *value);

#endif
