/* Faults in reading that other clients have shipped. */
#include "net/loop.h"
#include "tests/unit/client/reading.h"
#include "tests/unit/proto/records.h"

#include <stdio.h>

#define COMMITTED "kafka.isolation.level=read_committed "

typedef struct {
    kw_status status;
    char offsets[256], timestamps[256];
} outcome;

static void note(char list[256], int64_t number) {
    size_t size = strlen(list);
    (void)snprintf(list + size, 256 - size, "%s%" PRId64, size ? " " : "", number);
}

/* Reads partition 0 from `from` to its end, which may have gaps. */
static outcome read_from(world *w, int64_t from) {
    outcome got = {0};
    world_seek(w, 0, from, w->log[0].end);
    while ((got.status = kw_reader_next(w->reader, KW_FOREVER, &w->records, &w->err)) == KW_OK) {
        for (size_t i = 0; i < w->records.count; i++) {
            note(got.offsets, w->records.items[i].offset);
            note(got.timestamps, w->records.items[i].timestamp);
        }
    }
    return got;
}

static void expect_offsets(world *w, int64_t from, const char *offsets) {
    outcome got = read_from(w, from);
    MUST(w, got.status == KW_END);
    cr_expect_str_eq(got.offsets, offsets);
}

/* One record that is large enough to be compressed. */
static void write_in(world *w, int64_t producer, kw_codec codec) {
    static const uint8_t value[500];
    sim_append_transactional(&w->log[0], producer, &(kw_message){.value = {value, sizeof value}}, 1, codec);
}

static void commit(world *w, int64_t producer) {
    sim_append_marker(&w->log[0], (sim_identity){producer, 0}, true);
}
static void cancel(world *w, int64_t producer) {
    sim_append_marker(&w->log[0], (sim_identity){producer, 0}, false);
}

/* Adds entries to the log as they are, and frees them. */
static void store(world *w, kw_buffer entries, int64_t end) {
    kw_buffer_append(&w->log[0].log, entries.data, entries.size);
    w->log[0].end = end;
    kw_buffer_deinit(&entries);
}

TEST_EACH_CODEC(known_faults, f15_aborted_records_stay_hidden_though_compressed_or_listed_out_of_order) {
    world *w = world_new(1, 1, 1);
    w->sim->fetch.as_redpanda = true;
    for (int64_t producer = 1; producer <= 4; producer++) write_in(w, producer, codec);
    cancel(w, 1);
    commit(w, 2);
    cancel(w, 3);
    write_in(w, 1, codec);
    cancel(w, 4);
    commit(w, 1);
    world_start(w, COMMITTED);
    expect_offsets(w, 0, "1 7");
    world_free(w);
}

Test(known_faults, f16_an_abort_marker_with_no_data_hides_nothing) {
    world *w = world_new(1, 1, 1);
    cancel(w, 1);
    write_in(w, 1, KW_CODEC_NONE);
    commit(w, 1);
    write_in(w, 1, KW_CODEC_NONE);
    cancel(w, 1);
    world_start(w, COMMITTED);
    expect_offsets(w, 0, "1");
    world_free(w);
}

Test(known_faults, f17_replies_of_only_aborted_data_and_a_fragment_move_on_at_once) {
    world *w = world_new(1, 1, 1);
    for (int i = 0; i < 50; i++) write_in(w, 1, KW_CODEC_NONE);
    cancel(w, 1);
    world_fill(w, 0, 1, 1, KW_CODEC_NONE);
    world_start(w, COMMITTED "kafka.fetch.max.bytes=1000");
    expect_offsets(w, 0, "51");
    MUST(w, w->sim->apis[SIM_FETCH].count == 50 && served_by(w, 1) > 49000 && world_elapsed(w) < 70);
    world_free(w);
}

Test(known_faults, f18_the_position_passes_a_batch_whose_last_records_were_compacted) {
    for (int32_t left = 0; left <= 1; left++) {
        world *w = world_new(1, 1, 1);
        kw_bytes body = left ? (kw_bytes)BYTES("\14\0\0\0\1\1\0") : kw_bytes_of("");
        store(w, batch_of_body(KW_CODEC_NONE, body, left, 9), 10);
        world_fill(w, 0, 1, 1, KW_CODEC_NONE);
        world_start(w, "kafka.fetch.max.bytes=1");
        expect_offsets(w, 0, left ? "0 10" : "10");
        expect_offsets(w, 5, "10");
        MUST(w, w->sim->apis[SIM_FETCH].count == 4);
        world_free(w);
    }
}

