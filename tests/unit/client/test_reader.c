#include "tests/sim/world.h"

static int64_t position(const world *w, int32_t partition) {
    return kw_reader_position(w->reader, "t", partition);
}

static void seek_all(world *w) {
    for (int32_t p = 0; p < (int32_t)w->topic->partition_count; p++) world_seek(w, p, 0, w->log[p].end);
}

static void expect_all_read(world *w) {
    MUST(w, world_read(w, KW_FOREVER) == KW_END);
    for (size_t p = 0; p < w->topic->partition_count; p++)
        MUST(w, w->partitions[p].next_read == w->log[p].end);
}

Test(reader, partitions_take_turns_when_one_could_fill_every_reply) {
    world *w = world_new(1, 2, 8);
    for (int32_t p = 0; p < 8; p++) world_fill(w, p, 50, 10, KW_CODEC_NONE);
    world_start(w, "kafka.fetch.max.bytes=3000");
    seek_all(w);
    while (world_stats(w).records_read < 800) MUST(w, world_next(w, KW_FOREVER) == KW_OK);
    for (int32_t p = 0; p < 8; p++) MUST(w, position(w, p) >= 60 && position(w, p) <= 140);
    expect_all_read(w);
    world_free(w);
}

Test(reader, the_next_fetch_is_out_while_the_caller_works_but_prefetch_is_bounded) {
    world *w = world_new(1, 1, 1);
    world_fill(w, 0, 50, 10, KW_CODEC_NONE);
    world_start(w, "kafka.fetch.max.bytes=1 kafka.max.poll.records=4");
    seek_all(w);
    MUST(w, world_next(w, KW_FOREVER) == KW_OK && w->records.count == 4);
    sim_sleep(w->sim, 10);
    MUST(w, w->sim->apis[SIM_FETCH].count == 2);
    world_run(w, 1000);
    MUST(w, w->sim->apis[SIM_FETCH].count == 2);
    expect_all_read(w);
    world_free(w);
}

Test(reader, a_paused_partition_keeps_its_place) {
    world *w = world_new(1, 1, 2);
    for (int32_t p = 0; p < 2; p++) world_fill(w, p, 3, 10, KW_CODEC_LZ4);
    world_start(w, "kafka.max.poll.records=4 kafkaConsumer.pollTimeoutMs=1000");
    seek_all(w);
    MUST(w, world_next(w, KW_FOREVER) == KW_OK && kw_reader_pause(w->reader, "t", 0, true));
    MUST(w, world_read(w, 5000) == KW_AGAIN && position(w, 0) == 4 && position(w, 1) == 30);
    MUST(w, kw_reader_pause(w->reader, "t", 0, false) && !kw_reader_pause(w->reader, "t", 2, false));
    expect_all_read(w);
    world_free(w);
}

Test(reader, symbolic_bounds_are_pinned_once) {
    world *w = world_new(1, 2, 3);
    for (int32_t p = 0; p < 2; p++) world_fill(w, p, 3, 10, KW_CODEC_NONE);
    sim_delete_before(&w->log[0], 13);
    world_start(w, "kafka.max.poll.records=1");
    world_seek(w, 0, KW_EARLIEST, KW_LATEST);
    world_seek(w, 1, KW_LATEST, KW_LATEST);
    world_seek(w, 2, KW_EARLIEST, KW_LATEST);
    MUST(w, position(w, 0) < 0 && world_next(w, KW_FOREVER) == KW_OK);
    world_fill(w, 0, 1, 10, KW_CODEC_NONE);
    MUST(w, world_read(w, KW_FOREVER) == KW_END && world_stats(w).records_read == 17);
    MUST(w, position(w, 0) == 30 && position(w, 1) == 30 && position(w, 2) == 0);
    world_free(w);
}

Test(reader, consecutive_ranges_share_a_fetch) {
    world *w = world_new(1, 1, 1);
    world_fill(w, 0, 7, 10, KW_CODEC_GZIP);
    world_start(w, "");
    for (int64_t from = 0; from < 70; from += 7) {
        world_seek(w, 0, from, from + 7);
        MUST(w, world_read(w, KW_FOREVER) == KW_END && w->partitions[0].next_read == from + 7);
    }
    MUST(w, w->sim->apis[SIM_FETCH].count == 1);
    world_free(w);
}

