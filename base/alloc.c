#include "base/alloc.h"

#include <stdlib.h>

void *kw_alloc(const kw_allocator *allocator, size_t size) {
    if (size == 0) size = 1;
    return allocator ? allocator->allocate(allocator->context, size) : malloc(size);
}

void *kw_calloc(const kw_allocator *allocator, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) return NULL;
    void *memory = kw_alloc(allocator, total);
    return memory ? memset(memory, 0, total) : NULL;
}

void *kw_realloc(const kw_allocator *allocator, void *memory, size_t size) {
    if (!memory) return kw_alloc(allocator, size);
    if (size == 0) size = 1;
    return allocator ? allocator->reallocate(allocator->context, memory, size) : realloc(memory, size);
}

void kw_free(const kw_allocator *allocator, void *memory) {
    if (!allocator) {
        free(memory);
    } else if (memory) {
        allocator->release(allocator->context, memory);
    }
}

char *kw_text_copy(const kw_allocator *allocator, kw_bytes text) {
    char *copy = kw_alloc(allocator, text.size + 1);
    if (!copy) return NULL;
    if (text.size) memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

void *kw_grow(const kw_allocator *allocator, void *items, size_t *capacity, size_t count, size_t item_size) {
    if (items && count <= *capacity) return items;
    size_t wanted = KW_MAX(count, *capacity + *capacity / 2 + 4), total;
    if (__builtin_mul_overflow(wanted, item_size, &total)) return NULL;
    uint8_t *grown = kw_realloc(allocator, items, total);
    if (!grown) return NULL;
    memset(grown + *capacity * item_size, 0, total - *capacity * item_size);
    *capacity = wanted;
    return grown;
}

/* Each block begins with its size, so that it can be wiped. */
typedef union {
    size_t size;
    max_align_t alignment;
} header;

static void *wiping_allocate(void *inner, size_t size) {
    header *block = size <= SIZE_MAX - sizeof *block ? kw_alloc(inner, sizeof *block + size) : NULL;
    if (!block) return NULL;
    block->size = size;
    return block + 1;
}

static void wiping_release(void *inner, void *memory) {
    header *block = (header *)memory - 1;
    explicit_bzero(memory, block->size);
    kw_free(inner, block);
}

static void *wiping_reallocate(void *inner, void *memory, size_t size) {
    void *moved = wiping_allocate(inner, size);
    if (!moved) return NULL;
    memcpy(moved, memory, KW_MIN(size, ((header *)memory)[-1].size));
    wiping_release(inner, memory);
    return moved;
}

kw_allocator kw_wiping_allocator(const kw_allocator *inner) {
    return (kw_allocator){sizeof(kw_allocator), (void *)inner, wiping_allocate, wiping_reallocate,
                          wiping_release};
}
