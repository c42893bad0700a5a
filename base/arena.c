#include "base/arena.h"

#include "base/alloc.h"

#include <stdalign.h>

#define PAGE_MIN (2 * KW_KIB)
#define PAGE_KEPT_MAX (256 * KW_KIB)

struct kw_arena_page {
    struct kw_arena_page *previous;
    size_t used, capacity;
    alignas(max_align_t) uint8_t bytes[];
};

static void *refuse(kw_arena *arena, kw_status status) {
    arena->status = status;
    return NULL;
}

void *kw_arena_alloc(kw_arena *arena, size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 4)
        return refuse(arena, KW_ERR_TOO_LARGE);
    total = (total + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);

    struct kw_arena_page *page = arena->page;
    if (!page || total > page->capacity - page->used) {
        size_t room = arena->limit - arena->held;
        if (total > room) return refuse(arena, KW_ERR_TOO_LARGE);
        size_t capacity = KW_MAX(total, KW_MIN(KW_MAX(arena->held, PAGE_MIN), room));
        page = kw_alloc(arena->allocator, sizeof *page + capacity);
        if (!page) return refuse(arena, KW_ERR_NOMEM);
        *page = (struct kw_arena_page){.previous = arena->page, .capacity = capacity};
        arena->page = page;
        arena->held += capacity;
    }
    void *memory = page->bytes + page->used;
    page->used += total;
    return memset(memory, 0, total);
}

char *kw_arena_text(kw_arena *arena, kw_bytes text) {
    char *copy = kw_arena_alloc(arena, text.size + 1, 1);
    if (copy && text.size) memcpy(copy, text.data, text.size);
    return copy;
}

void kw_arena_reset(kw_arena *arena) {
    struct kw_arena_page *newest = arena->page;
    bool keep = newest && newest->capacity <= PAGE_KEPT_MAX;
    if (keep) arena->page = newest->previous;
    kw_arena_deinit(arena);
    if (!keep) return;
    *newest = (struct kw_arena_page){.capacity = newest->capacity};
    arena->page = newest;
    arena->held = newest->capacity;
}

void kw_arena_deinit(kw_arena *arena) {
    for (struct kw_arena_page *page = arena->page, *previous; page; page = previous) {
        previous = page->previous;
        kw_free(arena->allocator, page);
    }
    *arena = kw_arena_make(arena->allocator, arena->limit);
}
