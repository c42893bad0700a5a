/* A consumer group's offsets, from outside the group: find its coordinator, then ask that one thing. */
#include "base/sorted.h"
#include "proto/errors.h"
#include "proto/find_coordinator.h"
#include "proto/offset_commit.h"
#include "proto/offset_fetch.h"
#include "src/client/denial.h"
#include "src/client/lookup.h"
#include "src/client/nodes.h"

typedef struct errand {
    kw_lookup lookup;
    char *group;
    const kw_api *api;
    void *request;
    /* Keeps what the response says, and returns its first error code. */
    int (*take)(struct errand *errand, const void *response);

    int32_t coordinator;        /* Or -1. */
    const kw_connection *asked; /* Last. */
    const char *faulty_topic;   /* That the error code is about, if any. */
    bool asking;
    unsigned failures;
    kw_time retry_at;
} errand;

static void try_again(errand *e, const kw_error *error) {
    kw_client *client = e->lookup.service.client;
    kw_health_note(client, error);
    e->coordinator = -1;
    e->retry_at = kw_client_retry_at(client, ++e->failures);
}

/* Returns whether the call succeeded. Otherwise it has arranged a retry, or ended the lookup. */
static bool judge(errand *e, const kw_reply *reply, int code) {
    e->asking = false;
    if (!reply->error && code == 0) return true;
    kw_error error;
    if (reply->error) {
        error = *reply->error;
    } else {
        (void)kw_broker_error_set(&error, code, "group %s", e->group);
        const char *operation = e->api == &kw_offset_commit_api ? "Read" : "Describe";
        kw_denial_explain(e->asked,
                          (kw_access){.operation = operation, .topic = e->faulty_topic, .group = e->group},
                          &error);
    }
    if (code == KW_E_UNKNOWN_MEMBER_ID)
        kw_error_append(&error, "; the group has members, so choose a kafka.group.id that no consumer uses");
    if (reply->error ? kw_client_can_retry(&error) : kw_broker_error_retriable(code)) {
        try_again(e, &error);
    } else {
        kw_lookup_fail(&e->lookup.service, &error);
    }
    return false;
}

static void on_coordinator(void *context, const kw_reply *reply) {
    errand *e = context;
    const kw_find_coordinator_response *body = reply->body;
    const kw_find_coordinator_response_coordinator *found =
        body && body->coordinator_count ? body->coordinators : NULL;
    int code = found ? found->error_code : 0;
    if (body && code == 0 && (!found || found->node_id < 0)) code = KW_E_COORDINATOR_NOT_AVAILABLE;
    if (judge(e, reply, code) && found) e->coordinator = found->node_id;
}

static void on_answer(void *context, const kw_reply *reply) {
    errand *e = context;
    if (judge(e, reply, reply->body ? e->take(e, reply->body) : 0)) kw_lookup_finish(&e->lookup, KW_OK);
}

/* A coordinator that cannot be reached may have been replaced. */
static kw_link *coordinator_link(errand *e) {
    kw_client *client = e->lookup.service.client;
    kw_node *node = kw_nodes_find(&client->topology, e->coordinator);
    kw_link *link = node ? kw_links_get(&client->control, node) : NULL;
    if (link && kw_link_ready(link)) return link;
    if (!node) kw_metadata_suspect(client);
    if (node ? link && link->connection.state == KW_CLOSED : client->topology.version > 0) {
        e->coordinator = -1;
        e->retry_at = kw_client_retry_at(client, ++e->failures);
    }
    return NULL;
}

static kw_status ask(errand *e, kw_error *err) {
    bool found = e->coordinator >= 0;
    kw_link *link = found ? coordinator_link(e) : kw_metadata_any_link(e->lookup.service.client);
    if (!link) return KW_OK;
    kw_bytes key = kw_bytes_of(e->group);
    kw_find_coordinator_request search = {.coordinator_keys = &key, .coordinator_key_count = 1};
    kw_call call = {.api = found ? e->api : &kw_find_coordinator_api,
                    .done = found ? on_answer : on_coordinator,
                    .context = e};
    kw_status status = kw_link_send(link, call, INT16_MAX, found ? e->request : &search, err);
    e->asked = &link->connection;
    e->asking = status == KW_OK;
    return status;
}

