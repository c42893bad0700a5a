#include "base/arena.h"
#include "base/budget.h"
#include "base/buffer.h"
#include "tests/sim/sim.h"

#include <criterion/criterion.h>
#include <stdalign.h>

Test(budget, records_leave_an_eighth_for_control) {
    kw_budget budget = kw_budget_make(NULL, 8000);
    kw_block records, control, more = {0};
    cr_expect_eq(kw_budget_take(&budget, 7001, KW_FOR_RECORDS, &more), KW_ERR_TOO_LARGE);
    cr_assert_eq(kw_budget_take(&budget, 7000, KW_FOR_RECORDS, &records), KW_OK);
    cr_expect_eq(kw_budget_take(&budget, 1, KW_FOR_RECORDS, &more), KW_AGAIN);
    cr_expect_eq(kw_budget_take(&budget, 1001, KW_FOR_CONTROL, &more), KW_AGAIN);
    cr_assert_eq(kw_budget_take(&budget, 1000, KW_FOR_CONTROL, &control), KW_OK);
    kw_budget_give(&budget, &records);
    kw_budget_give(&budget, &control);
    cr_expect(!more.data && !records.data && budget.lent == 0 && budget.peak == 8000);
    kw_budget_deinit(&budget);
}

Test(budget, blocks_are_reused_and_a_refused_allocation_lends_nothing) {
    sim *s = sim_new(1, 1);
    kw_budget budget = kw_budget_make(&s->allocator, KW_MIB);
    kw_block block;
    s->failing_allocation = 1;
    cr_expect_eq(kw_budget_take(&budget, 10000, KW_FOR_RECORDS, &block), KW_ERR_NOMEM);
    cr_expect_eq(budget.lent, 0);
    for (size_t size = 10000; size < 10100; size++) {
        cr_assert_eq(kw_budget_take(&budget, size, KW_FOR_RECORDS, &block), KW_OK);
        kw_budget_give(&budget, &block);
    }
    cr_expect_eq(s->allocations, 2);
    kw_budget_deinit(&budget);
    sim_free(s);
}

Test(budget, lent_and_cached_blocks_together_never_pass_the_limit) {
    sim *s = sim_new(1, 1);
    kw_budget budget = kw_budget_make(&s->allocator, 256 * KW_KIB);
    kw_block blocks[64] = {0};
    bool sound = true;
    for (int i = 0; i < 10000; i++) {
        kw_block *block = &blocks[sim_random(s, KW_COUNT_OF(blocks))];
        size_t size = 1 + sim_random(s, 1U << sim_random(s, 18));
        kw_budget_give(&budget, block);
        if (kw_budget_take(&budget, size, (kw_purpose)(i % 2), block) == KW_OK)
            sound &= block->capacity >= size;
        sound &= budget.lent + budget.cached <= budget.limit;
    }
    cr_expect(sound);
    for (size_t i = 0; i < KW_COUNT_OF(blocks); i++) kw_budget_give(&budget, &blocks[i]);
    kw_budget_deinit(&budget);
    sim_free(s);
}

Test(arena, memory_is_aligned_and_zeroed_and_steady_work_allocates_nothing) {
    sim *s = sim_new(1, 1);
    kw_arena arena = kw_arena_make(&s->allocator, KW_MIB);
    for (int round = 0; round < 3; round++) {
        cr_expect_str_eq(kw_arena_text(&arena, (kw_bytes){(const uint8_t *)"abcd", 3}), "abc");
        uint8_t *bytes = kw_arena_alloc(&arena, 10, 10);
        cr_expect((uintptr_t)bytes % alignof(max_align_t) == 0 && bytes[0] == 0 && bytes[99] == 0);
        memset(bytes, 1, 100);
        kw_arena_reset(&arena);
    }
    cr_expect_eq(s->allocations, 1);
    kw_arena_deinit(&arena);
    sim_free(s);
}

Test(arena, a_refusal_says_why) {
    sim *s = sim_new(1, 1);
    kw_arena arena = kw_arena_make(&s->allocator, 4096);
    cr_expect(!kw_arena_alloc(&arena, SIZE_MAX / 2, 4) && arena.status == KW_ERR_TOO_LARGE);
    s->failing_allocation = 1;
    cr_expect(!kw_arena_alloc(&arena, 1, 1) && arena.status == KW_ERR_NOMEM);
    cr_expect_not_null(kw_arena_alloc(&arena, 1, 4096));
    cr_expect(!kw_arena_alloc(&arena, 1, 1) && arena.status == KW_ERR_TOO_LARGE);
    kw_arena_deinit(&arena);
    sim_free(s);
}

Test(buffer, it_fills_to_its_limit_and_then_fails_until_cleared) {
    kw_buffer buffer = kw_buffer_make(NULL, 8);
    kw_buffer_printf(&buffer, "%d", 12345);
    kw_buffer_append_text(&buffer, "678");
    cr_expect_str_eq(kw_buffer_text(&buffer), "12345678");
    kw_buffer_append_text(&buffer, "9");
    cr_expect(buffer.status == KW_ERR_TOO_LARGE && buffer.size == 8 && !kw_buffer_text(&buffer));
    kw_buffer_clear(&buffer);
    cr_expect_str_eq(kw_buffer_text(&buffer), "");
    kw_buffer_deinit(&buffer);
}

Test(buffer, a_refused_allocation_keeps_what_was_there) {
    sim *s = sim_new(1, 1);
    kw_buffer buffer = kw_buffer_make(&s->allocator, SIZE_MAX);
    s->failing_allocation = 2;
    kw_buffer_append_text(&buffer, "abc");
    kw_buffer_printf(&buffer, "%1000d", 1);
    kw_buffer_append_text(&buffer, "d");
    cr_expect(buffer.status == KW_ERR_NOMEM && kw_bytes_equal(kw_buffer_bytes(&buffer), kw_bytes_of("abc")));
    kw_buffer_deinit(&buffer);
    sim_free(s);
}
