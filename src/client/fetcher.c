#include "src/client/fetcher.h"

#include "base/alloc.h"
#include "proto/errors.h"
#include "src/client/denial.h"
#include "src/client/fetch_session.h"
#include "src/client/follower.h"

#define UNREAD_REPLIES_MAX 2
#define FRUITLESS_PAUSE_MS 10

typedef struct {
    kw_link link;
    kw_fetcher *fetcher;
    bool waiting;        /* For a reply. */
    kw_cursor **entries; /* What the Fetch asks for. One is cleared if its answer is no longer wanted. */
    size_t entry_count, entry_capacity;
    kw_fetch_session session;
    kw_time sent_at, resume_at;
    unsigned unread; /* Replies with data since the drain numbered `drain`. */
    uint64_t drain;
} source;

static source *source_at(const kw_fetcher *f, size_t index) { return (source *)f->sources.items[index]; }

void kw_fetcher_init(kw_fetcher *f, kw_client *client) {
    *f = (kw_fetcher){.client = client, .sources = kw_links_make(client, KW_FOR_RECORDS, sizeof(source))};
    kw_list_init(&f->rotation);
    kw_list_init(&f->ready);
}

/* A broker would see the request only after the Fetch that it holds, so a control link serves if need be. */
static void end_session(source *s) {
    const kw_links *control = &s->link.client->control;
    size_t index = s->link.node->index;
    kw_link *link = !s->waiting ? &s->link : index < control->count ? control->items[index] : NULL;
    if (!s->session.id || !link || !kw_link_open(link)) return;
    kw_fetch_request request = kw_fetch_session_farewell(&s->session);
    if (kw_link_send(link, (kw_call){.api = &kw_fetch_api}, INT16_MAX, &request, NULL) == KW_OK)
        s->session.id = 0;
}

void kw_fetcher_deinit(kw_fetcher *f) {
    kw_truncation_end(f);
    for (size_t i = 0; i < f->sources.count; i++) {
        source *s = source_at(f, i);
        if (!s) continue;
        end_session(s);
        kw_fetch_session_deinit(&s->session, f->client->net.allocator);
        kw_free(f->client->net.allocator, s->entries);
    }
    kw_links_deinit(&f->sources);
}

static void look_again(kw_fetcher *f) {
    f->due = 0;
    kw_client_wake_at(f->client, 0);
}

void kw_fetcher_review(kw_fetcher *f, kw_cursor *c) {
    if (c->paused || kw_cursor_finished(c) ||
        (!c->failure && (!kw_cursor_resolved(c) || kw_list_empty(&c->slices)))) {
        kw_list_remove(&c->turn);
    } else if (!kw_list_linked(&c->turn)) {
        kw_list_push(&f->ready, &c->turn);
    }
    look_again(f);
}

void kw_fetcher_fail(kw_fetcher *f, kw_cursor *c, const kw_error *error) {
    kw_cursor_unask(c);
    if (!c->failure) c->failure = kw_alloc(f->client->net.allocator, sizeof *c->failure);
    if (c->failure) {
        *c->failure = *error;
    } else {
        kw_client_fail_nomem(f->client, "an error message");
    }
    kw_fetcher_review(f, c);
}

void kw_fetcher_drained(kw_fetcher *f) {
    f->drains++;
    if (f->gated) look_again(f);
    f->gated = f->yielded = false;
}

/* Replies */

static void retry_later(kw_fetcher *f, kw_cursor *c) {
    c->retry_at = kw_client_retry_at(f->client, ++c->failures);
}

static bool is_follower(const source *s, const kw_cursor *c) { return s->link.node == c->follower.node; }

