#include "base/budget.h"

#include "base/alloc.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(data, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(data, size) ((void)0)
#endif

static kw_block uncache(kw_budget *budget, size_t index) {
    kw_block block = budget->cache[index];
    budget->cache_count--;
    memmove(&budget->cache[index], &budget->cache[index + 1], (budget->cache_count - index) * sizeof block);
    budget->cached -= block.capacity;
    ASAN_UNPOISON_MEMORY_REGION(block.data, block.capacity);
    return block;
}

static void evict_oldest(kw_budget *budget) { kw_free(budget->allocator, uncache(budget, 0).data); }

void kw_budget_deinit(kw_budget *budget) {
    assert(budget->lent == 0);
    while (budget->cache_count) evict_oldest(budget);
}

size_t kw_budget_ceiling(const kw_budget *budget, kw_purpose purpose) {
    return purpose == KW_FOR_CONTROL ? budget->limit : budget->limit - budget->limit / 8;
}

size_t kw_budget_room(const kw_budget *budget, kw_purpose purpose) {
    size_t ceiling = kw_budget_ceiling(budget, purpose);
    return ceiling > budget->lent ? ceiling - budget->lent : 0;
}

/* Up to an eighth more, so that a block suits the next request of about the same size. */
static size_t round_up(size_t size) {
    size_t step = 256;
    while (step <= size / 16) step *= 2;
    return size ? (size + step - 1) & ~(step - 1) : step;
}

static bool reuse(kw_budget *budget, size_t size, size_t room, kw_block *out) {
    for (size_t i = budget->cache_count; i-- > 0;) {
        size_t capacity = budget->cache[i].capacity;
        if (capacity < size || capacity / 2 > round_up(size) || capacity > room) continue;
        *out = uncache(budget, i);
        return true;
    }
    return false;
}

kw_status kw_budget_take(kw_budget *budget, size_t size, kw_purpose purpose, kw_block *out) {
    if (size > kw_budget_ceiling(budget, purpose)) return KW_ERR_TOO_LARGE;
    size_t room = kw_budget_room(budget, purpose);
    if (size > room) return KW_AGAIN;

    if (!reuse(budget, size, room, out)) {
        size_t capacity = KW_MIN(round_up(size), room);
        /* Blocks of the wrong size must not pile up: hold at most half as much again as was ever lent. */
        size_t most = KW_MAX(budget->peak, budget->lent + capacity);
        most = KW_MIN(most + most / 2, budget->limit);
        while (budget->lent + budget->cached + capacity > most) evict_oldest(budget);
        uint8_t *data = kw_alloc(budget->allocator, capacity);
        if (!data) return KW_ERR_NOMEM;
        *out = (kw_block){data, capacity};
    }
    budget->lent += out->capacity;
    budget->peak = KW_MAX(budget->peak, budget->lent);
    return KW_OK;
}

void kw_budget_give(kw_budget *budget, kw_block *block) {
    if (!block->data) return;
    if (budget->cache_count == KW_COUNT_OF(budget->cache)) evict_oldest(budget);
    ASAN_POISON_MEMORY_REGION(block->data, block->capacity);
    budget->cache[budget->cache_count++] = *block;
    budget->lent -= block->capacity;
    budget->cached += block->capacity;
    *block = (kw_block){0};
}
