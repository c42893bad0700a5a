#include "tests/sim/world.h"

#define BYTES(literal) \
    { (const uint8_t *)(literal), sizeof(literal) - 1 }

static void write_then_read(world *w) {
    MUST(w, world_send(w, 0, 10, KW_FOREVER) == KW_OK && world_flush(w) == KW_OK);
    world_seek(w, 0, KW_EARLIEST, KW_LATEST);
    MUST(w, world_read(w, KW_FOREVER) == KW_END && w->partitions[0].next_read == 10);
}

Test(connection, each_api_goes_at_the_highest_shared_version) {
    static const sim_api apis[] = {SIM_PRODUCE,  SIM_FETCH,        SIM_LIST_OFFSETS,
                                   SIM_METADATA, SIM_API_VERSIONS, SIM_INIT_PRODUCER_ID};
    static const struct {
        const char *name;
        int16_t offered[6], used[6];
    } cases[] = {
        {"the oldest", {3, 4, 2, 4, 0, 0}, {3, 4, 2, 4, 0, 0}},
        {"Kafka 2.1", {7, 10, 4, 7, 2, 1}, {7, 10, 4, 7, 2, 1}},
        {"Kafka 3.9", {11, 17, 9, 12, 4, 5}, {11, 16, 9, 12, 3, 5}},
        {"the future", {99, 99, 99, 99, 99, 99}, {13, 16, 10, 13, 3, 5}},
        {"no topic ids", {13, 16, 10, 9, 3, 5}, {12, 12, 10, 9, 3, 5}},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        world *w = world_new(i, 1, 1);
        for (size_t a = 0; a < KW_COUNT_OF(apis); a++)
            w->sim->apis[apis[a]].max_version = cases[i].offered[a];
        world_start(w, "");
        write_then_read(w);
        for (size_t a = 0; a < KW_COUNT_OF(apis); a++)
            cr_expect_eq(w->sim->apis[apis[a]].version, cases[i].used[a], "%s: API %d", cases[i].name,
                         apis[a]);
        world_free(w);
    }
}

Test(connection, a_refusal_that_names_no_range_falls_back_to_v0) {
    world *w = world_new(1, 1, 1);
    sim_inject(w->sim, SIM_API_VERSIONS, 1, (sim_fault){.error = KW_E_UNSUPPORTED_VERSION});
    world_start(w, "");
    MUST(w, world_metadata(w) == KW_OK);
    MUST(w, w->sim->apis[SIM_API_VERSIONS].version == 0 && w->sim->brokers[1].dials == 1);
    world_free(w);
}

Test(connection, two_hang_ups_lead_to_v0_which_is_not_remembered) {
    world *w = world_new(1, 1, 1);
    sim_inject(w->sim, SIM_API_VERSIONS, 2, (sim_fault){.ending = SIM_HANG_UP});
    world_start(w, "");
    MUST(w, world_metadata(w) == KW_OK && w->sim->apis[SIM_API_VERSIONS].version == 0);
    sim_reset(w->sim, 1);
    MUST(w, world_metadata(w) == KW_OK && w->sim->apis[SIM_API_VERSIONS].version == 3);
    world_free(w);
}

Test(connection, an_api_with_no_shared_version_is_named) {
    world *w = world_new(1, 1, 1);
    w->sim->apis[SIM_METADATA].max_version = 3;
    world_start(w, "");
    MUST(w, world_metadata(w) == KW_ERR_UNSUPPORTED);
    MUST_SAY(w, "Metadata versions 0 to 3");
    world_free(w);
}

