#include "src/connector/positions.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/sorted.h"

int kw_position_compare(const void *a, const void *b) {
    const kw_position *left = a, *right = b;
    int order = left->topic == right->topic ? 0 : strcmp(left->topic, right->topic);
    return order ? order : KW_ORDER(left->partition, right->partition);
}

void kw_positions_deinit(kw_positions *offsets) {
    kw_free(offsets->names.allocator, offsets->items);
    kw_arena_deinit(&offsets->names);
    *offsets = kw_positions_make(offsets->names.allocator);
}

void kw_positions_clear(kw_positions *offsets) {
    offsets->count = 0;
    kw_arena_reset(&offsets->names);
}

kw_status kw_positions_add(kw_positions *offsets, kw_position position, kw_error *err) {
    size_t count = offsets->count;
    kw_position *items =
        kw_grow(offsets->names.allocator, offsets->items, &offsets->capacity, count + 1, sizeof *items);
    if (!items) return kw_error_nomem(err, "a list of partitions");
    offsets->items = items;

    bool same_topic = count > 0 && strcmp(items[count - 1].topic, position.topic) == 0;
    position.topic =
        same_topic ? items[count - 1].topic : kw_arena_text(&offsets->names, kw_bytes_of(position.topic));
    if (!position.topic) return kw_error_nomem(err, "a topic's name");
    items[offsets->count++] = position;
    return KW_OK;
}

const kw_position *kw_positions_sort(kw_positions *offsets) {
    kw_position *items = offsets->items;
    kw_sort(items, offsets->count, sizeof *items, kw_position_compare);
    for (size_t i = 1; i < offsets->count; i++)
        if (kw_position_compare(&items[i - 1], &items[i]) == 0) return &items[i];
    return NULL;
}

kw_status kw_positions_copy(const kw_positions *from, kw_positions *to, kw_error *err) {
    kw_positions_clear(to);
    kw_status status = KW_OK;
    for (size_t i = 0; i < from->count && status == KW_OK; i++)
        status = kw_positions_add(to, from->items[i], err);
    return status;
}

void kw_positions_drop_unresolved(kw_positions *offsets) {
    size_t kept = 0;
    for (size_t i = 0; i < offsets->count; i++)
        if (offsets->items[i].offset >= 0) offsets->items[kept++] = offsets->items[i];
    offsets->count = kept;
}

const kw_position *kw_positions_find(const kw_positions *offsets, const kw_position *key) {
    size_t at;
    bool found = kw_search(key, offsets->items, offsets->count, sizeof *key, kw_position_compare, &at);
    return found ? &offsets->items[at] : NULL;
}

const kw_position *kw_positions_first_not_in(const kw_positions *offsets, const kw_positions *other) {
    for (size_t i = 0; i < offsets->count; i++)
        if (!kw_positions_find(other, &offsets->items[i])) return &offsets->items[i];
    return NULL;
}

bool kw_positions_equal(const kw_positions *a, const kw_positions *b) {
    if (a->count != b->count) return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->items[i].offset != b->items[i].offset || kw_position_compare(&a->items[i], &b->items[i]) != 0)
            return false;
    return true;
}