static void take_error(source *s, kw_cursor *c, int code) {
    kw_fetcher *f = s->fetcher;
    kw_error error;
    if (is_follower(s, c)) {
        kw_follower_shun(f->client, c, "has answered with an error");
        retry_later(f, c);
        return;
    }
    if (code == KW_E_OFFSET_OUT_OF_RANGE) {
        kw_error_format(&error, KW_ERR_DATA_LOSS,
                        "offset %" PRId64 " of %s-%" PRId32
                        " is outside the log: it was deleted, or never written",
                        c->fetch_offset, c->topic->name, c->partition);
        error.broker_code = KW_OUT_OF_RANGE;
        kw_fetcher_fail(f, c, &error);
        return;
    }
    (void)kw_broker_error_set(&error, code, "fetching %s-%" PRId32 " at offset %" PRId64, c->topic->name,
                              c->partition, c->fetch_offset);
    kw_denial_explain(&s->link.connection, (kw_access){.operation = "Read", .topic = c->topic->name}, &error);
    if (code == KW_E_CORRUPT_MESSAGE) error.status = KW_ERR_CORRUPT;
    if (code == KW_E_CORRUPT_MESSAGE ||
        (!kw_broker_error_retriable(code) && code != KW_E_UNKNOWN_SERVER_ERROR)) {
        kw_fetcher_fail(f, c, &error);
        return;
    }
    kw_health_note(f->client, &error);
    kw_metadata_suspect(f->client);
    retry_later(f, c);
}

static void take_hint(kw_fetcher *f, kw_cursor *c, const kw_fetch_response *body, kw_leader_hint hint) {
    if (!kw_topology_take_hint(&f->client->topology, c->topic, c->partition, hint, body->node_endpoints,
                               body->node_endpoint_count))
        return;
    kw_metadata_suspect(f->client);
    if (c->failures <= KW_PROMPT_RETRIES_MAX) c->retry_at = 0;
}

static void take_referral(source *s, kw_cursor *c, int32_t id) {
    kw_fetcher *f = s->fetcher;
    if (is_follower(s, c)) {
        kw_follower_shun(f->client, c, "has named another");
    } else if (kw_follower_adopt(f->client, c, id)) {
        return;
    }
    kw_metadata_suspect(f->client);
    retry_later(f, c);
}

/* Returns whether the answer brought anything: records or an error. */
static bool take_partition(source *s, kw_cursor *c, const kw_fetch_response *body, kw_frame *frame,
                           const kw_fetch_response_partition *p) {
    kw_fetcher *f = s->fetcher;
    kw_cursor_unask(c);
    c->alone = false;
    if (p->error_code) {
        take_error(s, c, p->error_code);
        take_hint(f, c, body, p->current_leader);
        return true;
    }
    if (is_follower(s, c)) {
        bool committed = kw_net_option(&f->client->net, KW_OPT_ISOLATION_LEVEL);
        c->follower.end = committed ? p->last_stable_offset : p->high_watermark;
        kw_follower_answered(c);
    }
    if (p->preferred_read_replica >= 0 && p->preferred_read_replica != s->link.node->id) {
        take_referral(s, c, p->preferred_read_replica);
    } else {
        c->failures = 0;
    }
    kw_status status = kw_cursor_add_slice(&f->client->net, c, frame, p);
    if (status == KW_ERR_NOMEM) kw_client_fail_nomem(f->client, "fetched records");
    if (status == KW_OK) kw_list_push(&f->rotation, &c->rotation);
    kw_fetcher_review(f, c);
    return status == KW_OK;
}

/* A reply keeps to the request's order, or a session to our rotation, so the search starts at the last match.
 */
static kw_cursor *find_asked(const source *s, size_t *from, const kw_fetch_response_topic *topic,
                             int32_t partition, bool by_id) {
    for (size_t i = 0; i < s->entry_count; i++) {
        size_t at = (*from + i) % s->entry_count;
        kw_cursor *c = s->entries[at];
        if (!c || c->partition != partition || c->incarnation != c->topic->incarnation) continue;
        if (by_id ? !kw_uuid_equal(topic->topic_id, c->topic->id)
                  : !kw_bytes_equal(topic->topic, kw_bytes_of(c->topic->name)))
            continue;
        *from = at + 1;
        return c;
    }
    return NULL;
}