static kw_time advance(kw_service *service) {
    errand *e = (errand *)service;
    kw_time now = service->client->net.loop.now;
    kw_status status = e->asking || now < e->retry_at ? KW_OK : ask(e, &e->lookup.failure);
    if (status != KW_OK) {
        kw_lookup_finish(&e->lookup, status);
        return KW_NEVER;
    }
    if (now <= e->retry_at && !e->asking) kw_client_wake_at(service->client, e->retry_at + 1);
    return kw_lookup_check_deadline(&e->lookup, "answer about the group");
}

static void end(kw_lookup *lookup) { kw_links_forget(&lookup->service.client->control, lookup); }

static kw_status begin(kw_client *client, const char *group, const kw_api *api, kw_lookup **out,
                       kw_error *err) {
    static const kw_service_methods methods = {.advance = advance, .fail = kw_lookup_fail};
    *out = NULL;
    if (!group || !group[0]) return kw_error_set(err, KW_ERR_CONFIG, "a group's id cannot be empty");
    kw_status status = kw_lookup_new(client, sizeof(errand), &methods, end, out, err);
    if (status != KW_OK) return status;
    errand *e = (errand *)*out;
    e->coordinator = -1;
    e->api = api;
    e->group = kw_arena_text(&e->lookup.arena, kw_bytes_of(group));
    e->request = kw_arena_alloc(&e->lookup.arena, 1, api->request_size);
    if (client->topology.version == 0) kw_metadata_want(client);
    return kw_lookup_keep_if_ok(e->group && e->request ? KW_OK : kw_error_nomem(err, "a lookup"), out);
}

static kw_status check_arena(kw_lookup **lookup, kw_error *err) {
    return kw_lookup_keep_if_ok((*lookup)->arena.status == KW_OK ? KW_OK : kw_error_nomem(err, "a lookup"),
                                lookup);
}

static int order_offsets(const void *a, const void *b) {
    const kw_offset_info *x = a, *y = b;
    int order = strcmp(x->topic, y->topic);
    return order ? order : KW_ORDER(x->partition, y->partition);
}

static int blame_topic(errand *e, kw_bytes topic, int code) {
    if (code == KW_E_TOPIC_AUTHORIZATION_FAILED) e->faulty_topic = kw_arena_text(&e->lookup.arena, topic);
    return code;
}

/* Fetching */

static int take_committed(errand *e, const void *response) {
    const kw_offset_fetch_response *body = response;
    if (body->group_count != 1) return KW_E_COORDINATOR_NOT_AVAILABLE;
    const kw_offset_fetch_response_group *group = body->groups;
    if (group->error_code) return group->error_code == KW_E_GROUP_ID_NOT_FOUND ? 0 : group->error_code;
    size_t count = 0;
    for (size_t t = 0; t < group->topic_count; t++)
        for (size_t i = 0; i < group->topics[t].partition_count; i++, count++)
            if (group->topics[t].partitions[i].error_code)
                return blame_topic(e, group->topics[t].name, group->topics[t].partitions[i].error_code);

    kw_lookup *lookup = &e->lookup;
    lookup->offsets = kw_arena_alloc(&lookup->arena, count, sizeof *lookup->offsets);
    if (!lookup->offsets) return 0; /* The arena's failure becomes the lookup's. */
    for (size_t t = 0; t < group->topic_count; t++) {
        const char *name = kw_arena_text(&lookup->arena, group->topics[t].name);
        for (size_t i = 0; name && i < group->topics[t].partition_count; i++) {
            const kw_offset_fetch_response_partition *p = &group->topics[t].partitions[i];
            if (p->committed_offset < 0 || p->partition_index < 0) continue;
            lookup->offsets[lookup->offset_count++] = (kw_offset_info){
                p->committed_offset, -1, p->committed_leader_epoch, p->partition_index, name};
        }
    }
    kw_sort(lookup->offsets, lookup->offset_count, sizeof *lookup->offsets, order_offsets);
    return 0;
}