Test(reader, views_outlive_a_seek_a_removal_and_other_work) {
    for (kw_codec codec = KW_CODEC_NONE; codec <= KW_CODEC_GZIP; codec++) {
        world *w = world_new(1, 1, 2);
        world_fill(w, 0, 3, 10, codec);
        world_start(w, "memoryLimit=256k");
        world_seek(w, 0, 0, 30);
        MUST(w, world_next(w, KW_FOREVER) == KW_OK);
        world_seek(w, 0, 20, 30);
        world_run(w, 100);
        MUST(w, kw_reader_remove(w->reader, "t", 0) && position(w, 0) < 0);
        w->value_size = 225000; /* Makes the reader give up all the memory that it can. */
        (void)world_send(w, 1, 1, 1000);
        world_run(w, 400000);
        cr_expect_str_eq(w->records.topic, "t");
        for (size_t i = 0; i < w->records.count; i++)
            MUST(w, world_number_of(&w->records.items[i]) == (int64_t)i);
        world_free(w);
    }
}

Test(reader, a_position_outside_the_log_is_data_loss_until_the_next_seek) {
    static const int64_t outside[] = {9, 31};
    for (size_t i = 0; i < KW_COUNT_OF(outside); i++) {
        world *w = world_new(1, 1, 2);
        world_fill(w, 1, 3, 10, KW_CODEC_NONE);
        sim_delete_before(&w->log[1], 10);
        world_start(w, "");
        world_seek(w, 1, outside[i], KW_NO_END);
        for (int twice = 0; twice < 2; twice++) {
            MUST(w, world_next(w, KW_FOREVER) == KW_ERR_DATA_LOSS && w->records.partition == 1);
            MUST(w, position(w, 1) == outside[i] && w->err.broker_code == KW_E_OFFSET_OUT_OF_RANGE);
        }
        world_seek(w, 1, KW_EARLIEST, KW_LATEST);
        expect_all_read(w);
        world_free(w);
    }
}

static void recreate(world *w) {
    w->topic = sim_create_topic(w->sim, "t", w->topic->partition_count);
    w->log = w->topic->partitions;
    world_fill(w, 0, 5, 10, KW_CODEC_NONE);
}

Test(reader, a_re_created_topic_is_data_loss_though_the_offset_exists) {
    world *w = world_new(1, 1, 1);
    world_fill(w, 0, 1, 10, KW_CODEC_NONE);
    world_start(w, "");
    world_seek(w, 0, 0, KW_NO_END);
    MUST(w, world_read(w, 100) == KW_AGAIN);
    recreate(w);
    MUST(w, world_next(w, KW_FOREVER) == KW_ERR_DATA_LOSS && position(w, 0) == 10);
    MUST_SAY(w, "re-created");
    world_seek(w, 0, 10, KW_LATEST);
    expect_all_read(w);
    world_free(w);
}

Test(reader, going_on_from_the_position_does_not_hide_a_loss_that_is_yet_to_be_told) {
    world *w = world_new(1, 1, 1);
    world_fill(w, 0, 1, 10, KW_CODEC_NONE);
    world_start(w, "");
    world_seek(w, 0, 0, 20);
    MUST(w, world_next(w, KW_FOREVER) == KW_OK);
    recreate(w);
    world_run(w, 2000);
    world_seek(w, 0, 10, 30);
    MUST(w, world_next(w, KW_FOREVER) == KW_ERR_DATA_LOSS);
    world_free(w);
}

Test(reader, a_deleted_topic_fails_after_the_grace_period) {
    world *w = world_new(1, 1, 1);
    world_start(w, "");
    world_seek(w, 0, 0, KW_NO_END);
    MUST(w, world_next(w, 100) == KW_AGAIN);
    sim_delete_topic(w->topic);
    MUST(w, world_next(w, KW_FOREVER) == KW_ERR_NO_TOPIC);
    MUST(w, world_elapsed(w) >= 10000 && world_elapsed(w) < 14000);
    MUST_SAY(w, "was deleted");
    world_free(w);
}

Test(reader, a_corrupt_batch_comes_after_the_records_before_it_and_is_never_skipped) {
    world *w = world_new(1, 1, 1);
    world_fill(w, 0, 3, 10, KW_CODEC_NONE);
    w->log[0].log.data[w->log[0].log.size / 2] ^= 1;
    world_start(w, "");
    seek_all(w);
    for (int twice = 0; twice < 2; twice++) {
        MUST(w, world_read(w, KW_FOREVER) == KW_ERR_CORRUPT && w->partitions[0].next_read == 10);
        MUST_SAY(w, "t-0: the record batch at offset 10");
    }
    world_seek(w, 0, 20, 30);
    expect_all_read(w);
    world_free(w);
}

