#include "base/alloc.h"
#include "base/sorted.h"
#include "src/client/lookup.h"
#include "src/client/snapshot.h"

typedef struct {
    kw_lookup lookup;
    bool wants_all;
    kw_topic **topics; /* By name. */
    size_t topic_count;
    uint64_t first_round; /* Replies to earlier requests are not fresh enough. */
    bool heard;           /* One that is has come. */
} listing;

/* A listing that leaves out a topic which was just there may come from a broker that lags. */
static bool reply_suffices(const listing *l) {
    const kw_client *client = l->lookup.service.client;
    for (size_t i = 0; i < l->topic_count; i++)
        if (!l->topics[i]->asked || l->topics[i]->error) return false;
    for (size_t i = 0; l->wants_all && i < client->topology.topic_count; i++) {
        const kw_topic *topic = client->topology.topics[i];
        if (topic->users && topic->partition_count && topic->error &&
            !kw_topic_gone(&client->topology, topic))
            return false;
    }
    return !l->wants_all || client->refresher.lists_all;
}

static void on_metadata(kw_service *service, const kw_metadata_response *reply) {
    listing *l = (listing *)service;
    kw_lookup *lookup = &l->lookup;
    l->heard = service->client->refresher.round >= l->first_round;
    if (!l->heard || !reply_suffices(l)) return;
    lookup->cluster = kw_snapshot(&lookup->arena, reply, l->topics, l->topic_count);
    kw_lookup_finish(lookup, KW_OK);
}

static kw_time advance(kw_service *service) {
    listing *l = (listing *)service;
    kw_lookup *lookup = &l->lookup;
    kw_client *client = service->client;
    for (size_t i = 0; i < l->topic_count; i++) {
        kw_status status = kw_topic_check(client, l->topics[i], -1, &lookup->failure);
        if (status >= 0 || !l->heard) continue;
        kw_lookup_finish(lookup, status);
        return KW_NEVER;
    }
    kw_metadata_suspect(client);
    return kw_lookup_check_deadline(lookup, "metadata");
}

static int order_topics(const void *a, const void *b) {
    return strcmp((*(kw_topic *const *)a)->name, (*(kw_topic *const *)b)->name);
}

static kw_status use_topics(listing *l, const char *const *names, size_t count, kw_error *err) {
    kw_client *client = l->lookup.service.client;
    l->topics = kw_calloc(client->net.allocator, count, sizeof *l->topics);
    if (!l->topics) return kw_error_nomem(err, "a lookup");
    for (size_t i = 0; i < count; i++, l->topic_count++) {
        kw_status status =
            kw_topology_use(&client->topology, names[i], client->net.loop.now, &l->topics[i], err);
        if (status != KW_OK) return status;
    }
    kw_sort(l->topics, count, sizeof *l->topics, order_topics);
    return KW_OK;
}

static void end(kw_lookup *lookup) {
    listing *l = (listing *)lookup;
    kw_client *client = lookup->service.client;
    client->refresher.want_all -= l->wants_all;
    for (size_t i = 0; i < l->topic_count; i++) kw_topic_release(l->topics[i]);
    kw_free(client->net.allocator, l->topics);
}

kw_status kw_lookup_metadata(kw_client *client, const char *const *topics, size_t count, kw_lookup **out,
                             kw_error *err) {
    static const kw_service_methods methods = {
        .advance = advance, .fail = kw_lookup_fail, .metadata = on_metadata};
    kw_status status = kw_lookup_new(client, sizeof(listing), &methods, end, out, err);
    if (status != KW_OK) return status;
    listing *l = (listing *)*out;
    l->first_round = client->refresher.round + 1;
    l->wants_all = !topics;
    client->refresher.want_all += l->wants_all;
    kw_metadata_want(client);
    return topics ? kw_lookup_keep_if_ok(use_topics(l, topics, count, err), out) : KW_OK;
}
