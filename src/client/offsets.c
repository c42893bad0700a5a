#include "src/client/offsets.h"

#include "base/alloc.h"
#include "base/sorted.h"
#include "proto/errors.h"
#include "proto/list_offsets.h"

typedef struct kw_offset_call {
    kw_offsets *offsets;
    kw_list link;
} kw_offset_call;

typedef struct {
    kw_bytes topic;
    int32_t partition;
} question_key;

static int order_key(const void *a, const void *b) {
    const question_key *key = a;
    const kw_offset_question *question = *(kw_offset_question *const *)b;
    int order = kw_bytes_order(key->topic, kw_bytes_of(question->topic->name));
    return order ? order : KW_ORDER(key->partition, question->partition);
}

static int order_questions(const void *a, const void *b) {
    const kw_offset_question *question = *(kw_offset_question *const *)a;
    return order_key(&(question_key){kw_bytes_of(question->topic->name), question->partition}, b);
}

static kw_status add_question(kw_offsets *o, kw_offset_query query, kw_error *err) {
    if (query.partition < 0 || query.at < KW_EARLIEST)
        return kw_error_set(err, KW_ERR_USAGE, "an offset lookup has a negative partition or time");
    kw_offset_question *question = &o->questions[o->count];
    *question = (kw_offset_question){.partition = query.partition, .at = query.at};
    kw_client *client = o->client;
    kw_status status =
        kw_topology_use(&client->topology, query.topic, client->net.loop.now, &question->topic, err);
    if (status == KW_OK) o->sorted[o->count++] = question;
    return status;
}

kw_status kw_offsets_new(kw_client *client, const kw_offset_query *queries, size_t count, kw_offsets **out,
                         kw_error *err) {
    const kw_allocator *allocator = client->net.allocator;
    kw_offsets *o = kw_alloc(allocator, sizeof *o);
    if (!o) return kw_error_nomem(err, "an offset lookup");
    *o = (kw_offsets){.client = client, .unanswered = count};
    kw_list_init(&o->calls);
    o->questions = kw_calloc(allocator, count, sizeof *o->questions);
    o->sorted = kw_calloc(allocator, count, sizeof *o->sorted);
    kw_status status = o->questions && o->sorted ? KW_OK : kw_error_nomem(err, "an offset lookup");
    for (size_t i = 0; status == KW_OK && i < count; i++) status = add_question(o, queries[i], err);
    if (status != KW_OK) {
        kw_offsets_free(o);
        return status;
    }
    kw_sort(o->sorted, count, sizeof *o->sorted, order_questions);
    *out = o;
    return KW_OK;
}

void kw_offsets_free(kw_offsets *o) {
    if (!o) return;
    const kw_allocator *allocator = o->client->net.allocator;
    KW_LIST_EACH (kw_offset_call, call, &o->calls, link) {
        kw_links_forget(&o->client->control, call);
        kw_free(allocator, call);
    }
    for (size_t i = 0; i < o->count; i++) kw_topic_release(o->questions[i].topic);
    kw_free(allocator, o->questions);
    kw_free(allocator, o->sorted);
    kw_free(allocator, o);
}

/* Replies */

static void take_answer(kw_offsets *o, kw_offset_question *q, const kw_list_offsets_response_partition *p) {
    int code = p->error_code;
    if (code == 0 && p->offset < (q->at < 0 ? 0 : -1)) code = KW_E_OFFSET_NOT_AVAILABLE;
    if (code == 0) {
        q->answer = (kw_offset_info){p->offset, p->timestamp, p->leader_epoch};
        q->answered = true;
        q->call = NULL;
        o->unanswered--;
        return;
    }
    kw_error error;
    (void)kw_broker_error_set(&error, code, "looking up an offset of %s-%" PRId32, q->topic->name,
                              q->partition);
    if (kw_broker_error_retriable(code) || code == KW_E_UNKNOWN_SERVER_ERROR) {
        kw_health_note(o->client, &error);
    } else {
        o->failure = error;
        o->blamed = q;
    }
}

static void take_answers(kw_offsets *o, const kw_offset_call *call,
                         const kw_list_offsets_response_topic *topic) {
    for (size_t i = 0; i < topic->partition_count; i++) {
        question_key key = {topic->name, topic->partitions[i].partition_index};
        size_t at;
        (void)kw_search(&key, o->sorted, o->count, sizeof *o->sorted, order_key, &at);
        for (; at < o->count && order_key(&key, &o->sorted[at]) == 0; at++)
            if (o->sorted[at]->call == call) take_answer(o, o->sorted[at], &topic->partitions[i]);
    }
}

