/* What brokers that are not Apache Kafka have been seen to do. */
#include "proto/api_versions.h"
#include "tests/unit/client/reading.h"

#define BYTES(literal) \
    { (const uint8_t *)(literal), sizeof(literal) - 1 }

static void write_and_read(world *w) {
    MUST(w, world_send(w, 0, 10, KW_FOREVER) == KW_OK && world_flush(w) == KW_OK);
    read_one_more(w, 0);
}

static void reset_on_new_greetings(sim *s, const sim_request *request, sim_fault *fault) {
    (void)s;
    if (request->api == SIM_API_VERSIONS && request->version > 3) fault->ending = SIM_RESET;
}

Test(quirks, the_greeting_is_never_newer_than_event_hubs_and_warpstream_take) {
    world *w = world_new(1, 1, 1);
    w->sim->apis[SIM_API_VERSIONS].max_version = 5;
    w->sim->hook = reset_on_new_greetings;
    world_start(w, "");
    write_and_read(w);
    MUST(w, world_stats(w).connections == w->sim->brokers[1].dials);
    world_free(w);
}

Test(quirks, a_refused_greeting_may_have_bytes_left_over) {
    world *w = world_new(1, 1, 1);
    sim_inject(w->sim, SIM_API_VERSIONS, 1,
               (sim_fault){.raw = BYTES("\0\0\0\16\0\0\0\0\0\43\0\0\0\0\0\0\0\0")});
    world_start(w, "");
    MUST(w, world_metadata(w) == KW_OK && w->sim->brokers[1].dials == 1);
    world_free(w);
}

Test(quirks, an_api_key_may_be_of_any_size) {
    world *w = world_new(1, 1, 1);
    kw_api_versions_response_key keys[] = {{INT16_MAX, 0, 0}, {-1, 0, 0}, {SIM_METADATA, 0, 9}};
    kw_api_versions_response body = {.api_keys = keys, .api_key_count = KW_COUNT_OF(keys)};
    kw_buffer raw = kw_buffer_make(NULL, SIZE_MAX);
    MUST(w, kw_response_encode(&kw_api_versions_api, 3, 0, &body, &raw, NULL) == KW_OK);
    sim_inject(w->sim, SIM_API_VERSIONS, 1, (sim_fault){.raw = kw_buffer_bytes(&raw)});
    world_start(w, "");
    MUST(w, world_metadata(w) == KW_OK && w->sim->apis[SIM_METADATA].version == 9);
    kw_buffer_deinit(&raw);
    world_free(w);
}

Test(quirks, there_may_be_no_topic_ids_and_no_epochs_and_any_broker_may_lead) {
    world *w = world_new(1, 3, 1);
    w->sim->apis[SIM_METADATA].max_version = 9;
    w->log[0].epoch = -1;
    world_start(w, "");
    write_and_read(w);
    for (w->log[0].leader = 3; w->log[0].leader > 0; w->log[0].leader--) read_one_more(w, 0);
    MUST(w, w->sim->apis[SIM_OFFSET_FOR_LEADER_EPOCH].count == 0 && w->warnings == 0);
    world_free(w);
}

/* Sends `answer`, whose correlation id is that of a first login, as the end of every login. */
static void log_in_to(kw_bytes answer) {
    world *w = world_new(1, 1, 1);
    sim_require_login(w->sim, "open-sesame", 0);
    w->sim->apis[SIM_SASL_AUTHENTICATE].max_version = 0;
    sim_inject(w->sim, SIM_SASL_AUTHENTICATE, 1000, (sim_fault){.raw = answer});
    world_start(w, "kafka.security.protocol=SASL_PLAINTEXT kafka.sasl.mechanism=PLAIN kafka.sasl.username=u "
                   "kafka.sasl.password=open-sesame");
    write_and_read(w);
    MUST(w, world_stats(w).connections == w->sim->brokers[1].dials);
    world_free(w);
}

Test(quirks, bytes_that_cannot_be_null_may_be) {
    log_in_to((kw_bytes)BYTES("\0\0\0\14\0\0\0\2\0\0\xff\xff\xff\xff\xff\xff"));
}

Test(quirks, a_plain_login_may_end_with_bytes) {
    log_in_to((kw_bytes)BYTES("\0\0\0\16\0\0\0\2\0\0\xff\xff\0\0\0\2ok"));
}

Test(quirks, a_write_without_acks_may_be_answered) {
    world *w = world_new(1, 1, 1);
    sim_inject(w->sim, SIM_PRODUCE, 1000, (sim_fault){.raw = BYTES("\0\0\0\13\0\0\0\1\0\1\0\0\0\0\0")});
    world_start(w, "kafka.acks=0");
    for (int i = 0; i < 3; i++) {
        MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_OK && world_flush(w) == KW_OK);
        world_run(w, 100);
    }
    MUST(w, w->log[0].end == 3 && w->sim->brokers[1].dials == 2);
    world_free(w);
}

Test(quirks, an_idle_connection_is_closed_before_event_hubs_drops_it) {
    world *w = world_new(1, 1, 1);
    world_start(w, "");
    write_and_read(w);
    world_run(w, 239000);
    MUST(w, sim_connection_count(w->sim, 1) == 0);
    world_free(w);
}

Test(quirks, throttling_may_show_only_as_empty_fetches) {
    world *w = world_new(1, 1, 1);
    sim_inject(w->sim, SIM_FETCH, 20, (sim_fault){.throttle_ms = -1});
    world_start(w, "");
    read_one_more(w, 0);
    MUST(w, world_elapsed(w) >= 200 && world_elapsed(w) < 300 && w->sim->apis[SIM_METADATA].count == 1);
    world_free(w);
}

Test(quirks, an_aborted_list_under_read_uncommitted_hides_nothing) {
    world *w = world_new(1, 1, 1);
    w->sim->fetch.as_redpanda = true;
    sim_append_transactional(&w->log[0], 7, &(kw_message){.value = BYTES("\0\0\0\0\0\0\0\0")}, 1,
                             KW_CODEC_NONE);
    sim_append_marker(&w->log[0], (sim_identity){7, 0}, false);
    world_start(w, "kafka.isolation.level=read_uncommitted");
    world_seek(w, 0, 0, 2);
    MUST(w, world_read(w, KW_FOREVER) == KW_END && world_stats(w).records_read == 1);
    world_free(w);
}
