/* What the tests of record batches share. */
#ifndef KW_TESTS_PROTO_RECORDS_H
#define KW_TESTS_PROTO_RECORDS_H

#include "base/buffer.h"
#include "proto/batch.h"
#include "proto/raw.h"
#include "proto/scan.h"

#include <criterion/criterion.h>

#define BYTES(literal) \
    { (const uint8_t *)(literal), sizeof(literal) - 1 }

/* One test for each codec. That of a codec which this build lacks is skipped. */
#define TEST_EACH_CODEC(suite, claim)                                   \
    static void claim(kw_codec codec);                                  \
    Test(suite, claim##_none) { claim(KW_CODEC_NONE); }                 \
    Test(suite, claim##_gzip) { claim(need_codec(KW_CODEC_GZIP)); }     \
    Test(suite, claim##_snappy) { claim(need_codec(KW_CODEC_SNAPPY)); } \
    Test(suite, claim##_lz4) { claim(need_codec(KW_CODEC_LZ4)); }       \
    Test(suite, claim##_zstd) { claim(need_codec(KW_CODEC_ZSTD)); }     \
    static void claim(kw_codec codec)

kw_codec need_codec(kw_codec codec);

/* Each of these returns a buffer for the caller to deinit. */
kw_buffer sample_named(const char *name);
kw_buffer sample_of(int magic, kw_codec codec);
kw_buffer batch_of_values(kw_codec codec, size_t count, size_t size); /* Record i is filled with i / 100. */
kw_buffer batch_of_body(kw_codec codec, kw_bytes body, int32_t count, int32_t last_offset_delta);

void append_compressed(kw_buffer *out, kw_codec codec, int level, kw_bytes plain);

/* How to scan a set, where zero means the usual, and what came of it. */
typedef struct {
    int64_t position, until;
    size_t capacity, memory_limit;
    const kw_allocator *allocator;
    kw_aborted *aborted;
    size_t aborted_count;
    bool restless;     /* Release the scanner after each call. */
    bool offsets_only; /* In `text`. */
    size_t value_size; /* If set, values are checked to be as batch_of_values() makes them. */

    kw_status status;
    kw_error error;
    size_t count, calls, left, peak;
    int64_t last_offset;
    int32_t leader_epoch;
    char text[1024]; /* The first records. */
} reading;

reading read_set(kw_bytes bytes, reading how);

#endif