static void end_call(kw_offset_call *call) {
    kw_offsets *o = call->offsets;
    bool left_over = false;
    for (size_t i = 0; i < o->count; i++) {
        if (o->questions[i].call != call) continue;
        o->questions[i].call = NULL;
        left_over = true;
    }
    if (left_over) {
        o->retry_at = kw_client_retry_at(o->client, ++o->failures);
        kw_metadata_suspect(o->client);
    }
    kw_list_remove(&call->link);
    kw_free(o->client->net.allocator, call);
}

static void on_reply(void *context, const kw_reply *reply) {
    kw_offset_call *call = context;
    const kw_list_offsets_response *body = reply->body;
    if (reply->error && !kw_client_can_retry(reply->error)) call->offsets->failure = *reply->error;
    for (size_t i = 0; body && i < body->topic_count; i++)
        take_answers(call->offsets, call, &body->topics[i]);
    end_call(call);
}

/* Requests */

static bool waits_for(const kw_offset_question *q, const kw_node *node) {
    return !q->answered && !q->call && q->topic->answered &&
           q->partition < (int64_t)q->topic->partition_count &&
           q->topic->partitions[q->partition].leader == node;
}

/* A request may name a partition only once, so a second question about it waits for the next. */
static void fill_request(kw_offset_call *call, size_t first, const kw_node *node,
                         kw_list_offsets_request *request, kw_list_offsets_request_partition *partitions) {
    const kw_offsets *o = call->offsets;
    const kw_offset_question *previous = NULL;
    for (size_t i = first; i < o->count; i++) {
        kw_offset_question *q = o->sorted[i];
        bool same_topic = previous && previous->topic == q->topic;
        if (!waits_for(q, node) || (same_topic && previous->partition == q->partition)) continue;
        if (!same_topic)
            request->topics[request->topic_count++] = (kw_list_offsets_request_topic){
                .name = kw_bytes_of(q->topic->name), .partitions = partitions};
        request->topics[request->topic_count - 1].partition_count++;
        *partitions++ = (kw_list_offsets_request_partition){q->partition,
                                                            q->topic->partitions[q->partition].epoch, q->at};
        q->call = call;
        previous = q;
    }
}

static kw_status ask(kw_offsets *o, size_t first, kw_link *link, kw_error *err) {
    kw_net *net = &o->client->net;
    kw_call sent = {.api = &kw_list_offsets_api, .done = on_reply};
    kw_status status = kw_connection_version(&link->connection, sent.api, INT16_MAX, &sent.version, err);
    if (status != KW_OK) return status;

    kw_list_offsets_request request = {
        .replica_id = -1,
        .isolation_level = (int8_t)kw_net_option(net, KW_OPT_ISOLATION_LEVEL),
        .topics = kw_arena_alloc(&net->scratch, o->client->topology.topic_count, sizeof *request.topics),
        .timeout_ms = (int32_t)kw_net_option(net, KW_OPT_REQUEST_TIMEOUT_MS),
    };
    kw_list_offsets_request_partition *partitions =
        kw_arena_alloc(&net->scratch, o->count - first, sizeof *partitions);
    kw_offset_call *call = request.topics && partitions ? kw_calloc(net->allocator, 1, sizeof *call) : NULL;
    if (!call) return kw_error_nomem(err, "a ListOffsets request");
    call->offsets = o;
    kw_list_push(&o->calls, &call->link);
    fill_request(call, first, link->node, &request, partitions);
    sent.context = call;
    status = kw_connection_send(&link->connection, sent, &request, err);
    kw_arena_reset(&net->scratch);
    return status;
}

kw_time kw_offsets_advance(kw_offsets *o) {
    kw_client *client = o->client;
    if (client->net.loop.now < o->retry_at) return o->retry_at;
    for (size_t i = 0; i < o->count && o->failure.status == KW_OK; i++) {
        kw_offset_question *q = o->sorted[i];
        if (q->answered || q->call) continue;
        kw_node *leader;
        kw_error error;
        kw_status status = kw_topic_leader(client, q->topic, q->partition, &leader, &error);
        if (status < 0) o->blamed = q;
        kw_link *link = status == KW_OK ? kw_links_get(&client->control, leader) : NULL;
        if (link && kw_link_ready(link)) status = ask(o, i, link, &error);
        if (status < 0) o->failure = error;
    }
    return KW_NEVER;
}
