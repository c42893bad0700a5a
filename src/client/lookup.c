#include "base/alloc.h"
#include "base/sorted.h"
#include "src/client/offsets.h"
#include "src/client/snapshot.h"

struct kw_lookup {
    kw_service service;
    kw_status status; /* KW_AGAIN while it runs. */
    kw_error failure;
    kw_time deadline; /* On the client's clock. */

    kw_offsets *offsets; /* For offsets; the rest is for metadata. */

    bool wants_all;
    kw_topic **topics; /* By name. */
    size_t topic_count;
    uint64_t first_round; /* Replies to earlier requests are not fresh enough. */
    bool heard;           /* One that is has come. */
    kw_arena arena;
    const kw_cluster_info *cluster;
};

static kw_lookup *lookup_of(kw_service *service) { return KW_CONTAINER_OF(service, kw_lookup, service); }

static void finish(kw_lookup *lookup, kw_status status) {
    lookup->status = status;
    if (lookup->wants_all) lookup->service.client->refresher.want_all--;
    kw_service_stop(&lookup->service);
}

static void fail(kw_service *service, const kw_error *error) {
    kw_lookup *lookup = lookup_of(service);
    finish(lookup, kw_error_copy(&lookup->failure, error));
}

static kw_time check_deadline(kw_lookup *lookup, const char *subject) {
    kw_client *client = lookup->service.client;
    if (kw_client_clock(client) < lookup->deadline) return kw_client_due_for(client, lookup->deadline);
    kw_error_format(&lookup->failure, KW_ERR_TIMEOUT, "no %s from the cluster in %" PRId64 " ms (%s)",
                    subject, kw_net_option(&client->net, KW_OPT_API_TIMEOUT_MS),
                    kw_option_name(KW_OPT_API_TIMEOUT_MS));
    kw_health_explain(client, &lookup->failure);
    finish(lookup, KW_ERR_TIMEOUT);
    return KW_NEVER;
}

static kw_status lookup_new(kw_client *client, const kw_service_methods *methods, kw_lookup **out,
                            kw_error *err) {
    kw_status status = kw_client_check_idle(client, err);
    if (status != KW_OK) return status;
    kw_lookup *lookup = kw_calloc(client->net.allocator, 1, sizeof *lookup);
    if (!lookup) return kw_error_nomem(err, "a lookup");
    kw_service_start(&lookup->service, client, methods);
    lookup->status = KW_AGAIN;
    lookup->deadline = kw_client_clock(client) + kw_net_option(&client->net, KW_OPT_API_TIMEOUT_MS);
    lookup->arena = kw_arena_make(client->net.allocator, client->net.budget.limit);
    *out = lookup;
    return KW_OK;
}

static kw_status keep_if_ok(kw_status status, kw_lookup **lookup) {
    if (status == KW_OK) return KW_OK;
    kw_lookup_free(*lookup);
    *lookup = NULL;
    return status;
}

/* Offsets */

static kw_time advance_offsets(kw_service *service) {
    kw_lookup *lookup = lookup_of(service);
    kw_time due = kw_offsets_advance(lookup->offsets);
    if (lookup->offsets->failure.status != KW_OK) {
        fail(service, &lookup->offsets->failure);
    } else if (lookup->offsets->unanswered == 0) {
        finish(lookup, KW_OK);
    } else {
        kw_time deadline_due = check_deadline(lookup, "offsets");
        return KW_MIN(due, deadline_due);
    }
    return KW_NEVER;
}

kw_status kw_lookup_offsets(kw_client *client, const kw_offset_query *queries, size_t count, kw_lookup **out,
                            kw_error *err) {
    static const kw_service_methods methods = {.advance = advance_offsets, .fail = fail};
    *out = NULL;
    kw_status status = lookup_new(client, &methods, out, err);
    if (status == KW_OK) status = kw_offsets_new(client, queries, count, &(*out)->offsets, err);
    return keep_if_ok(status, out);
}

/* Metadata */

/* A listing that leaves out a topic which was just there may come from a broker that lags. */
static bool reply_suffices(const kw_lookup *lookup) {
    const kw_client *client = lookup->service.client;
    for (size_t i = 0; i < lookup->topic_count; i++)
        if (!lookup->topics[i]->asked || lookup->topics[i]->error) return false;
    for (size_t i = 0; lookup->wants_all && i < client->topology.topic_count; i++) {
        const kw_topic *topic = client->topology.topics[i];
        if (topic->users && topic->partition_count && topic->error &&
            !kw_topic_gone(&client->topology, topic))
            return false;
    }
    return !lookup->wants_all || client->refresher.lists_all;
}

