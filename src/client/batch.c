#include "src/client/batch.h"

#include "base/alloc.h"
#include "proto/scan.h"

/* A repair must go through when the pool is full, since the pool cannot drain without it. */
static kw_status take(kw_batch_pool *pool, size_t size, size_t replaced, kw_purpose purpose, kw_block *out) {
    size_t others = pool->held - replaced;
    if (purpose == KW_FOR_RECORDS && others && others + size > pool->limit) return KW_AGAIN;
    kw_status status = kw_budget_take(&pool->net->budget, size, purpose, out);
    if (status == KW_OK) pool->held += out->capacity;
    return status;
}

static void give(kw_batch_pool *pool, kw_block *block) {
    pool->held -= block->capacity;
    kw_budget_give(&pool->net->budget, block);
}

static kw_status make(kw_batch_pool *pool, size_t size, kw_purpose purpose, kw_batch **out) {
    kw_block block;
    kw_status status = take(pool, size, 0, purpose, &block);
    if (status != KW_OK) return status;
    *out = kw_alloc(pool->net->allocator, sizeof **out);
    if (!*out) {
        give(pool, &block);
        return KW_ERR_NOMEM;
    }
    **out = (kw_batch){.block = block, .builder = KW_BUILDER_INIT, .sequence = -1};
    return KW_OK;
}

static kw_status grow(kw_batch_pool *pool, kw_batch *batch, size_t size, kw_purpose purpose) {
    kw_block old = batch->block;
    kw_status status = take(pool, size, old.capacity, purpose, &batch->block);
    if (status != KW_OK) return status;
    size_t tags = (size_t)batch->builder.count * pool->tag_size;
    memcpy(batch->block.data, old.data, batch->builder.size);
    memcpy(batch->block.data + batch->block.capacity - tags, old.data + old.capacity - tags, tags);
    give(pool, &old);
    return KW_OK;
}

kw_status kw_batch_new(kw_batch_pool *pool, size_t size, kw_batch **out) {
    return make(pool, size, KW_FOR_RECORDS, out);
}

kw_status kw_batch_grow(kw_batch_pool *pool, kw_batch *batch, size_t size) {
    return grow(pool, batch, size, KW_FOR_RECORDS);
}

void kw_batch_free(kw_batch_pool *pool, kw_batch *batch) {
    if (!batch) return;
    kw_list_remove(&batch->link);
    give(pool, &batch->block);
    kw_free(pool->net->allocator, batch);
}

/* The budget's reserve has room to compress any ordinary batch. An outsize one may have to go as it is. */
void kw_batch_seal(kw_batch_pool *pool, kw_batch *batch) {
    batch->state = KW_BATCH_WAITING;
    batch->plain_size = batch->builder.size;
    if (!pool->compressor) return;
    kw_block scratch;
    size_t size = kw_compress_bound(kw_compressor_codec(pool->compressor), batch->builder.size);
    if (kw_budget_take(&pool->net->budget, size, KW_FOR_CONTROL, &scratch) != KW_OK) return;
    kw_builder_compress(&batch->builder, batch->block.data, pool->compressor, scratch);
    kw_budget_give(&pool->net->budget, &scratch);
}

static kw_status copy_record(kw_batch_pool *pool, const kw_batch *from, const kw_record *record,
                             kw_batch *to) {
    size_t size = kw_batch_size_with(pool, to, kw_record_bound(record));
    kw_status status = size > to->block.capacity ? grow(pool, to, size + size / 4, KW_FOR_CONTROL) : KW_OK;
    if (status != KW_OK) return status;
    memcpy(kw_batch_tag(to, to->builder.count), kw_batch_tag(from, (int32_t)record->offset), pool->tag_size);
    kw_builder_append_record(&to->builder, to->block.data, record);
    return KW_OK;
}

static kw_status copy_records(kw_batch_pool *pool, const kw_batch *batch, int32_t at, kw_batch *halves[2]) {
    kw_scanner *scanner = kw_scanner_new(&pool->net->budget);
    kw_record records[32];
    kw_record_set set = {.rest = {batch->block.data, batch->builder.size}};
    kw_scan scan = {.until = batch->builder.count, .records = records, .capacity = KW_COUNT_OF(records)};
    kw_status status = scanner ? KW_OK : KW_ERR_NOMEM;
    while (status == KW_OK) {
        status = kw_scanner_next(scanner, &set, &scan, NULL);
        for (size_t i = 0; status == KW_OK && i < scan.count; i++)
            status = copy_record(pool, batch, &records[i], halves[records[i].offset >= at]);
    }
    kw_scanner_free(scanner);
    return status == KW_END ? KW_OK : status;
}

kw_status kw_batch_split(kw_batch_pool *pool, const kw_batch *batch, int32_t at, kw_batch *halves[2]) {
    halves[0] = halves[1] = NULL;
    size_t size = batch->plain_size / 2 + KW_BATCH_HEADER_SIZE;
    kw_status status = make(pool, size, KW_FOR_CONTROL, &halves[0]);
    if (status == KW_OK) status = make(pool, size, KW_FOR_CONTROL, &halves[1]);
    if (status == KW_OK) status = copy_records(pool, batch, at, halves);
    for (size_t i = 0; i < 2; i++) {
        if (status != KW_OK) {
            kw_batch_free(pool, halves[i]);
            continue;
        }
        halves[i]->opened_at = batch->opened_at;
        kw_batch_seal(pool, halves[i]);
    }
    return status;
}

void kw_batch_report(kw_batch_pool *pool, const kw_batch *batch, kw_delivery result) {
    kw_stats *stats = &pool->net->stats;
    uint64_t *counter = result.outcome == KW_WRITTEN       ? &stats->records_written
                        : result.outcome == KW_NOT_WRITTEN ? &stats->records_not_written
                                                           : &stats->records_possibly_written;
    *counter += (uint64_t)batch->builder.count;
    for (int32_t i = 0; pool->on_delivery && i < batch->builder.count; i++) {
        memcpy(&result.tag, kw_batch_tag(batch, i), sizeof result.tag);
        pool->on_delivery(pool->context, &result);
        if (result.offset >= 0) result.offset++;
    }
}
