/* Kafka's compression codecs, and the writing side of each. The reading side is in proto/inflate.h. */
#ifndef KW_PROTO_CODEC_H
#define KW_PROTO_CODEC_H

#include "base/budget.h"

/* As in bits 0 to 2 of a batch's attributes. */
typedef enum { KW_CODEC_NONE = 0, KW_CODEC_GZIP, KW_CODEC_SNAPPY, KW_CODEC_LZ4, KW_CODEC_ZSTD } kw_codec;

/* As `compression.type` spells it. */
const char *kw_codec_name(kw_codec codec);

/* KW_ERR_UNSUPPORTED, naming the configure switch, if `codec` was left out of this build. */
KW_MUST_USE kw_status kw_codec_require(kw_codec codec, kw_error *err);

/* A codec's state, kept from one batch to the next. */
typedef struct kw_compressor kw_compressor;

/*
 * `codec` is not KW_CODEC_NONE, and has passed kw_codec_require(). `level` is on the scale of that codec's
 * library; snappy has none. NULL without memory.
 */
kw_compressor *kw_compressor_new(const kw_allocator *allocator, kw_codec codec, int level);
void kw_compressor_free(kw_compressor *compressor);

kw_codec kw_compressor_codec(const kw_compressor *compressor);

/* The room that kw_compress() needs for `size` bytes. */
size_t kw_compress_bound(kw_codec codec, size_t size);

/* Writes `input` to `output` in the framing that brokers take. Returns the size, or 0 without memory. */
size_t kw_compress(kw_compressor *compressor, kw_bytes input, kw_block output);

#endif
