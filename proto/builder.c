#include "proto/builder.h"

#include "proto/batch.h"
#include "proto/crc.h"
#include "proto/raw.h"
#include "proto/varint.h"

/* Attributes, the timestamp, and five varints: the length, the offset, two sizes and the header count. */
#define RECORD_OVERHEAD_MAX (1 + KW_VARLONG_MAX + 5 * KW_VARINT_MAX)

static size_t add_saturating(size_t a, size_t b) { return a + b < a ? SIZE_MAX : a + b; }

size_t kw_message_bound(const kw_message *message) {
    size_t bound =
        add_saturating(add_saturating(RECORD_OVERHEAD_MAX, message->key.size), message->value.size);
    for (size_t i = 0; i < message->header_count; i++) {
        const kw_header *header = &message->headers[i];
        bound = add_saturating(bound, 2 * KW_VARINT_MAX);
        bound = add_saturating(bound, add_saturating(header->key.size, header->value.size));
    }
    return bound;
}

size_t kw_record_bound(const kw_record *record) {
    return RECORD_OVERHEAD_MAX + record->key.size + record->value.size + record->headers.size;
}

static inline size_t field_size(kw_bytes field) {
    return field.data ? kw_varint_size((uint64_t)field.size << 1) + field.size : 1;
}

static inline uint8_t *put_field(uint8_t *at, kw_bytes field) {
    if (!field.data) return kw_varint_put(at, kw_zigzag(-1));
    at = kw_varint_put(at, (uint64_t)field.size << 1);
    memcpy(at, field.data, field.size);
    return at + field.size;
}

/* Counts a record in, and writes all of it but the headers themselves. Returns where those go. */
__attribute__((always_inline)) static inline uint8_t *put_record(kw_builder *builder, uint8_t *batch,
                                                                 int64_t timestamp, kw_bytes key,
                                                                 kw_bytes value, size_t header_count,
                                                                 size_t headers_size) {
    if (builder->count == 0) builder->first_timestamp = builder->max_timestamp = timestamp;
    builder->max_timestamp = KW_MAX(builder->max_timestamp, timestamp);
    uint64_t timestamp_delta = kw_zigzag((int64_t)((uint64_t)timestamp - (uint64_t)builder->first_timestamp));
    uint64_t offset_delta = (uint64_t)builder->count++ << 1;
    size_t length = 1 + kw_varint_size(timestamp_delta) + kw_varint_size(offset_delta) + field_size(key) +
                    field_size(value) + kw_varint_size((uint64_t)header_count << 1) + headers_size;

    uint8_t *at = kw_varint_put(batch + builder->size, (uint64_t)length << 1);
    builder->size = (size_t)(at - batch) + length;
    *at++ = 0; /* Attributes: none is defined. */
    at = kw_varint_put(at, timestamp_delta);
    at = kw_varint_put(at, offset_delta);
    at = put_field(at, key);
    at = put_field(at, value);
    return kw_varint_put(at, (uint64_t)header_count << 1);
}

static void append_with_headers(kw_builder *builder, uint8_t *batch, const kw_message *message,
                                int64_t timestamp) {
    const kw_header *headers = message->headers;
    size_t count = message->header_count, size = 0;
    for (size_t i = 0; i < count; i++) size += field_size(headers[i].key) + field_size(headers[i].value);
    uint8_t *at = put_record(builder, batch, timestamp, message->key, message->value, count, size);
    for (size_t i = 0; i < count; i++) {
        at = put_field(at, headers[i].key.data ? headers[i].key : kw_bytes_of("")); /* Null is not allowed. */
        at = put_field(at, headers[i].value);
    }
}

void kw_builder_append(kw_builder *builder, uint8_t *batch, const kw_message *message, int64_t timestamp) {
    if (message->header_count) {
        append_with_headers(builder, batch, message, timestamp);
    } else {
        put_record(builder, batch, timestamp, message->key, message->value, 0, 0);
    }
}

void kw_builder_append_record(kw_builder *builder, uint8_t *batch, const kw_record *record) {
    kw_bytes rest = record->headers;
    size_t count = 0;
    for (kw_header header; kw_header_next(&rest, &header);) count++;
    size_t size = record->headers.size - rest.size;
    uint8_t *at = put_record(builder, batch, record->timestamp, record->key, record->value, count, size);
    if (size) memcpy(at, record->headers.data, size);
}

void kw_builder_compress(kw_builder *builder, uint8_t *batch, kw_compressor *compressor, kw_block scratch) {
    assert(builder->codec == KW_CODEC_NONE);
    kw_bytes records = {batch + KW_BATCH_HEADER_SIZE, builder->size - KW_BATCH_HEADER_SIZE};
    size_t size = kw_compress(compressor, records, scratch);
    if (size == 0 || size >= records.size) return;
    memcpy(batch + KW_BATCH_HEADER_SIZE, scratch.data, size);
    builder->size = KW_BATCH_HEADER_SIZE + size;
    builder->codec = kw_compressor_codec(compressor);
}

void kw_builder_finish(const kw_builder *builder, uint8_t *batch, kw_batch_stamp stamp) {
    kw_store_be64(batch + KW_ENTRY_OFFSET, 0);
    kw_store_be32(batch + KW_ENTRY_LENGTH, (uint32_t)(builder->size - KW_ENTRY_PREFIX));
    kw_store_be32(batch + KW_BATCH_LEADER_EPOCH, (uint32_t)-1);
    batch[KW_ENTRY_MAGIC] = 2;
    kw_store_be16(batch + KW_BATCH_ATTRIBUTES,
                  (uint16_t)(builder->codec | (stamp.transactional ? KW_ATTRIBUTE_TRANSACTIONAL : 0U)));
    kw_store_be32(batch + KW_BATCH_LAST_OFFSET_DELTA, (uint32_t)(builder->count - 1));
    kw_store_be64(batch + KW_BATCH_BASE_TIMESTAMP, (uint64_t)builder->first_timestamp);
    kw_store_be64(batch + KW_BATCH_MAX_TIMESTAMP, (uint64_t)builder->max_timestamp);
    kw_store_be64(batch + KW_BATCH_PRODUCER_ID, (uint64_t)stamp.producer_id);
    kw_store_be16(batch + KW_BATCH_PRODUCER_EPOCH, (uint16_t)stamp.producer_epoch);
    kw_store_be32(batch + KW_BATCH_BASE_SEQUENCE, (uint32_t)stamp.base_sequence);
    kw_store_be32(batch + KW_BATCH_COUNT, (uint32_t)builder->count);
    kw_bytes covered = {batch + KW_BATCH_ATTRIBUTES, builder->size - KW_BATCH_ATTRIBUTES};
    kw_store_be32(batch + KW_BATCH_CRC, kw_crc32c(covered));
}