/* In the samples, the first batch goes 30 days on and 30 back, and the second has LogAppendTime. */
Test(known_faults, f19_timestamps_are_right_over_months_and_under_log_append_time) {
    world *w = world_new(1, 1, 1);
    w->log[0].epoch = 5;
    store(w, sample_of(2, KW_CODEC_NONE), 116);
    world_start(w, "");
    outcome got = read_from(w, 0);
    cr_expect_str_eq(got.timestamps, "1700000000000 1702592000000 1697408000000 "
                                     "1700000000007 1700000000007 1700000000007");
    world_free(w);
}

TEST_EACH_CODEC(known_faults, f20_old_and_new_magics_keep_their_offsets_and_gaps_in_a_modern_fetch) {
    for (int magic = codec == KW_CODEC_ZSTD ? 2 : 0; magic <= 2; magic++) {
        world *w = world_new(1, 1, 1);
        w->log[0].epoch = 5;
        store(w, sample_of(magic, codec), 116);
        world_start(w, "");
        expect_offsets(w, 0, "100 101 105 110 111 115");
        expect_offsets(w, 102, "105 110 111 115");
        MUST(w, w->sim->apis[SIM_FETCH].version == 16);
        world_free(w);
    }
}

/* Reads three records. `raw` is the reply to the first Fetch, in version 4, and the rest are honest. */
static world *first_reply_is(kw_buffer *raw) {
    world *w = world_new(1, 1, 1);
    w->sim->apis[SIM_FETCH].max_version = 4;
    world_fill(w, 0, 3, 1, KW_CODEC_NONE);
    kw_bytes one = {w->log[0].log.data, w->log[0].log.size / 3};
    kw_fetch_response_partition twice[] = {{.records = one},
                                           {.records = {one.data + 2 * one.size, one.size}}};
    kw_fetch_response_topic topic = {kw_bytes_of("t"), .partitions = twice, .partition_count = 2};
    kw_fetch_response body = {.topics = &topic, .topic_count = 1};
    MUST(w, kw_response_encode(&kw_fetch_api, 4, 1, &body, raw, NULL) == KW_OK);
    sim_inject(w->sim, SIM_FETCH, 1, (sim_fault){.raw = kw_buffer_bytes(raw)});
    world_start(w, "memoryLimit=1m");
    return w;
}

Test(known_faults, f21_lies_in_a_reply_cause_no_crash_spin_skip_or_duplicate) {
    static const struct {
        const char *name;
        size_t at;
        int32_t value;
        kw_status status;
    } cases[] = {
        {"a partition twice", 8, 0, KW_END},
        {"a negative frame size", 0, -5, KW_END},
        {"an absurd count of topics", 12, INT32_MAX, KW_END},
        {"a negative count of partitions", 19, -5, KW_END},
        {"an absurd count of aborted transactions", 45, INT32_MAX, KW_END},
        {"a negative size of records", 49, -5, KW_END},
        {"a negative size of a batch", 53 + KW_ENTRY_LENGTH, -5, KW_ERR_CORRUPT},
        {"an absurd size of a batch", 53 + KW_ENTRY_LENGTH, INT32_MAX - 100, KW_END},
        {"an absurd count of records", 53 + KW_BATCH_COUNT, INT32_MAX, KW_ERR_CORRUPT},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_buffer raw = kw_buffer_make(NULL, SIZE_MAX);
        world *w = first_reply_is(&raw);
        kw_store_be32(raw.data + cases[i].at, (uint32_t)cases[i].value);
        outcome got = read_from(w, 0);
        cr_expect_eq(got.status, cases[i].status, "%s", cases[i].name);
        cr_expect_str_eq(got.offsets, got.status == KW_END ? "0 1 2" : "", "%s", cases[i].name);
        world_free(w);
        kw_buffer_deinit(&raw);
    }
}

Test(known_faults, f21_a_decompression_bomb_is_refused_within_the_budget) {
    world *w = world_new(1, 1, 1);
    store(w, batch_of_values(need_codec(KW_CODEC_GZIP), 1, 16 * KW_MIB), 1);
    world_start(w, "memoryLimit=1m");
    MUST(w, read_from(w, 0).status == KW_ERR_TOO_LARGE && world_stats(w).memory_peak <= KW_MIB);
    MUST(w, kw_reader_position(w->reader, "t", 0) == 0);
    world_free(w);
}

