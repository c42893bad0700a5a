#include "proto/batch.h"

#include "base/error.h"
#include "proto/crc.h"
#include "proto/raw.h"
#include "proto/scan.h"

/* Returns how far the last offset is from the one that the entry starts with. */
static int32_t parse_magic_2(const uint8_t *at, kw_stored_batch *batch) {
    unsigned attributes = kw_load_be16(at + KW_BATCH_ATTRIBUTES);
    bool appended = attributes & KW_ATTRIBUTE_LOG_APPEND_TIME;
    batch->codec = attributes & KW_ATTRIBUTE_CODEC;
    batch->transactional = attributes & KW_ATTRIBUTE_TRANSACTIONAL;
    batch->control = attributes & KW_ATTRIBUTE_CONTROL;
    batch->base_offset = (int64_t)kw_load_be64(at + KW_ENTRY_OFFSET);
    batch->timestamp_type = appended ? KW_LOG_APPEND_TIME : KW_CREATE_TIME;
    batch->timestamp =
        (int64_t)kw_load_be64(at + (appended ? KW_BATCH_MAX_TIMESTAMP : KW_BATCH_BASE_TIMESTAMP));
    batch->producer_id = (int64_t)kw_load_be64(at + KW_BATCH_PRODUCER_ID);
    batch->leader_epoch = (int32_t)kw_load_be32(at + KW_BATCH_LEADER_EPOCH);
    batch->count = (int32_t)kw_load_be32(at + KW_BATCH_COUNT);
    return (int32_t)kw_load_be32(at + KW_BATCH_LAST_OFFSET_DELTA);
}

/* The count and base of a compressed wrapper are not known until it has been inflated. */
static void parse_legacy(const uint8_t *at, kw_stored_batch *batch) {
    unsigned attributes = at[KW_LEGACY_ATTRIBUTES];
    batch->codec = attributes & KW_ATTRIBUTE_CODEC;
    batch->transactional = batch->control = false;
    batch->base_offset = 0;
    batch->timestamp_type = KW_NO_TIMESTAMP_TYPE;
    batch->timestamp = batch->producer_id = batch->leader_epoch = -1;
    batch->count = 1;
    if (batch->magic == 0) return;
    batch->timestamp_type = attributes & KW_ATTRIBUTE_LOG_APPEND_TIME ? KW_LOG_APPEND_TIME : KW_CREATE_TIME;
    batch->timestamp = (int64_t)kw_load_be64(at + KW_LEGACY_TIMESTAMP);
}

kw_status kw_stored_batch_parse(kw_bytes bytes, kw_stored_batch *out, kw_error *err) {
    if (bytes.size < KW_ENTRY_PREFIX) return KW_END;
    int32_t length = (int32_t)kw_load_be32(bytes.data + KW_ENTRY_LENGTH);
    if (length < KW_LEGACY_SIZE_MIN - KW_ENTRY_PREFIX)
        return kw_error_set(err, KW_ERR_CORRUPT, "its length of %" PRId32 " is impossible", length);
    if (bytes.size <= KW_ENTRY_MAGIC) return KW_END;
    out->magic = bytes.data[KW_ENTRY_MAGIC];
    if (out->magic > 2) return kw_error_set(err, KW_ERR_CORRUPT, "its magic of %d is unknown", out->magic);
    out->bytes = (kw_bytes){bytes.data, KW_ENTRY_PREFIX + (size_t)length};
    if (out->bytes.size > bytes.size) return KW_END;

    int32_t delta = 0;
    if (out->magic < 2) {
        parse_legacy(bytes.data, out);
    } else if (out->bytes.size >= KW_BATCH_HEADER_SIZE) {
        delta = parse_magic_2(bytes.data, out);
    } else {
        return kw_error_set(err, KW_ERR_CORRUPT, "it is shorter than its header");
    }
    int64_t offset = (int64_t)kw_load_be64(bytes.data + KW_ENTRY_OFFSET);
    if (offset < 0 || delta < 0 || offset >= INT64_MAX - delta)
        return kw_error_set(err, KW_ERR_CORRUPT, "its offsets are out of range");
    out->last_offset = offset + delta;
    return KW_OK;
}

kw_status kw_stored_batch_verify(const kw_stored_batch *batch, kw_error *err) {
    bool legacy = batch->magic < 2;
    size_t crc_end = (legacy ? KW_LEGACY_CRC : KW_BATCH_CRC) + sizeof(uint32_t);
    kw_bytes covered = {batch->bytes.data + crc_end, batch->bytes.size - crc_end};
    uint32_t stored = kw_load_be32(covered.data - sizeof(uint32_t));
    uint32_t computed = legacy ? kw_crc32(covered) : kw_crc32c(covered);
    if (stored != computed)
        return kw_error_set(err, KW_ERR_CORRUPT,
                            "its checksum (CRC) is %08" PRIx32 ", but its bytes give %08" PRIx32, stored,
                            computed);
    if (batch->codec > (legacy ? KW_CODEC_LZ4 : KW_CODEC_ZSTD))
        return kw_error_set(err, KW_ERR_CORRUPT, "magic %d has no codec %d", batch->magic, (int)batch->codec);
    if (batch->count < 0 || batch->count - 1 > batch->last_offset - batch->base_offset)
        return kw_error_set(err, KW_ERR_CORRUPT, "its count of %" PRId32 " does not fit its offsets",
                            batch->count);
    return KW_OK;
}

int64_t kw_record_set_trim(kw_bytes *bytes, int64_t from) {
    kw_bytes rest = *bytes;
    kw_stored_batch batch;
    kw_status status;
    while ((status = kw_stored_batch_parse(rest, &batch, NULL)) == KW_OK) {
        from = KW_MAX(from, batch.last_offset + 1);
        kw_bytes_skip(&rest, batch.bytes.size);
    }
    if (status == KW_END) bytes->size -= rest.size;
    return from;
}