Test(connection, a_peer_that_is_not_kafka_is_recognised) {
    static const struct {
        sim_fault fault;
        const char *says;
    } cases[] = {
        {{.raw = BYTES("HTTP/1.1 400 Bad Request\r\n\r\n")}, "is HTTP"},
        {{.raw = BYTES("\x15\x03\x03\x00\x02\x02\x50")}, "expects TLS"},
        {{.raw = BYTES("SSH-2.0-OpenSSH\r\n")}, "is not Kafka's"},
        {{.raw = BYTES("\0\0\0\0")}, "is not Kafka's"},
        {{.ending = SIM_HANG_UP}, "hung up before answering ApiVersions"},
        {{.ending = SIM_SILENCE}, "no answer to ApiVersions"},
        {{.error = KW_E_UNSUPPORTED_VERSION}, "UNSUPPORTED_VERSION"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        world *w = world_new(i, 1, 1);
        sim_inject(w->sim, SIM_API_VERSIONS, 1000, cases[i].fault);
        world_start(w, "");
        MUST(w, world_metadata(w) == KW_ERR_UNREACHABLE && world_elapsed(w) <= 8001);
        MUST_SAY(w, "b1:9092");
        MUST_SAY(w, cases[i].says);
        world_free(w);
    }
}

Test(connection, a_reply_larger_than_the_budget_is_refused_before_it_is_read) {
    world *w = world_new(1, 1, 1);
    sim_inject(w->sim, SIM_METADATA, 1, (sim_fault){.raw = BYTES("\x7f\xff\xff\xff")});
    world_start(w, "");
    MUST(w, world_metadata(w) == KW_ERR_TOO_LARGE && world_stats(w).memory_peak < 4096);
    MUST_SAY(w, "memoryLimit");
    MUST(w, world_metadata(w) == KW_OK);
    world_free(w);
}

Test(connection, a_broken_reply_ends_the_connection_and_the_work_goes_on) {
    static const sim_fault faults[] = {
        {.raw = BYTES("\xff\xff\xff\xff")},
        {.raw = BYTES("\0\0\0\3abc")},
        {.raw = BYTES("\0\0\0\5\0\0\0\1\0")},
        {.id_skew = 1},
        {.id_skew = -1},
        {.ending = SIM_RESET},
    };
    for (size_t i = 0; i < KW_COUNT_OF(faults); i++) {
        world *w = world_new(i, 1, 1);
        sim_inject(w->sim, SIM_METADATA, 1, faults[i]);
        world_start(w, "");
        MUST(w, world_metadata(w) == KW_OK && w->sim->brokers[1].dials == 2 && world_elapsed(w) < 500);
        world_free(w);
    }
}

Test(connection, frames_survive_being_cut_anywhere) {
    for (uint64_t seed = 0; seed < 50; seed++) {
        world *w = world_new(seed, 1, 1);
        w->sim->short_io = true;
        world_start(w, "");
        write_then_read(w);
        MUST(w, world_stats(w).connections == w->sim->brokers[1].dials && world_elapsed(w) < 100);
        world_free(w);
    }
}

Test(connection, a_silent_broker_is_left_after_the_request_timeout) {
    world *w = world_new(1, 1, 1);
    sim_inject(w->sim, SIM_METADATA, 1, (sim_fault){.ending = SIM_SILENCE});
    world_start(w, "kafka.request.timeout.ms=2000");
    MUST(w, world_metadata(w) == KW_OK && world_elapsed(w) >= 2000 && world_elapsed(w) < 2200);
    world_free(w);
}

Test(connection, a_long_poll_does_not_count_against_the_request_timeout) {
    world *w = world_new(1, 1, 1);
    world_start(w, "kafka.request.timeout.ms=100 kafka.fetch.max.wait.ms=5000");
    world_seek(w, 0, 0, KW_NO_END);
    MUST(w, world_next(w, 19000) == KW_AGAIN);
    MUST(w, w->sim->apis[SIM_FETCH].count == 4 && w->sim->brokers[1].dials == 2);
    world_free(w);
}

Test(connection, throttling_holds_sends_and_is_no_timeout) {
    world *w = world_new(1, 1, 1);
    sim_inject(w->sim, SIM_PRODUCE, 1, (sim_fault){.throttle_ms = 5000});
    world_start(w, "kafka.request.timeout.ms=1000");
    MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_OK && world_flush(w) == KW_OK);
    MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_OK);
    MUST(w, kw_producer_flush(w->producer, 4900, NULL) == KW_AGAIN && w->sim->apis[SIM_PRODUCE].count == 1);
    MUST(w, world_flush(w) == KW_OK && world_elapsed(w) < 5100);
    MUST(w, world_stats(w).throttled_ms == 5000 && world_stats(w).batches_retried == 0);
    world_free(w);
}

Test(connection, redials_back_off_up_to_a_ceiling) {
    world *w = world_new(1, 1, 1);
    w->sim->brokers[1].dial = SIM_REFUSE;
    world_start(w, "startupTimeout=30s");
    MUST(w, world_metadata(w) == KW_ERR_UNREACHABLE);
    /* Five pauses take 1.5 s, and the rest about a second each. */
    MUST(w, w->sim->brokers[1].dials >= 29 && w->sim->brokers[1].dials <= 41 && w->sim->waits < 300);
    world_free(w);
}

Test(connection, an_idle_one_is_closed_and_dialled_again_when_needed) {
    world *w = world_new(1, 1, 1);
    world_start(w, "kafka.connections.max.idle.ms=5000");
    MUST(w, world_metadata(w) == KW_OK);
    world_run(w, 4900);
    MUST(w, sim_connection_count(w->sim, 1) == 1);
    world_run(w, 200);
    MUST(w, sim_connection_count(w->sim, 1) == 0 && world_metadata(w) == KW_OK);
    world_free(w);
}

Test(connection, the_addresses_of_a_name_are_tried_in_turn) {
    world *w = world_new(1, 1, 1);
    w->sim->brokers[3].dial = SIM_BLACK_HOLE;
    world_start(w, "kafka.bootstrap.servers=b2-b3-b1");
    MUST(w, world_metadata(w) == KW_OK && world_elapsed(w) >= 3000 && world_elapsed(w) < 3100);
    MUST(w, w->sim->brokers[2].dials == 1 && w->sim->brokers[3].dials == 1);
    world_free(w);
}