kw_status kw_lookup_committed(kw_client *client, const char *group, kw_lookup **out, kw_error *err) {
    kw_status status = begin(client, group, &kw_offset_fetch_api, out, err);
    if (status != KW_OK) return status;
    errand *e = (errand *)*out;
    kw_offset_fetch_request_group *asked = kw_arena_alloc(&e->lookup.arena, 1, sizeof *asked);
    if (asked)
        *asked = (kw_offset_fetch_request_group){
            .group_id = kw_bytes_of(e->group), .member_epoch = -1, .all_topics = true};
    *(kw_offset_fetch_request *)e->request = (kw_offset_fetch_request){asked, 1, .require_stable = true};
    e->take = take_committed;
    return check_arena(out, err);
}

/* Committing */

static int take_receipt(errand *e, const void *response) {
    const kw_offset_commit_response *body = response;
    size_t count = 0;
    for (size_t t = 0; t < body->topic_count; t++)
        for (size_t i = 0; i < body->topics[t].partition_count; i++, count++)
            if (body->topics[t].partitions[i].error_code)
                return blame_topic(e, body->topics[t].name, body->topics[t].partitions[i].error_code);
    return count == e->lookup.offset_count ? 0 : KW_E_UNKNOWN_SERVER_ERROR;
}

static void fill_commit(errand *e, const kw_offset_query *offsets, size_t count) {
    kw_lookup *lookup = &e->lookup;
    kw_offset_info *sorted = lookup->offsets = kw_arena_alloc(&lookup->arena, count, sizeof *sorted);
    kw_offset_commit_request_topic *topics = kw_arena_alloc(&lookup->arena, count, sizeof *topics);
    kw_offset_commit_request_partition *partitions =
        kw_arena_alloc(&lookup->arena, count, sizeof *partitions);
    if (!sorted || !topics || !partitions) return;
    for (size_t i = 0; i < count; i++)
        sorted[i] = (kw_offset_info){offsets[i].at, -1, -1, offsets[i].partition, offsets[i].topic};
    kw_sort(sorted, count, sizeof *sorted, order_offsets);
    lookup->offset_count = count;

    kw_offset_commit_request *request = e->request;
    *request = (kw_offset_commit_request){.group_id = kw_bytes_of(e->group),
                                          .generation_id_or_member_epoch = -1,
                                          .retention_time_ms = -1,
                                          .topics = topics};
    const char *name = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!name || strcmp(name, sorted[i].topic) != 0) {
            name = kw_arena_text(&lookup->arena, kw_bytes_of(sorted[i].topic));
            topics[request->topic_count++] =
                (kw_offset_commit_request_topic){kw_bytes_of(name), &partitions[i], 0};
        }
        sorted[i].topic = name;
        topics[request->topic_count - 1].partition_count++;
        partitions[i] =
            (kw_offset_commit_request_partition){sorted[i].partition, sorted[i].offset, -1, kw_bytes_of("")};
    }
}

kw_status kw_lookup_commit(kw_client *client, const char *group, const kw_offset_query *offsets, size_t count,
                           kw_lookup **out, kw_error *err) {
    *out = NULL;
    for (size_t i = 0; i < count; i++)
        if (!offsets[i].topic || offsets[i].partition < 0 || offsets[i].at < 0)
            return kw_error_set(err, KW_ERR_USAGE,
                                "a commit has no topic, or a negative partition or offset");
    kw_status status = begin(client, group, &kw_offset_commit_api, out, err);
    if (status != KW_OK) return status;
    errand *e = (errand *)*out;
    e->take = take_receipt;
    fill_commit(e, offsets, count);
    return check_arena(out, err);
}
