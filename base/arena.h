/* Many small allocations that end together, under one ceiling. */
#ifndef KW_BASE_ARENA_H
#define KW_BASE_ARENA_H

#include "base/util.h"

typedef struct kw_arena {
    const kw_allocator *allocator;
    struct kw_arena_page *page;
    size_t held, limit;
    kw_status status; /* Why an allocation last failed: KW_ERR_NOMEM, or KW_ERR_TOO_LARGE at the limit. */
} kw_arena;

static inline kw_arena kw_arena_make(const kw_allocator *allocator, size_t limit) {
    return (kw_arena){.allocator = allocator, .limit = limit};
}

/* Zeroed and aligned for any type, or NULL. */
void *kw_arena_alloc(kw_arena *arena, size_t count, size_t size);

/* A terminated copy, or NULL. */
char *kw_arena_text(kw_arena *arena, kw_bytes text);

/* Ends every allocation. Keeps a page of modest size, so that steady work allocates nothing. */
void kw_arena_reset(kw_arena *arena);

void kw_arena_deinit(kw_arena *arena);

#endif
