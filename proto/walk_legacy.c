/* Magic 0 and 1 messages, which brokers still serve from old log segments. */
#include "proto/walk.h"

#include "proto/raw.h"

static bool take_field(kw_bytes *rest, kw_bytes *out) {
    if (rest->size < 4) return false;
    uint32_t size = kw_load_be32(rest->data);
    kw_bytes_skip(rest, 4);
    *out = (kw_bytes){NULL, 0};
    if (size == (uint32_t)-1) return true;
    if (size > rest->size) return false;
    *out = (kw_bytes){rest->data, size};
    kw_bytes_skip(rest, size);
    return true;
}

bool kw_legacy_fields(kw_bytes message, kw_bytes *key, kw_bytes *value) {
    kw_bytes_skip(&message, KW_LEGACY_TIMESTAMP + (message.data[KW_ENTRY_MAGIC] ? sizeof(int64_t) : 0));
    return take_field(&message, key) && take_field(&message, value) && message.size == 0;
}

static const char *decode(const kw_walk *walk, const kw_stored_batch *batch, const kw_stored_batch *message,
                          kw_record *out) {
    if (message->magic != batch->magic) return "a message's magic differs from its wrapper's";
    if (message->codec != KW_CODEC_NONE) return "a compressed message is nested in another";
    bool wrapped = batch->codec != KW_CODEC_NONE; /* If not, it is `batch` itself, and verified. */
    if (wrapped && kw_stored_batch_verify(message, NULL) != KW_OK)
        return "a message fails its checksum (CRC)";
    if (message->last_offset > batch->last_offset - batch->base_offset ||
        batch->base_offset + message->last_offset <= walk->previous)
        return "a message's offset is out of order, or past the last offset";
    *out = (kw_record){.offset = batch->base_offset + message->last_offset, .timestamp = message->timestamp};
    return kw_legacy_fields(message->bytes, &out->key, &out->value)
               ? NULL
               : "a message's fields do not match its length";
}

static size_t size_needed(kw_bytes cut) {
    if (cut.size < KW_LEGACY_SIZE_MIN) return KW_LEGACY_SIZE_MIN;
    return KW_ENTRY_PREFIX + (size_t)kw_load_be32(cut.data + KW_ENTRY_LENGTH);
}

size_t kw_walk_legacy(kw_walk *walk, const kw_stored_batch *batch, kw_record *out, size_t count) {
    walk->need = 0;
    for (size_t i = 0; i < count; i++) {
        kw_stored_batch message;
        kw_status status = kw_stored_batch_parse(walk->rest, &message, NULL);
        if (status == KW_END) {
            walk->need = size_needed(walk->rest);
            return i;
        }
        walk->fault =
            status == KW_OK ? decode(walk, batch, &message, &out[i]) : "a message's header is malformed";
        if (walk->fault) return i;
        walk->previous = out[i].offset;
        kw_bytes_skip(&walk->rest, message.bytes.size);
    }
    return count;
}