/* Idle partitions come first in every Fetch, since only those that bring records move back. */
Test(reader, a_batch_larger_than_the_budget_is_pinned_to_its_partition) {
    world *w = world_new(1, 1, 32);
    world_fill(w, 31, 2, 10, KW_CODEC_NONE);
    world_fill(w, 30, 1, 3000, KW_CODEC_NONE);
    world_start(w, "memoryLimit=256k");
    for (int32_t p = 0; p < 32; p++) world_seek(w, p, 0, KW_NO_END);
    MUST(w, world_read(w, 2000) == KW_ERR_TOO_LARGE && w->records.partition == 30);
    MUST_SAY(w, "memoryLimit");
    MUST(w, kw_reader_remove(w->reader, "t", 30));
    MUST(w, world_read(w, 2000) == KW_AGAIN && position(w, 31) == 20);
    world_free(w);
}

Test(reader, many_compressed_partitions_fit_a_small_budget) {
    for (kw_codec codec = KW_CODEC_NONE; codec <= KW_CODEC_ZSTD; codec++) {
        world *w = world_new(codec, 8, 48);
        w->sim->short_io = true;
        size_t stored = 0;
        for (int32_t p = 0; p < 48; p++) {
            world_fill(w, p, 3, 50 + sim_random(w->sim, 600), codec);
            stored += w->log[p].log.size;
        }
        world_start(w, "memoryLimit=256k");
        seek_all(w);
        expect_all_read(w);
        MUST(w, world_stats(w).memory_peak <= 256 * KW_KIB && world_stats(w).bytes_received < 3 * stored);
        world_free(w);
    }
}

Test(reader, what_a_paused_partition_has_fetched_makes_way_for_the_others) {
    world *w = world_new(1, 2, 2);
    for (int32_t p = 0; p < 2; p++) world_fill(w, p, 2, 1500, KW_CODEC_NONE);
    world_start(w, "memoryLimit=256k");
    seek_all(w);
    MUST(w, world_next(w, KW_FOREVER) == KW_OK);
    int32_t paused = w->records.partition;
    MUST(w, kw_reader_pause(w->reader, "t", paused, true));
    MUST(w, world_read(w, 1000) == KW_AGAIN && position(w, 1 - paused) == 3000);
    MUST(w, kw_reader_pause(w->reader, "t", paused, false));
    expect_all_read(w);
    world_free(w);
}

Test(reader, unread_records_make_way_for_a_lookup) {
    world *w = world_new(1, 1, 1);
    world_fill(w, 0, 1, 2000, KW_CODEC_NONE);
    sim_create_topic(w->sim, "wide", 2400);
    world_start(w, "memoryLimit=256k");
    seek_all(w);
    world_run(w, 100);
    kw_lookup *lookup;
    MUST(w, kw_lookup_metadata(w->client, NULL, 0, &lookup, NULL) == KW_OK);
    MUST(w, kw_lookup_wait(lookup, 1000, &w->err) == KW_OK);
    kw_lookup_free(lookup);
    expect_all_read(w);
    world_free(w);
}

Test(reader, a_range_that_cannot_move_times_out_and_can_be_tried_again) {
    world *w = world_new(1, 1, 1);
    world_fill(w, 0, 1, 10, KW_CODEC_NONE);
    world_start(w, "kafkaConsumer.pollTimeoutMs=5000");
    world_seek(w, 0, 0, 20);
    MUST(w, world_read(w, KW_FOREVER) == KW_ERR_TIMEOUT && !w->records.topic);
    MUST(w, world_elapsed(w) >= 5000 && world_elapsed(w) < 5600);
    MUST_SAY(w, "t-0 has not moved from offset 10");
    world_fill(w, 0, 1, 10, KW_CODEC_NONE);
    expect_all_read(w);
    world_free(w);
}

Test(reader, a_busy_endless_range_does_not_keep_a_stuck_one_from_timing_out) {
    world *w = world_new(1, 1, 2);
    world_start(w, "kafkaConsumer.pollTimeoutMs=5000");
    world_seek(w, 0, 0, 20);
    world_seek(w, 1, 0, KW_NO_END);
    do {
        MUST(w, world_elapsed(w) < 7000);
        world_fill(w, 1, 1, 1, KW_CODEC_NONE);
    } while (world_read(w, 1000) == KW_AGAIN);
    MUST_SAY(w, "t-0 has not moved");
    world_free(w);
}

Test(reader, a_broker_that_answers_at_once_with_nothing_causes_no_spin) {
    world *w = world_new(1, 1, 1);
    w->sim->latency_ms = 0;
    world_start(w, "kafka.fetch.max.wait.ms=0");
    world_seek(w, 0, 0, KW_NO_END);
    MUST(w, world_next(w, 1000) == KW_AGAIN && w->sim->apis[SIM_FETCH].count <= 101);
    world_free(w);
}
