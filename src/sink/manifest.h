/* What a query last committed to a folder. docs/sinks.md describes the stored form. */
#ifndef KW_SINK_MANIFEST_H
#define KW_SINK_MANIFEST_H

#include "base/buffer.h"

/* The first and the last offset of one partition's rows. */
typedef struct {
    char *topic;
    int32_t partition;
    int64_t first, last;
} kw_span;

/* Sorted, with one span to a partition. Owns the topics. */
typedef struct {
    const kw_allocator *allocator;
    kw_span *items;
    size_t count, capacity;
} kw_spans;

const kw_span *kw_spans_find(const kw_spans *spans, const kw_span *partition);

/* Adds a copy of `span`, or widens its partition's to hold it. False without memory. */
KW_MUST_USE bool kw_spans_cover(kw_spans *spans, const kw_span *span);

#define KW_MANIFEST_FILES_MAX 65536

typedef struct {
    int64_t batch_id; /* -1 if nothing was committed. */
    int64_t files;
    kw_spans rows;
    kw_spans ahead; /* Rows in the folder that a checkpoint which was rolled back has yet to pass. */
} kw_manifest;

static inline kw_manifest kw_manifest_make(const kw_allocator *allocator) {
    return (kw_manifest){.batch_id = -1, .rows.allocator = allocator, .ahead.allocator = allocator};
}

/* Leaves it as kw_manifest_make() does. */
void kw_manifest_deinit(kw_manifest *manifest);

void kw_manifest_write(const kw_manifest *manifest, kw_buffer *out);

/* Into an empty manifest. KW_ERR_INPUT says what is wrong, but not with which file. */
KW_MUST_USE kw_status kw_manifest_parse(kw_bytes text, kw_manifest *out, kw_error *err);

#endif
