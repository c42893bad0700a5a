#include "tests/unit/connector/stage.h"

TestSuite(triggers, .init = stage_set_up, .fini = stage_tear_down);

static void need_patterns(void) {
    if (!strstr(kw_features(), "pcre2")) cr_skip_test("this build lacks PCRE2");
}

static void one_record_a_second_up_to_eight(int64_t elapsed_ms) {
    if (on.w->log[0].end < KW_MIN(elapsed_ms / 1000, 8)) stage_fill(0, 1);
}

Test(triggers, the_minimum_holds_a_batch_back_until_the_delay_is_over) {
    on.cue = one_record_a_second_up_to_eight;
    on.stop_after_ms = 60000;
    EXPECT_RUN("minOffsetsPerTrigger=3 maxTriggerDelay=20s", KW_INTERRUPTED,
               "0:;1: 0:0-2;2: 0:3-5;3: 0:6-7;");
    cr_expect(on.last_commit_ms >= 26000 && on.last_commit_ms < 27000, "%" PRId64, on.last_commit_ms);
    cr_expect_gt(on.interrupts, 0);

    stage_fill(0, 1); /* The first look of a run passes. */
    on.stop_after_ms = 1000;
    EXPECT_RUN("minOffsetsPerTrigger=3", KW_INTERRUPTED, "4: 0:8-8;");
}

Test(triggers, available_now_reads_a_tail_below_the_minimum) {
    stage_fill(0, 25);
    EXPECT_RUN(NOW "minOffsetsPerTrigger=8 maxOffsetsPerTrigger=10", KW_OK,
               "0: 0:0-9;1: 0:10-19;2: 0:20-24;");
    EXPECT_HOLDS(on.log.text, "minOffsetsPerTrigger has no effect");
}

static void shrink_the_idle_partition(int64_t batch_id) {
    if (batch_id == 0) stage_truncate(1, 1);
}

static void delete_the_other_topic(int64_t batch_id) {
    if (batch_id == 0) sim_delete_topic(&on.w->sim->topics[1]);
}

Test(triggers, available_now_fails_under_both_settings_if_its_ends_are_gone) {
    need_patterns();
    stage_fill(0, 4);
    stage_fill(1, 3);
    on.on_begin = shrink_the_idle_partition;
    EXPECT_RUN(NOW LENIENT "maxOffsetsPerTrigger=2 startingOffsets={\"t\":{\"0\":0,\"1\":-1}}",
               KW_ERR_DATA_LOSS, "0: 0:0-1;");
    EXPECT_HOLDS(on.w->err.message, "THAN_LATEST_WITH_TRIGGER_AVAILABLENOW: partition t-1");

    stage_clear_checkpoint();
    stage_truncate(1, 0);
    sim_create_topic(on.w->sim, "u", 1);
    on.on_begin = delete_the_other_topic;
    EXPECT_RUN(NOW LENIENT "maxOffsetsPerTrigger=2 subscribePattern=.", KW_ERR_DATA_LOSS, "0: 0:0-1;");
    EXPECT_HOLDS(on.w->err.message,
                 "LOST_TOPIC_PARTITIONS_IN_END_OFFSET_WITH_TRIGGER_AVAILABLENOW: partition u-0");
}

Test(triggers, real_time_passes_rows_at_once_and_commits_at_its_interval) {
    on.cue = one_record_a_second_up_to_eight;
    on.stop_after_ms = 20000;
    EXPECT_RUN("trigger=realTime=5900ms", KW_INTERRUPTED, "0: 0:0-4;1: 0:5-7;2:;");
    cr_expect_lt(on.last_row_ms, 8600);
    cr_expect_lt(on.w->sim->apis[SIM_FETCH].count, 60);
}