Test(known_faults, f22_topics_go_by_name_when_their_ids_are_zero) {
    world *w = world_new(1, 1, 1);
    w->topic->id = (kw_uuid){{0}};
    world_start(w, "");
    read_one_more(w, 0);
    MUST(w, w->sim->apis[SIM_METADATA].version >= 12 && w->sim->apis[SIM_FETCH].version == 12);
    world_free(w);
}

static void count_session_wishes(sim *s, const sim_request *request, sim_fault *fault) {
    (void)fault;
    if (request->api == SIM_FETCH)
        *(unsigned *)s->context += ((kw_fetch_request *)request->body)->session_epoch == 0;
}

Test(known_faults, f23_a_refused_session_means_full_requests_and_no_spin) {
    world *w = world_new(1, 1, 32);
    unsigned wishes = 0;
    w->sim->fetch.refuse_sessions = true;
    w->sim->hook = count_session_wishes;
    w->sim->context = &wishes;
    world_start(w, "");
    follow_all(w);
    catch_up(w, 10000);
    MUST(w, wishes > 0 && w->sim->apis[SIM_FETCH].count <= 21);
    fill_all(w, 1);
    catch_up(w, 10);
    world_free(w);
}

static void only_fetches_go_to_followers(sim *s, const sim_request *request, sim_fault *fault) {
    (void)fault;
    if (request->api == SIM_LIST_OFFSETS || request->api == SIM_OFFSET_FOR_LEADER_EPOCH)
        MUST((world *)s->context, request->broker == s->topics[0].partitions[0].leader);
}

Test(known_faults, f24_out_of_range_from_a_follower_is_put_to_the_leader) {
    world *w = racked_world();
    w->sim->hook = only_fetches_go_to_followers;
    w->sim->context = w;
    world_start(w, "");
    read_one_more(w, 0);
    fill_all(w, 2);
    w->sim->brokers[2].lag = 20;
    world_seek(w, 0, 25, KW_LATEST);
    MUST(w, world_read(w, KW_FOREVER) == KW_END && w->partitions[0].next_read == 30);
    MUST(w, served_by(w, 2) > 0 && served_by(w, 1) > 0 && world_elapsed(w) < 300);
    world_free(w);
}

Test(known_faults, f25_an_answer_from_before_a_seek_is_dropped) {
    static const sim_api slow[] = {SIM_FETCH, SIM_LIST_OFFSETS};
    for (size_t i = 0; i < KW_COUNT_OF(slow); i++) {
        world *w = world_new(1, 1, 1);
        fill_all(w, 10);
        sim_inject(w->sim, slow[i], 1, (sim_fault){.delay_ms = 200});
        world_start(w, "");
        world_seek(w, 0, 50, KW_LATEST);
        MUST(w, world_next(w, 100) == KW_AGAIN && w->sim->apis[slow[i]].count == 1);
        world_seek(w, 0, 15, 25);
        MUST(w, world_read(w, KW_FOREVER) == KW_END && w->partitions[0].next_read == 25);
        world_free(w);
    }
}

Test(known_faults, f25_an_answer_from_before_a_change_of_replica_or_leader_is_dropped) {
    for (int election = 0; election < 2; election++) {
        world *w = racked_world();
        world_start(w, "");
        read_one_more(w, 0);
        fill_all(w, 1);
        sim_inject(w->sim, SIM_FETCH, 1,
                   (sim_fault){.delay_ms = 8000, .error = election ? KW_E_OFFSET_OUT_OF_RANGE : 0});
        world_seek(w, 0, 10, KW_NO_END);
        MUST(w, world_next(w, 100) == KW_AGAIN);
        if (election) sim_move_leader(&w->log[0], 3);
        MUST(w, world_metadata(w) == KW_OK);
        catch_up(w, 10000);
        fill_all(w, 1);
        catch_up(w, 1000);
        world_free(w);
    }
}

static void move_once_more(sim *s, const sim_request *request, sim_fault *fault) {
    (void)fault;
    if (request->api == SIM_OFFSET_FOR_LEADER_EPOCH && request->broker == 2)
        sim_move_leader(&s->topics[0].partitions[0], 3);
}

