/* Logins on the simulated cluster, which aborts if a renewal breaks Kafka's rules or a password is freed
 * unwiped. */
#include "tests/sim/world.h"

#define PASSWORD "correct-horse-battery"
#define LOGIN "kafka.security.protocol=SASL_PLAINTEXT kafka.sasl.mechanism=PLAIN kafka.sasl.username=u "

static world *world_with_login(uint64_t seed, int64_t session_ms) {
    world *w = world_new(seed, 1, 1);
    sim_require_login(w->sim, PASSWORD, session_ms);
    world_start(w, LOGIN "kafka.sasl.password=" PASSWORD);
    return w;
}

static void write_and_read_for(world *w, int64_t ms) {
    world_seek(w, 0, KW_EARLIEST, KW_NO_END);
    for (int64_t until = world_elapsed(w) + ms; world_elapsed(w) < until;) {
        MUST(w, world_send(w, 0, 1 + sim_random(w->sim, 20), KW_FOREVER) == KW_OK);
        MUST(w, world_read(w, (int)sim_random(w->sim, 30)) == KW_AGAIN);
    }
    MUST(w, world_flush(w) == KW_OK && world_read(w, 3000) == KW_AGAIN);
    MUST(w, w->partitions[0].next_read == w->partitions[0].sent);
    world_audit(w);
}

Test(renewal, sessions_of_any_length_are_renewed_in_place) {
    static const int64_t lifetimes[] = {0, 600, 3000, 20000, INT64_MAX};
    for (uint64_t seed = 0; seed < 2 * KW_COUNT_OF(lifetimes); seed++) {
        int64_t lifetime = lifetimes[seed / 2];
        world *w = world_with_login(seed, lifetime);
        w->sim->short_io = seed % 2;
        w->sim->latency_ms = 8;
        write_and_read_for(w, 30000);
        MUST(w, w->sim->login.expired == 0 && world_stats(w).batches_retried == 0);
        unsigned logins = w->sim->apis[SIM_SASL_AUTHENTICATE].count, dials = w->sim->brokers[1].dials;
        MUST(w, dials <= 4 && (lifetime == 0 || lifetime == INT64_MAX ? logins == dials : logins > dials));
        world_free(w);
    }
}

Test(renewal, a_session_that_ended_while_the_caller_was_away_is_renewed) {
    world *w = world_with_login(1, 3000);
    write_and_read_for(w, 100);
    MUST(w, world_metadata(w) == KW_OK && world_metadata(w) == KW_OK);
    unsigned dials = w->sim->brokers[1].dials;
    sim_sleep(w->sim, 20000);
    MUST(w, world_send(w, 0, 1, 0) == KW_OK && world_flush(w) == KW_OK && world_metadata(w) == KW_OK);
    MUST(w, w->sim->login.expired == 0 && w->sim->brokers[1].dials == dials);
    world_free(w);
}

Test(renewal, a_refused_renewal_is_tried_on_a_new_connection) {
    world *w = world_with_login(1, 3000);
    MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_OK && world_flush(w) == KW_OK);
    sim_sleep(w->sim, 2900);
    sim_inject(w->sim, SIM_SASL_AUTHENTICATE, 1, (sim_fault){.error = KW_E_SASL_AUTHENTICATION_FAILED});
    MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_OK && world_flush(w) == KW_OK);
    MUST(w, w->sim->apis[SIM_SASL_AUTHENTICATE].faulty == 0);

    sim_sleep(w->sim, 2900);
    w->sim->login.password = "changed";
    MUST(w, world_send(w, 0, 1, KW_FOREVER) == KW_OK && world_flush(w) == KW_ERR_AUTH);
    world_free(w);
}

Test(renewal, a_wrong_password_is_sent_once) {
    world *w = world_new(1, 2, 1);
    sim_require_login(w->sim, PASSWORD, 0);
    world_start(w, LOGIN "kafka.sasl.password=wrong kafka.bootstrap.servers=b1,b2");
    MUST(w, world_metadata(w) == KW_ERR_AUTH && world_elapsed(w) < 50);
    world_run(w, 10000);
    MUST(w, world_metadata(w) == KW_ERR_AUTH && w->sim->apis[SIM_SASL_AUTHENTICATE].count == 1);
    MUST_SAY(w, "either the user \"u\" or the password is wrong");
    world_free(w);
}

Test(renewal, a_hang_up_during_a_login_is_retried) {
    world *w = world_with_login(1, 0);
    sim_inject(w->sim, SIM_SASL_AUTHENTICATE, 2, (sim_fault){.ending = SIM_HANG_UP});
    MUST(w, world_metadata(w) == KW_OK && w->sim->apis[SIM_SASL_AUTHENTICATE].count == 3);
    world_free(w);
}

Test(renewal, a_missing_login_is_told_from_a_passing_hang_up) {
    world *w = world_new(1, 1, 1);
    sim_require_login(w->sim, PASSWORD, 0);
    world_start(w, "");
    MUST(w, world_metadata(w) == KW_ERR_AUTH);
    MUST_SAY(w, "requires a SASL login by PLAIN; set kafka.security.protocol to SASL_PLAINTEXT");
    world_free(w);

    w = world_new(1, 1, 1);
    sim_require_login(w->sim, NULL, 0);
    sim_inject(w->sim, SIM_SASL_HANDSHAKE, 9, (sim_fault){.error = KW_E_ILLEGAL_SASL_STATE});
    sim_inject(w->sim, SIM_METADATA, 1, (sim_fault){.ending = SIM_HANG_UP});
    world_start(w, "");
    MUST(w, world_metadata(w) == KW_OK && w->sim->apis[SIM_SASL_HANDSHAKE].count == 1);
    world_free(w);
}