static void on_metadata(kw_service *service, const kw_metadata_response *reply) {
    kw_lookup *lookup = lookup_of(service);
    lookup->heard = service->client->refresher.round >= lookup->first_round;
    if (!lookup->heard || !reply_suffices(lookup)) return;
    lookup->cluster = kw_snapshot(&lookup->arena, reply, lookup->topics, lookup->topic_count);
    if (lookup->cluster) {
        finish(lookup, KW_OK);
    } else if (lookup->arena.status == KW_ERR_NOMEM) {
        finish(lookup, kw_error_nomem(&lookup->failure, "metadata"));
    } else {
        finish(lookup, kw_error_set(&lookup->failure, KW_ERR_TOO_LARGE,
                                    "the cluster's metadata does not fit memoryLimit; raise it"));
    }
}

static kw_time advance_metadata(kw_service *service) {
    kw_lookup *lookup = lookup_of(service);
    kw_client *client = service->client;
    for (size_t i = 0; i < lookup->topic_count; i++) {
        kw_status status = kw_topic_check(client, lookup->topics[i], -1, &lookup->failure);
        if (status >= 0 || !lookup->heard) continue;
        finish(lookup, status);
        return KW_NEVER;
    }
    kw_metadata_suspect(client);
    return check_deadline(lookup, "metadata");
}

static int order_topics(const void *a, const void *b) {
    return strcmp((*(kw_topic *const *)a)->name, (*(kw_topic *const *)b)->name);
}

static kw_status use_topics(kw_lookup *lookup, const char *const *names, size_t count, kw_error *err) {
    kw_client *client = lookup->service.client;
    lookup->topics = kw_calloc(client->net.allocator, count, sizeof *lookup->topics);
    if (!lookup->topics) return kw_error_nomem(err, "a lookup");
    for (size_t i = 0; i < count; i++, lookup->topic_count++) {
        kw_status status =
            kw_topology_use(&client->topology, names[i], client->net.loop.now, &lookup->topics[i], err);
        if (status != KW_OK) return status;
    }
    kw_sort(lookup->topics, count, sizeof *lookup->topics, order_topics);
    return KW_OK;
}

kw_status kw_lookup_metadata(kw_client *client, const char *const *topics, size_t count, kw_lookup **out,
                             kw_error *err) {
    static const kw_service_methods methods = {
        .advance = advance_metadata, .fail = fail, .metadata = on_metadata};
    *out = NULL;
    kw_status status = lookup_new(client, &methods, out, err);
    if (status != KW_OK) return status;
    (*out)->first_round = client->refresher.round + 1;
    (*out)->wants_all = !topics;
    client->refresher.want_all += !topics;
    kw_metadata_want(client);
    return topics ? keep_if_ok(use_topics(*out, topics, count, err), out) : KW_OK;
}

/* Both */

kw_status kw_lookup_wait(kw_lookup *lookup, int timeout_ms, kw_error *err) {
    kw_wait wait = {.timeout_ms = timeout_ms};
    while (lookup->status == KW_AGAIN) {
        kw_status status = kw_client_await(lookup->service.client, &wait, err);
        if (status != KW_OK) return status;
    }
    return lookup->status == KW_OK ? KW_OK : kw_error_copy(err, &lookup->failure);
}

const kw_cluster_info *kw_lookup_cluster(const kw_lookup *lookup) { return lookup->cluster; }

const kw_offset_info *kw_lookup_offset(const kw_lookup *lookup, size_t index) {
    bool answered = lookup->status == KW_OK && lookup->offsets && index < lookup->offsets->count;
    return answered ? &lookup->offsets->questions[index].answer : NULL;
}

void kw_lookup_free(kw_lookup *lookup) {
    if (!lookup) return;
    const kw_allocator *allocator = lookup->service.client->net.allocator;
    if (lookup->status == KW_AGAIN) finish(lookup, KW_INTERRUPTED);
    for (size_t i = 0; i < lookup->topic_count; i++) kw_topic_release(lookup->topics[i]);
    kw_offsets_free(lookup->offsets);
    kw_arena_deinit(&lookup->arena);
    kw_free(allocator, lookup->topics);
    kw_free(allocator, lookup);
}