Test(known_faults, f26_a_failed_epoch_check_is_asked_again_and_resets_nothing) {
    static const struct {
        sim_fault fault;
        const char *host;
        bool moves_again;
    } cases[] = {
        {.fault.error = KW_E_UNKNOWN_LEADER_EPOCH},
        {.fault.error = KW_E_FENCED_LEADER_EPOCH},
        {.fault.ending = SIM_RESET},
        {.fault.ending = SIM_SILENCE},
        {.host = "nowhere"},
        {.moves_again = true},
    };
    for (size_t i = 0; i < 2 * KW_COUNT_OF(cases); i++) {
        world *w = world_new(1, 3, 1);
        fill_all(w, 10);
        w->sim->brokers[2].advertised = cases[i / 2].host;
        world_start(w, "");
        follow_all(w);
        catch_up(w, 50);
        sim_inject(w->sim, SIM_OFFSET_FOR_LEADER_EPOCH, 1, cases[i / 2].fault);
        if (cases[i / 2].moves_again) w->sim->hook = move_once_more;
        bool truncated = i % 2;
        sim_truncate(&w->log[0], truncated ? 70 : 100);
        sim_move_leader(&w->log[0], 2);
        fill_all(w, 6);
        if (cases[i / 2].host) MUST(w, world_next(w, 3000) == KW_AGAIN);
        w->sim->brokers[2].advertised = NULL;
        MUST(w, world_read(w, 60000) == (truncated ? KW_ERR_DATA_LOSS : KW_AGAIN));
        MUST(w, kw_reader_position(w->reader, "t", 0) == (truncated ? 100 : 160));
        if (truncated) MUST_SAY(w, "truncated to offset 70");
        world_free(w);
    }
}

Test(known_faults, f27_a_leader_is_followed_with_a_new_epoch_the_same_or_none) {
    world *w = world_new(1, 3, 1);
    world_start(w, "");
    read_one_more(w, 0);
    sim_move_leader(&w->log[0], 2);
    read_one_more(w, 0);
    w->log[0].leader = 3;
    read_one_more(w, 0);
    w->log[0].leader = 1;
    w->log[0].epoch = -1;
    read_one_more(w, 0);
    MUST(w, world_elapsed(w) < 2000);
    world_free(w);
}

Test(known_faults, f27_an_older_epoch_is_ignored_unless_it_persists) {
    world *w = world_new(1, 2, 1);
    sim_move_leader(&w->log[0], 2);
    world_start(w,
                "kafka.topic.metadata.propagation.max.ms=0"); /* Or the reader would wait, and ask again. */
    read_one_more(w, 0);
    sim_inject(w->sim, SIM_METADATA, 1, (sim_fault){.stale = true});
    MUST(w, world_metadata(w) == KW_OK);
    read_one_more(w, 0);
    MUST(w, w->sim->apis[SIM_FETCH].count == 2);

    w->log[0].leader = 1;
    w->log[0].epoch = 0;
    read_one_more(w, 0);
    MUST(w, w->sim->apis[SIM_METADATA].count == 1 + 5);
    world_free(w);
}

static void lose_broker_1(world *w) {
    w->sim->brokers[1] = (sim_broker){.unlisted = true, .dial = SIM_REFUSE};
    sim_reset(w->sim, 1);
    sim_move_leader(&w->log[0], 2);
}

Test(known_faults, f28_a_coordinator_that_is_gone_for_good_is_found_anew) {
    world *w = world_new(1, 2, 1);
    world_start(w, "");
    for (int64_t offset = 1; offset <= 2; offset++) {
        kw_lookup *lookup;
        MUST(w,
             kw_lookup_commit(w->client, "g", &(kw_offset_query){"t", 0, offset}, 1, &lookup, NULL) == KW_OK);
        MUST(w, kw_lookup_wait(lookup, 5000, &w->err) == KW_OK);
        MUST(w, sim_committed_offset(w->sim, "g", "t", 0)->offset == offset);
        kw_lookup_free(lookup);
        lose_broker_1(w);
        w->sim->group_coordinator.broker = 2;
    }
    world_free(w);
}

