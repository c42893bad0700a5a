/* Growing bytes with a ceiling and a sticky error: append freely, then check `status` once. */
#ifndef KW_BASE_BUFFER_H
#define KW_BASE_BUFFER_H

#include "base/util.h"

typedef struct kw_buffer {
    const kw_allocator *allocator;
    uint8_t *data;
    size_t size, capacity, limit;
    kw_status status; /* KW_OK, KW_ERR_NOMEM, or KW_ERR_TOO_LARGE at the limit. */
} kw_buffer;

static inline kw_buffer kw_buffer_make(const kw_allocator *allocator, size_t limit) {
    return (kw_buffer){.allocator = allocator, .limit = limit};
}

/* Frees the bytes, and leaves the buffer empty and usable. */
void kw_buffer_deinit(kw_buffer *buffer);

/* Empties the buffer and forgets its error, but keeps the memory. */
static inline void kw_buffer_clear(kw_buffer *buffer) {
    buffer->size = 0;
    buffer->status = KW_OK;
}

uint8_t *kw_buffer_grow(kw_buffer *buffer, size_t extra);

/* Room for `extra` more bytes, or NULL. The caller adds what it used to `size`. */
static inline uint8_t *kw_buffer_reserve(kw_buffer *buffer, size_t extra) {
    if (KW_LIKELY(buffer->status == KW_OK && extra < buffer->capacity - buffer->size))
        return buffer->data + buffer->size;
    return kw_buffer_grow(buffer, extra);
}

static inline void kw_buffer_append(kw_buffer *buffer, const void *data, size_t size) {
    uint8_t *room = kw_buffer_reserve(buffer, size);
    if (!room || size == 0) return;
    memcpy(room, data, size);
    buffer->size += size;
}

static inline void kw_buffer_append_text(kw_buffer *buffer, const char *text) {
    kw_buffer_append(buffer, text, strlen(text));
}

void kw_buffer_printf(kw_buffer *buffer, const char *format, ...) KW_PRINTF(2, 3);

/* The contents, terminated, until the buffer next changes. NULL after an error. */
const char *kw_buffer_text(kw_buffer *buffer);

static inline kw_bytes kw_buffer_bytes(const kw_buffer *buffer) {
    return (kw_bytes){buffer->data, buffer->size};
}

#endif
