#include "base/buffer.h"

#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>

void kw_buffer_deinit(kw_buffer *buffer) {
    kw_free(buffer->allocator, buffer->data);
    *buffer = kw_buffer_make(buffer->allocator, buffer->limit);
}

/* One byte is always spare, for a terminator. */
uint8_t *kw_buffer_grow(kw_buffer *buffer, size_t extra) {
    if (buffer->status != KW_OK) return NULL;
    size_t limit = KW_MIN(buffer->limit, SIZE_MAX / 4);
    if (buffer->size > limit || extra > limit - buffer->size) {
        buffer->status = KW_ERR_TOO_LARGE;
        return NULL;
    }
    size_t wanted = KW_MAX(buffer->size + extra, KW_MAX(2 * buffer->capacity, 127));
    size_t capacity = KW_MIN(wanted, limit) + 1;
    uint8_t *data = kw_realloc(buffer->allocator, buffer->data, capacity);
    if (!data) {
        buffer->status = KW_ERR_NOMEM;
        return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->size;
}

void kw_buffer_printf(kw_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = (char *)kw_buffer_reserve(buffer, size < 0 ? SIZE_MAX : (size_t)size);
    if (!room) return;
    va_start(arguments, format);
    (void)vsnprintf(room, (size_t)size + 1, format, arguments);
    va_end(arguments);
    buffer->size += (size_t)size;
}

const char *kw_buffer_text(kw_buffer *buffer) {
    uint8_t *end = kw_buffer_reserve(buffer, 0);
    if (!end) return NULL;
    *end = '\0';
    return (const char *)buffer->data;
}