Test(triggers, a_real_time_batch_is_replayed_with_its_bounds_under_any_trigger) {
    static const char *const triggers[] = {NOW, "trigger=realTime=1s"};
    for (size_t i = 0; i < KW_COUNT_OF(triggers); i++) {
        stage_clear_checkpoint();
        stage_re_create();
        stage_fill(0, 3);
        EXPECT_RUN("trigger=realTime=1s maxRows=3", KW_OK, "0: 0:0-2;");
        cr_assert_eq(remove("ckpt/commits/0"), 0);
        stage_fill(0, 2);
        on.stop_after_ms = 1400;
        cr_expect_geq(stage_run(triggers[i]), KW_OK);
        cr_expect_str_eq(on.rows.text, "0: 0:0-2;1: 0:3-4;");
    }
}

static void add_a_topic_after_a_second(int64_t elapsed_ms) {
    if (elapsed_ms < 1000 || on.w->sim->topics[1].name[0]) return;
    on.w->log = sim_create_topic(on.w->sim, "u", 1)->partitions;
    stage_fill(0, 4);
    sim_delete_before(&on.w->log[0], 1);
}

Test(triggers, a_topic_joins_the_next_real_time_batch_even_if_it_starts_past_zero) {
    need_patterns();
    on.cue = add_a_topic_after_a_second;
    on.stop_after_ms = 12000;
    EXPECT_RUN("trigger=realTime=5s subscribePattern=.", KW_INTERRUPTED, "0:;1: 0:1-3;");
    EXPECT_HOLDS(on.log.text, "ADDED_PARTITION_DOES_NOT_START_FROM_OFFSET_ZERO");
}

Test(triggers, the_list_of_partitions_is_cached_for_its_time) {
    need_patterns();
    on.cue = add_a_topic_after_a_second;
    on.stop_after_ms = 40000;
    EXPECT_RUN(LENIENT "subscribePattern=. partition.metadata.cache.ttl.ms=30000", KW_INTERRUPTED,
               "0:;1: 0:1-3;");
    cr_expect(on.last_row_ms >= 30000 && on.last_row_ms < 31000, "%" PRId64, on.last_row_ms);
    cr_expect_lt(on.w->sim->apis[SIM_METADATA].count, 50);
}

Test(triggers, lookups_get_the_attempts_that_the_options_give) {
    sim_inject(on.w->sim, SIM_LIST_OFFSETS, 1000000, (sim_fault){.error = KW_E_OFFSET_NOT_AVAILABLE});
    EXPECT_RUN("kafka.default.api.timeout.ms=1000 fetchOffset.numRetries=4 fetchOffset.retryIntervalMs=5000",
               KW_ERR_TIMEOUT, "");
    cr_expect_eq((on.w->sim->now - on.began) / 1000, 4 + 3 * 5);
}

static void grow_back_after_three_seconds(int64_t elapsed_ms) {
    if (elapsed_ms > 3000) on.w->log[0].end = 5;
}

Test(triggers, an_end_that_lags_is_asked_for_again) {
    stage_fill(0, 5);
    EXPECT_RUN(NOW, KW_OK, "0: 0:0-4;");
    on.w->log[0].end = 3;
    on.cue = grow_back_after_three_seconds;
    EXPECT_RUN(NOW "fetchOffset.numRetries=5", KW_OK, "");
}

Test(triggers, hints_come_once_and_only_when_they_apply) {
    need_patterns();
    EXPECT_RUN(NOW "startingOffsets=latest", KW_OK, "0:;");
    cr_expect_str_empty(on.log.text);
    stage_clear_checkpoint();
    stage_fill(1, 2);
    EXPECT_RUN(NOW "startingOffsets=latest", KW_OK, "0:;");
    EXPECT_HOLDS(on.log.text, "skips what topic t already holds");
    EXPECT_RUN(NOW "startingOffsets=latest", KW_OK, "");
    cr_expect_str_empty(on.log.text);

    stage_clear_checkpoint();
    on.stop_after_ms = 5000;
    EXPECT_RUN("subscribePattern=x", KW_INTERRUPTED, "");
    EXPECT_HOLDS(on.log.text, "matches no topic");
    cr_expect_str_eq(strchr(on.log.text, '\n'), "\n");
}
