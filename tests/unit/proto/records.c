#include "tests/unit/proto/records.h"

#include "proto/crc.h"

#include <stdio.h>
#include <stdlib.h>

#ifndef RECORD_SAMPLES
#define RECORD_SAMPLES "tests/unit/proto/samples"
#endif

kw_codec need_codec(kw_codec codec) {
    kw_error error;
    if (kw_codec_require(codec, &error) != KW_OK) cr_skip_test("%s", error.message);
    return codec;
}

kw_buffer sample_named(const char *name) {
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s.bin", RECORD_SAMPLES, name);
    FILE *file = fopen(path, "rb");
    cr_assert_not_null(file, "%s", path);
    kw_buffer sample = kw_buffer_make(NULL, SIZE_MAX);
    sample.size = fread(kw_buffer_reserve(&sample, 64 * KW_KIB), 1, 64 * KW_KIB, file);
    cr_assert(feof(file) && fclose(file) == 0);
    return sample;
}

kw_buffer sample_of(int magic, kw_codec codec) {
    char name[32];
    (void)snprintf(name, sizeof name, "magic%d-%s", magic, kw_codec_name(codec));
    return sample_named(name);
}

void append_compressed(kw_buffer *out, kw_codec codec, int level, kw_bytes plain) {
    if (codec == KW_CODEC_NONE) {
        kw_buffer_append(out, plain.data, plain.size);
        return;
    }
    kw_compressor *compressor = kw_compressor_new(NULL, codec, level);
    size_t bound = kw_compress_bound(codec, plain.size);
    size_t size = kw_compress(compressor, plain, (kw_block){kw_buffer_reserve(out, bound), bound});
    cr_assert(size > 0 && size <= bound);
    out->size += size;
    kw_compressor_free(compressor);
}

kw_buffer batch_of_values(kw_codec codec, size_t count, size_t size) {
    kw_buffer batch = kw_buffer_make(NULL, SIZE_MAX);
    kw_builder builder = KW_BUILDER_INIT;
    uint8_t *value = malloc(size);
    kw_message message = {.value = {value, size}};
    kw_buffer_reserve(&batch, builder.size + count * kw_message_bound(&message));
    for (size_t i = 0; i < count; i++) {
        memset(value, (uint8_t)(i / 100), size);
        kw_builder_append(&builder, batch.data, &message, 0);
    }
    free(value);
    if (codec != KW_CODEC_NONE) {
        kw_compressor *compressor = kw_compressor_new(NULL, codec, 1);
        size_t bound = kw_compress_bound(codec, builder.size);
        kw_block scratch = {malloc(bound), bound};
        kw_builder_compress(&builder, batch.data, compressor, scratch);
        free(scratch.data);
        kw_compressor_free(compressor);
    }
    cr_assert_eq(builder.codec, codec);
    kw_builder_finish(&builder, batch.data, (kw_batch_stamp){-1, -1, -1, false});
    batch.size = builder.size;
    return batch;
}

kw_buffer batch_of_body(kw_codec codec, kw_bytes body, int32_t count, int32_t last_offset_delta) {
    kw_buffer batch = kw_buffer_make(NULL, SIZE_MAX);
    kw_builder builder = {.size = KW_BATCH_HEADER_SIZE + body.size, .count = 1, .codec = codec};
    memcpy(kw_buffer_reserve(&batch, builder.size) + KW_BATCH_HEADER_SIZE, body.data, body.size);
    batch.size = builder.size;
    kw_builder_finish(&builder, batch.data, (kw_batch_stamp){-1, -1, -1, false});
    kw_store_be32(batch.data + KW_BATCH_COUNT, (uint32_t)count);
    kw_store_be32(batch.data + KW_BATCH_LAST_OFFSET_DELTA, (uint32_t)last_offset_delta);
    kw_bytes covered = {batch.data + KW_BATCH_ATTRIBUTES, batch.size - KW_BATCH_ATTRIBUTES};
    kw_store_be32(batch.data + KW_BATCH_CRC, kw_crc32c(covered));
    return batch;
}

static void describe_bytes(kw_buffer *text, const char *before, kw_bytes bytes) {
    if (!bytes.data) bytes = kw_bytes_of("null");
    kw_buffer_printf(text, "%s%.*s", before, (int)KW_MIN(bytes.size, 16), (const char *)bytes.data);
}

static void note(reading *result, kw_buffer *text, const kw_record *record, kw_timestamp_type type) {
    if (result->count && record->offset <= result->last_offset) cr_assert_fail("offsets must rise");
    kw_bytes value = record->value;
    if (result->value_size &&
        (value.size != result->value_size || value.data[0] != (uint8_t)(result->count / 100) ||
         memcmp(value.data, value.data + 1, value.size - 1) != 0))
        cr_assert_fail("wrong value at offset %" PRId64, record->offset);
    result->last_offset = record->offset;
    if (result->count++ >= 16) return;

    kw_buffer_printf(text, "%" PRId64 " ", record->offset);
    if (result->offsets_only) return;
    kw_buffer_printf(text, "%d@%" PRId64, type, record->timestamp);
    describe_bytes(text, " ", record->key);
    describe_bytes(text, "=", value);
    kw_bytes rest = record->headers;
    for (kw_header header; kw_header_next(&rest, &header);) {
        describe_bytes(text, " ", header.key);
        describe_bytes(text, ":", header.value);
    }
    if (rest.size) cr_assert_fail("the headers of a yielded record must parse");
    kw_buffer_append_text(text, "\n");
}

reading read_set(kw_bytes bytes, reading how) {
    uint8_t *exact =
        memcpy(malloc(KW_MAX(bytes.size, 1)), bytes.data, bytes.size); /* So overruns are caught. */
    kw_budget budget = kw_budget_make(how.allocator, how.memory_limit ? how.memory_limit : 64 * KW_MIB);
    kw_scanner *scanner = kw_scanner_new(&budget);
    kw_buffer text = kw_buffer_make(NULL, SIZE_MAX);
    kw_record records[64];
    kw_record_set set = {{exact, bytes.size}, how.aborted, how.aborted_count};
    kw_scan scan = {.position = how.position,
                    .until = how.until ? how.until : INT64_MAX,
                    .records = records,
                    .capacity = how.capacity ? how.capacity : KW_COUNT_OF(records)};
    how.status = KW_ERR_NOMEM;
    while (scanner && (how.status = kw_scanner_next(scanner, &set, &scan, &how.error)) == KW_OK) {
        how.calls++;
        for (size_t i = 0; i < scan.count; i++) note(&how, &text, &records[i], scan.timestamp_type);
        if (how.restless) kw_scanner_release(scanner);
    }
    how.position = scan.position;
    how.leader_epoch = scan.leader_epoch;
    how.left = set.rest.size;
    how.peak = budget.peak;
    (void)snprintf(how.text, sizeof how.text, "%s", kw_buffer_text(&text));
    kw_buffer_deinit(&text);
    kw_scanner_free(scanner);
    kw_budget_deinit(&budget);
    free(exact);
    return how;
}