static bool take_partitions(source *s, const kw_reply *reply, kw_frame *frame) {
    const kw_fetch_response *body = reply->body;
    bool fruitful = false;
    size_t from = 0, seen = 0;
    for (size_t t = 0; t < body->topic_count; t++) {
        const kw_fetch_response_topic *topic = &body->topics[t];
        for (size_t i = 0; i < topic->partition_count && seen++ < 2 * s->entry_count; i++) {
            const kw_fetch_response_partition *p = &topic->partitions[i];
            kw_cursor *c =
                find_asked(s, &from, topic, p->partition_index, reply->version >= KW_FETCH_TOPIC_ID_VERSION);
            if (c) fruitful |= take_partition(s, c, body, frame, p);
        }
    }
    return fruitful;
}

static void take_reply(source *s, const kw_reply *reply) {
    kw_fetcher *f = s->fetcher;
    kw_net *net = &f->client->net;
    kw_frame *frame = kw_alloc(net->allocator, sizeof *frame);
    if (!frame) {
        kw_client_fail_nomem(f->client, "fetched records");
        return;
    }
    *frame = (kw_frame){.block = *reply->frame, .users = 1};
    *reply->frame = (kw_block){0};
    /* A broker that answers at once with nothing must not make us spin. */
    if (!take_partitions(s, reply, frame)) s->resume_at = s->sent_at + FRUITLESS_PAUSE_MS;
    if (frame->users > 1) {
        s->unread = s->drain == f->drains ? s->unread + 1 : 1;
        s->drain = f->drains;
    }
    kw_frame_release(net, frame);
}

static void take_failure(source *s, kw_cursor *c, const kw_error *error) {
    if (kw_client_can_retry(error)) {
        /* A connection that we closed ourselves has no failures. */
        if (is_follower(s, c) && s->link.connection.failures)
            kw_follower_shun(s->fetcher->client, c, "cannot be reached");
        return;
    }
    if (error->status == KW_ERR_TOO_LARGE && s->entry_count > 1) {
        c->alone = true;
        return;
    }
    if (is_follower(s, c)) {
        kw_follower_shun(s->fetcher->client, c, "cannot be used");
        return;
    }
    kw_error located = *error;
    kw_error_prefix(&located, "fetching %s-%" PRId32 " at offset %" PRId64 ": ", c->topic->name, c->partition,
                    c->fetch_offset);
    kw_fetcher_fail(s->fetcher, c, &located);
}

static bool settle_session(source *s, const kw_fetch_response *body) {
    bool lost = kw_fetch_session_settle(&s->session, body);
    if (lost || (s->session.opening && s->session.epoch))
        kw_log(s->fetcher->client->net.logger, KW_LOG_INFO, "broker %s: a fetch session %s",
               s->link.connection.name, lost ? "was lost" : "has begun");
    return lost;
}

static void on_reply(void *context, const kw_reply *reply) {
    source *s = context;
    const kw_fetch_response *body = reply->body;
    bool session_lost = settle_session(s, body);
    if (body && !body->error_code) take_reply(s, reply);
    for (size_t i = 0; i < s->entry_count; i++) {
        kw_cursor *c = s->entries[i];
        if (!c) continue;
        kw_cursor_unask(c);
        if (reply->error) take_failure(s, c, reply->error);
        if (!body || session_lost) continue;
        if (body->error_code) take_error(s, c, body->error_code);
        if (is_follower(s, c)) kw_follower_answered(c);
    }
    s->entry_count = 0;
    s->waiting = false;
    look_again(s->fetcher);
}

/* Requests */