Test(known_faults, f28_the_seeds_serve_when_every_known_broker_is_gone_and_are_left_again) {
    for (int allowed = 0; allowed < 2; allowed++) {
        world *w = world_new(1, 3, 1);
        w->sim->brokers[2].unlisted = w->sim->brokers[3].unlisted = true;
        world_set(w, "kafka.bootstrap.servers=b1-b3 kafka.metadata.recovery.strategy=none");
        world_start(w, allowed ? "kafka.metadata.recovery.strategy=rebootstrap" : "");
        world_seek(w, 0, KW_LATEST, KW_LATEST);
        MUST(w, world_read(w, KW_FOREVER) == KW_END && world_metadata(w) == KW_OK);

        lose_broker_1(w);
        w->sim->brokers[2].unlisted = false;
        MUST(w, world_metadata(w) == (allowed ? KW_OK : KW_ERR_TIMEOUT));
        if (allowed) {
            read_one_more(w, 0);
            world_seek(w, 0, KW_LATEST, KW_LATEST);
            MUST(w, world_read(w, KW_FOREVER) == KW_END && world_metadata(w) == KW_OK);
            MUST(w, sim_connection_count(w->sim, 3) == 0);
        }
        world_free(w);
    }
}

#define STRANGE_TAGS "\2\143\3abc\220\116\1x" /* Tag 99 of three bytes, and tag 10000 of one. */
#define ZERO "\0\0\0\0"

Test(known_faults, f29_unknown_tags_at_every_depth_are_skipped) {
    static const char metadata[] = "\0\0\0\1" STRANGE_TAGS ZERO                        /* Id; throttle. */
                                   "\2\0\0\0\1\3b1\0\0\43\204\0" STRANGE_TAGS          /* Broker 1. */
                                   "\0\0\0\0\1\2\0\0\2t\0"                             /* Topic "t". */
                                   "\2\0\0" ZERO "\0\0\0\1" ZERO "\1\1\1" STRANGE_TAGS /* Its partition. */
                                       ZERO STRANGE_TAGS ZERO STRANGE_TAGS;
    static const char before[] = "\0\0\0\1" STRANGE_TAGS ZERO "\0\0" ZERO "\2\2t" /* Topic "t". */
                                 "\2" ZERO "\0\0" ZERO ZERO ZERO ZERO ZERO ZERO   /* Its partition. */
                                 "\2" ZERO ZERO ZERO ZERO STRANGE_TAGS "\377\377\377\377"; /* An abort. */
    static const char after[] = STRANGE_TAGS STRANGE_TAGS STRANGE_TAGS;
    world *w = world_new(1, 1, 1);
    w->value_size = 8;
    world_fill(w, 0, 1, 2, KW_CODEC_NONE);
    kw_buffer raw[2] = {kw_buffer_make(NULL, SIZE_MAX), kw_buffer_make(NULL, SIZE_MAX)};
    for (int i = 0; i < 2; i++) kw_buffer_append(&raw[i], ZERO, 4);
    kw_buffer_append(&raw[0], metadata, sizeof metadata - 1);
    kw_buffer_append(&raw[1], before, sizeof before - 1);
    kw_buffer_append(&raw[1], &(uint8_t){(uint8_t)(w->log[0].log.size + 1)}, 1);
    kw_buffer_append(&raw[1], w->log[0].log.data, w->log[0].log.size);
    kw_buffer_append(&raw[1], after, sizeof after - 1);
    for (int i = 0; i < 2; i++) {
        kw_store_be32(raw[i].data, (uint32_t)raw[i].size - 4);
        sim_inject(w->sim, i ? SIM_FETCH : SIM_METADATA, 1, (sim_fault){.raw = kw_buffer_bytes(&raw[i])});
    }
    w->sim->apis[SIM_METADATA].max_version = 9;
    world_start(w, COMMITTED);
    expect_offsets(w, 0, "0 1");
    MUST(w, w->sim->apis[SIM_METADATA].count == 1 && w->sim->apis[SIM_FETCH].count == 1);
    for (int i = 0; i < 2; i++) kw_buffer_deinit(&raw[i]);
    world_free(w);
}

static void ring(kw_timer *timer) { timer->fire = NULL; }

/* On the real clock, where the next millisecond is always less than one away. */
Test(known_faults, f30_a_timer_due_within_a_millisecond_takes_one_wait) {
    kw_loop loop;
    cr_assert_eq(kw_loop_init(&loop, kw_system_default(), NULL), KW_OK);
    for (int i = 0; i < 20; i++) {
        kw_timer timer = {.fire = ring};
        kw_timer_set(&loop, &timer, kw_loop_refresh(&loop) + 1);
        cr_assert_eq(kw_loop_turn(&loop, KW_NEVER, NULL), KW_OK);
        cr_assert(!timer.fire, "woke early, in round %d", i);
    }
    kw_loop_deinit(&loop);
}
