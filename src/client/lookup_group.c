/* A consumer group's offsets, from outside the group: find its coordinator, then ask that one thing. */
#include "base/sorted.h"
#include "proto/errors.h"
#include "proto/offset_fetch.h"
#include "src/client/commit_list.h"
#include "src/client/coordinator.h"
#include "src/client/denial.h"
#include "src/client/lookup.h"

#define STABLE_VERSION 7 /* Of OffsetFetch (KIP-447). */

typedef struct errand {
    kw_lookup lookup;
    char *group;
    const kw_api *api;
    void *request;
    /* Keeps what the response says, and returns its first error code. */
    int (*take)(struct errand *errand, const kw_reply *reply);
    kw_commit_list commits;

    kw_coordinator coordinator;
    const kw_link *asked;     /* While the request is out. */
    const char *faulty_topic; /* That the error code is about, if any. */
} errand;

static void word_refusal(const errand *e, int code, kw_error *err) {
    (void)kw_broker_error_set(err, code, "group %s", e->group);
    const char *operation = e->api == &kw_offset_commit_api ? "Read" : "Describe";
    kw_access access = {.operation = operation, .topic = e->faulty_topic, .group = e->group};
    kw_denial_explain(&e->asked->connection, access, err);
    if (code == KW_E_UNKNOWN_MEMBER_ID)
        kw_error_append(err, "; the group has members, so choose a kafka.group.id that no consumer uses");
}

static void on_answer(void *context, const kw_reply *reply) {
    errand *e = context;
    int code = reply->error ? 0 : e->take(e, reply);
    kw_error error;
    if (reply->error) error = *reply->error;
    if (code) word_refusal(e, code, &error);
    e->asked = NULL;
    if (!reply->error && !code) {
        kw_lookup_finish(&e->lookup, KW_OK);
    } else if (code ? kw_broker_error_retriable(code) : kw_client_can_retry(&error)) {
        kw_coordinator_retry(&e->coordinator, &error);
    } else {
        kw_lookup_fail(&e->lookup.service, &error);
    }
}

static kw_status ask(errand *e, kw_error *err) {
    kw_link *link = NULL;
    kw_call call = {.api = e->api, .done = on_answer, .context = e};
    kw_status status = kw_coordinator_link(&e->coordinator, &link, err);
    if (status == KW_OK) status = kw_link_send(link, call, INT16_MAX, e->request, err);
    if (status == KW_OK) e->asked = link;
    return status;
}

static kw_time advance(kw_service *service) {
    errand *e = (errand *)service;
    kw_status status = e->asked ? KW_OK : ask(e, &e->lookup.failure);
    if (status >= 0) return kw_lookup_check_deadline(&e->lookup, "answer about the group");
    kw_lookup_finish(&e->lookup, status);
    return KW_NEVER;
}

static void end(kw_lookup *lookup) {
    kw_coordinator_deinit(&((errand *)lookup)->coordinator);
    kw_links_forget(&lookup->service.client->control, lookup);
}

static kw_status begin(kw_client *client, const char *group, const kw_api *api, kw_lookup **out,
                       kw_error *err) {
    static const kw_service_methods methods = {.advance = advance, .fail = kw_lookup_fail};
    *out = NULL;
    if (!group || !group[0]) return kw_error_set(err, KW_ERR_CONFIG, "a group's id cannot be empty");
    kw_status status = kw_lookup_new(client, sizeof(errand), &methods, end, out, err);
    if (status != KW_OK) return status;
    errand *e = (errand *)*out;
    e->api = api;
    e->group = kw_arena_text(&e->lookup.arena, kw_bytes_of(group));
    e->request = kw_arena_alloc(&e->lookup.arena, 1, api->request_size);
    kw_coordinator_init(&e->coordinator, client, KW_COORDINATOR_OF_GROUP, e->group);
    return kw_lookup_keep_if_ok(e->group && e->request ? KW_OK : kw_error_nomem(err, "a lookup"), out);
}

static kw_status check_arena(kw_lookup **lookup, kw_error *err) {
    return kw_lookup_keep_if_ok((*lookup)->arena.status == KW_OK ? KW_OK : kw_error_nomem(err, "a lookup"),
                                lookup);
}

static int blame_topic(errand *e, kw_bytes topic, int code) {
    if (code == KW_E_TOPIC_AUTHORIZATION_FAILED) e->faulty_topic = kw_arena_text(&e->lookup.arena, topic);
    return code;
}

/* Fetching */

static int take_committed(errand *e, const kw_reply *reply) {
    const kw_offset_fetch_response *body = reply->body;
    e->lookup.unsettled = reply->version < STABLE_VERSION;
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
            lookup->offsets[lookup->offset_count++] =
                (kw_offset_info){p->committed_offset, -1,   p->committed_leader_epoch,
                                 p->partition_index,  name, kw_arena_text(&lookup->arena, p->metadata)};
        }
    }
    kw_sort(lookup->offsets, lookup->offset_count, sizeof *lookup->offsets, kw_offset_info_order);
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

static int take_receipt(errand *e, const kw_reply *reply) {
    return kw_commit_list_verdict(&e->commits, reply->body, &e->faulty_topic);
}

kw_status kw_lookup_commit(kw_client *client, const char *group, const kw_offset_query *offsets, size_t count,
                           kw_lookup **out, kw_error *err) {
    kw_status status = begin(client, group, &kw_offset_commit_api, out, err);
    if (status != KW_OK) return status;
    errand *e = (errand *)*out;
    status = kw_commit_list_make(&e->lookup.arena, offsets, count, NULL, &e->commits, err);
    *(kw_offset_commit_request *)e->request = (kw_offset_commit_request){
        .group_id = kw_bytes_of(e->group),
        .generation_id_or_member_epoch = -1,
        .retention_time_ms = -1,
        .topics = e->commits.topics,
        .topic_count = e->commits.topic_count,
    };
    e->take = take_receipt;
    e->lookup.offsets = e->commits.offsets;
    e->lookup.offset_count = e->commits.count;
    return kw_lookup_keep_if_ok(status, out);
}