static kw_status list_partitions(const source *s, int32_t max_bytes, kw_fetch_request *request,
                                 int16_t *cap) {
    kw_net *net = &s->fetcher->client->net;
    kw_arena *scratch = &net->scratch;
    kw_fetch_request_partition *partitions = kw_arena_alloc(scratch, s->entry_count, sizeof *partitions);
    request->topics = kw_arena_alloc(scratch, s->entry_count, sizeof *request->topics);
    if (!partitions || !request->topics) return KW_ERR_NOMEM;
    for (size_t i = 0; i < s->entry_count; i++) {
        const kw_cursor *c = s->entries[i];
        if (i == 0 || s->entries[i - 1]->topic != c->topic)
            request->topics[request->topic_count++] =
                (kw_fetch_request_topic){kw_bytes_of(c->topic->name), c->topic->id, &partitions[i], 0};
        request->topics[request->topic_count - 1].partition_count++;
        if (kw_uuid_is_zero(c->topic->id)) *cap = KW_FETCH_TOPIC_ID_VERSION - 1;
        if (kw_follower_shunned(c, net->loop.now)) request->rack_id = kw_bytes_of("");
        partitions[i] = (kw_fetch_request_partition){
            .partition = c->partition,
            .current_leader_epoch = c->topic->partitions[c->partition].epoch,
            .fetch_offset = c->fetch_offset,
            .last_fetched_epoch = -1,
            .log_start_offset = -1,
            .partition_max_bytes = max_bytes,
        };
    }
    return KW_OK;
}

static kw_status send_fetch(source *s, kw_error *err) {
    kw_net *net = &s->fetcher->client->net;
    kw_fetch_request request = {
        .replica_id = -1,
        .replica_epoch = -1,
        .max_wait_ms = s->entries[0]->alone ? 0 : (int32_t)kw_net_option(net, KW_OPT_FETCH_MAX_WAIT_MS),
        .min_bytes = (int32_t)kw_net_option(net, KW_OPT_FETCH_MIN_BYTES),
        .max_bytes =
            (int32_t)KW_MIN(kw_config_size(net->config, KW_OPT_FETCH_MAX_BYTES), net->budget.limit / 4),
        .isolation_level = (int8_t)kw_net_option(net, KW_OPT_ISOLATION_LEVEL),
        .rack_id = kw_bytes_of(kw_config_text(net->config, KW_OPT_CLIENT_RACK)),
    };
    int16_t cap = INT16_MAX;
    if (list_partitions(s, (int32_t)kw_net_option(net, KW_OPT_PARTITION_FETCH_BYTES), &request, &cap) !=
        KW_OK)
        return kw_error_nomem(err, "a Fetch request");
    kw_call call = {.api = &kw_fetch_api, .wait_ms = request.max_wait_ms, .done = on_reply, .context = s};
    kw_status status = kw_connection_version(&s->link.connection, call.api, cap, &call.version, err);
    if (status != KW_OK) return status;
    if (!kw_fetch_session_apply(&s->session, net->allocator, &net->scratch, call.version, &request))
        return kw_error_nomem(err, "a fetch session");
    return kw_connection_send(&s->link.connection, call, &request, err);
}

static void dispatch(source *s) {
    for (size_t i = 0; i < s->entry_count; i++) {
        s->entries[i]->asked = &s->entries[i];
        s->entries[i]->asked_of = s->link.node;
    }
    s->waiting = true;
    s->sent_at = s->fetcher->client->net.loop.now;
    kw_error error;
    if (send_fetch(s, &error) != KW_OK) on_reply(s, &(kw_reply){.error = &error});
}

static kw_status check_incarnation(kw_cursor *c, kw_error *err) {
    if (!c->bound) c->incarnation = c->topic->incarnation;
    c->bound = true;
    if (c->incarnation == c->topic->incarnation) return KW_OK;
    kw_error_format(err, KW_ERR_DATA_LOSS,
                    "topic %s was re-created, or the cluster replaced, while partition %" PRId32
                    " was at offset %" PRId64,
                    c->topic->name, c->partition, c->fetch_offset);
    err->broker_code = KW_TOPIC_RE_CREATED;
    return KW_ERR_DATA_LOSS;
}

/* The source to fetch a cursor from, or NULL. */
static source *find_source(kw_fetcher *f, kw_cursor *c) {
    kw_node *leader;
    kw_error error;
    kw_status status = kw_topic_leader(f->client, c->topic, c->partition, &leader, &error);
    if (status == KW_OK) status = check_incarnation(c, &error);
    if (status < 0) kw_fetcher_fail(f, c, &error);
    if (status != KW_OK || !kw_truncation_ruled_out(f, c)) return NULL;
    kw_node *node = kw_follower_or_leader(f->client, c, leader);
    if (c->follower.node) f->follower_due = KW_MIN(f->follower_due, kw_follower_await(f->client, c));
    if (c->asked && c->asked_of == node) return NULL;
    kw_cursor_unask(c); /* The old leader may be dead, and would take a timeout to say so. */
    source *s = (source *)kw_links_get(&f->sources, node);
    if (s) s->fetcher = f;
    if (!s) f->due = 0; /* No memory: try again at the next turn. */
    return s;
}

/* Adds a cursor to its source's next Fetch. If it cannot yet, returns when to try again. */
static kw_time enlist(kw_fetcher *f, kw_cursor *c) {
    kw_net *net = &f->client->net;
    if (c->paused || c->failure || !kw_cursor_resolved(c) || c->fetch_offset >= c->until) {
        c->follower.due = KW_NEVER;
        return KW_NEVER;
    }
    if (net->loop.now < c->retry_at) return c->retry_at;
    source *s = find_source(f, c);
    if (!s) return net->loop.now < c->retry_at ? c->retry_at : KW_NEVER;
    if (s->waiting) return KW_NEVER;
    if (f->yielded || (s->drain == f->drains && s->unread >= UNREAD_REPLIES_MAX)) {
        f->gated = true;
        c->follower.due = KW_NEVER;
        return KW_NEVER;
    }
    if (net->loop.now < s->resume_at) return s->resume_at;
    if (s->entry_count && s->entries[0]->alone) return KW_NEVER;
    if (c->alone) s->entry_count = 0; /* Idle cursors stay at the front, and would keep it out for ever. */
    /* A reply that waits for memory must not be overtaken for ever by smaller ones. */
    if (f->on_hold || !kw_list_empty(&net->starved) || !kw_link_ready(&s->link)) return 0;

    kw_cursor **entries =
        kw_grow(net->allocator, s->entries, &s->entry_capacity, s->entry_count + 1, sizeof *entries);
    if (!entries) {
        kw_client_fail_nomem(f->client, "a Fetch request");
        return 0;
    }
    s->entries = entries;
    entries[s->entry_count++] = c;
    return KW_NEVER;
}

static kw_time send_fetches(kw_fetcher *f) {
    kw_time now = f->client->net.loop.now;
    if (now < f->due && f->topology_version == f->client->topology.version) return f->due;
    f->topology_version = f->client->topology.version;

    kw_time wake = f->due = f->follower_due = KW_NEVER;
    KW_LIST_EACH (kw_cursor, c, &f->rotation, rotation) {
        kw_time due = enlist(f, c);
        f->due = KW_MIN(f->due, due);
        if (due > now) wake = KW_MIN(wake, due); /* 0 means at the next turn, which an event will bring. */
    }
    for (size_t i = 0; i < f->sources.count; i++) {
        source *s = source_at(f, i);
        if (s && !s->waiting && s->entry_count) dispatch(s);
    }
    f->due = KW_MIN(f->due, f->follower_due);
    return KW_MIN(wake, f->follower_due);
}

kw_time kw_fetcher_advance(kw_fetcher *f) {
    kw_client_wake_at(f->client, send_fetches(f));
    return kw_truncation_advance(f);
}
