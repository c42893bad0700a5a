/* What the doctor asks of brokers that it has reached. Each question is chosen to change nothing. */
#include "proto/errors.h"
#include "proto/fetch.h"
#include "proto/init_producer_id.h"
#include "proto/offset_fetch.h"
#include "src/client/denial.h"
#include "src/connector/doctor.h"

#define NO_BROKER "no broker can be used"

/* Sends `request`, and words the error code that `take` puts in its `int`, unless that is 0. */
static kw_status try_access(kw_probe *p, const kw_api *api, int16_t cap, void *request,
                            kw_probe_take_fn *take, kw_access access, kw_error *err) {
    int code = KW_E_UNKNOWN_SERVER_ERROR;
    kw_status status = kw_probe_ask(p, api, cap, request, take, &code, err);
    if (status != KW_OK || code == 0) return status;
    status = kw_broker_error_set(err, code, "%s", api->name);
    kw_denial_explain(&p->connection, access, err);
    return status;
}

/* Reading */

static void take_fetch(void *code, void *response, int16_t version) {
    (void)version;
    const kw_fetch_response *body = response;
    int found = body->error_code;
    if (!found && body->topic_count && body->topics->partition_count)
        found = body->topics->partitions->error_code;
    *(int *)code = found == KW_E_OFFSET_OUT_OF_RANGE ? 0 : found;
}

static kw_probe *find_leader(const kw_doctor *d, const kw_topic_info *topic, int32_t *partition) {
    for (size_t i = 0; i < topic->partition_count; i++) {
        *partition = topic->partitions[i]->partition;
        for (size_t b = 0; b < d->broker_count; b++)
            if (d->brokers[b].node->id == topic->partitions[i]->leader && kw_probe_healthy(&d->brokers[b]))
                return &d->brokers[b];
    }
    return NULL;
}

/* A broker checks the ACL before the offset, so a fetch past any log's end tests it and moves no record. */
static void check_read(kw_doctor *d, const kw_topic_info *topic) {
    kw_fetch_request_partition partition = {.current_leader_epoch = -1,
                                            .fetch_offset = INT64_MAX,
                                            .last_fetched_epoch = -1,
                                            .log_start_offset = -1,
                                            .partition_max_bytes = 1};
    kw_probe *leader = find_leader(d, topic, &partition.partition);
    if (!leader) {
        kw_doctor_say(d, "read", topic->name, KW_VERDICT_NOT_RUN, "none of its leaders can be used");
        return;
    }
    kw_fetch_request_topic wanted = {
        .topic = kw_bytes_of(topic->name), .partitions = &partition, .partition_count = 1};
    kw_fetch_request request = {.replica_id = -1,
                                .replica_epoch = -1,
                                .max_bytes = 1,
                                .session_epoch = -1,
                                .topics = &wanted,
                                .topic_count = 1,
                                .rack_id = kw_bytes_of("")};
    kw_error error;
    if (try_access(leader, &kw_fetch_api, KW_FETCH_TOPIC_ID_VERSION - 1, &request, take_fetch,
                   (kw_access){.operation = "Read", .topic = topic->name}, &error) == KW_OK) {
        kw_doctor_say(d, "read", topic->name, KW_VERDICT_OK, "Read is allowed");
    } else {
        kw_doctor_blame(d, "read", topic->name, KW_VERDICT_FAILED, &error);
    }
}

/* Topics */

static kw_verdict judge_topic(const kw_doctor *d, const kw_topic_info *topic, kw_error *text) {
    size_t count = topic->partition_count, leaderless = 0, behind = 0;
    for (size_t i = 0; i < count; i++) {
        leaderless += topic->partitions[i]->leader < 0;
        behind += topic->partitions[i]->in_sync_count < topic->partitions[i]->replica_count;
    }
    if (leaderless) {
        kw_error_format(
            text, KW_ERR_UNREACHABLE,
            "topic %s has no leader for %zu of its %zu partitions; start the brokers that hold them",
            topic->name, leaderless, count);
        return KW_VERDICT_FAILED;
    }
    kw_verdict verdict = behind ? KW_VERDICT_WARNING : KW_VERDICT_OK;
    kw_error_format(text, KW_OK, "%zu partition%s with a leader", count, count == 1 ? "" : "s, each");
    if (behind) kw_error_append(text, "; %zu under-replicated, so a broker is down or behind", behind);
    const kw_positions *listed = &d->subscription->listed;
    for (size_t i = 0; i < listed->count; i++) {
        const kw_position *item = &listed->items[i];
        if (item->partition < (int64_t)count || strcmp(item->topic, topic->name) != 0) continue;
        kw_error_append(text, "; assign names partition %" PRId32 ", which it lacks", item->partition);
        return KW_VERDICT_WARNING;
    }
    return verdict;
}

static void check_topic(kw_doctor *d, const kw_topic_info *topic) {
    kw_error text;
    kw_verdict verdict = judge_topic(d, topic, &text);
    kw_doctor_blame(d, "topic", topic->name, verdict, &text);
    check_read(d, topic);
}

static void check_named(kw_doctor *d, const kw_probe *p, const kw_cluster_info *cluster, const char *name,
                        int code) {
    for (size_t i = 0; i < cluster->topic_count; i++) {
        if (strcmp(cluster->topics[i]->name, name) != 0) continue;
        check_topic(d, cluster->topics[i]);
        return;
    }
    kw_error error;
    if (code == KW_E_UNKNOWN_TOPIC_OR_PARTITION) {
        kw_error_format(&error, KW_ERR_NO_TOPIC, "topic %s does not exist; check its name, or create it",
                        name);
        error.broker_code = code;
    } else {
        (void)kw_broker_error_set(&error, code ? code : KW_E_LEADER_NOT_AVAILABLE, "topic %s", name);
    }
    kw_denial_explain(&p->connection,
                      (kw_access){.operation = "Describe", .topic = name, .from_metadata = true}, &error);
    kw_doctor_blame(d, "topic", name, KW_VERDICT_FAILED, &error);
    kw_doctor_say(d, "read", name, KW_VERDICT_NOT_RUN, "topic failed");
}

static kw_status check_matching(kw_doctor *d, const kw_cluster_info *cluster, const char *pattern,
                                kw_error *err) {
    size_t matches = 0;
    for (size_t i = 0; i < cluster->topic_count; i++) {
        const kw_topic_info *topic = cluster->topics[i];
        bool match = false;
        kw_status status =
            topic->internal ? KW_OK : kw_pattern_search(d->subscription->pattern, topic->name, &match, err);
        if (status != KW_OK) return status;
        if (match) check_topic(d, topic);
        matches += match;
    }
    if (matches == 0) kw_doctor_say(d, "topic", pattern, KW_VERDICT_WARNING, "it " KW_NO_MATCH_ADVICE);
    return KW_OK;
}

static kw_status check_topics(kw_doctor *d, kw_probe *p, const char *given, kw_error *err) {
    const kw_subscription *wanted = d->subscription;
    size_t count = wanted->topic_count;
    kw_metadata_request request = {.all_topics = wanted->pattern != NULL, .topic_count = count};
    request.topics = kw_arena_alloc(&d->arena, count, sizeof *request.topics);
    int *codes = kw_arena_alloc(&d->arena, count, sizeof *codes);
    if (!request.topics || !codes) return kw_error_nomem(err, "a Metadata request");
    for (size_t i = 0; i < count; i++) request.topics[i].name = kw_bytes_of(wanted->topics[i]);

    const kw_cluster_info *cluster;
    kw_status status = kw_doctor_survey(d, p, &request, codes, &cluster, err);
    if (status != KW_OK) return status;
    for (size_t i = 0; i < count; i++) check_named(d, p, cluster, wanted->topics[i], codes[i]);
    return wanted->pattern ? check_matching(d, cluster, given, err) : KW_OK;
}

static void check_subscription(kw_doctor *d) {
    kw_probe *p = kw_doctor_any_probe(d);
    const char *given = d->subscription ? kw_config_text(d->client->config, d->subscription->option) : "";
    kw_error error;
    if (!d->subscription || !p) {
        kw_doctor_say(d, "topic", given, KW_VERDICT_NOT_RUN, "%s",
                      d->subscription ? NO_BROKER : "none of subscribe, subscribePattern and assign is set");
    } else if (check_topics(d, p, given, &error) != KW_OK) {
        kw_doctor_blame(d, "topic", given, KW_VERDICT_FAILED, &error);
    }
}

/* The group */

static void take_group(void *code, void *response, int16_t version) {
    (void)version;
    const kw_offset_fetch_response *body = response;
    if (body->group_count != 1) return;
    int found = body->groups->error_code;
    *(int *)code = found == KW_E_GROUP_ID_NOT_FOUND || kw_broker_error_retriable(found) ? 0 : found;
}

/*
 * Any broker checks the ACL before it says that it is not the coordinator. Looking for that one could create
 * the cluster's offsets topic.
 */
static void check_group(kw_doctor *d) {
    const char *group = kw_config_text(d->client->config, KW_OPT_GROUP_ID);
    kw_probe *p = kw_doctor_any_probe(d);
    kw_offset_fetch_request_group wanted = {.group_id = kw_bytes_of(group), .member_epoch = -1};
    kw_offset_fetch_request request = {.groups = &wanted, .group_count = 1};
    kw_error error;
    if (!group || !p) {
        kw_doctor_say(d, "group", group ? group : "", KW_VERDICT_NOT_RUN, "%s",
                      group ? NO_BROKER : "kafka.group.id is not set");
    } else if (try_access(p, &kw_offset_fetch_api, INT16_MAX, &request, take_group,
                          (kw_access){.operation = "Describe", .group = group}, &error) == KW_OK) {
        kw_doctor_say(d, "group", group, KW_VERDICT_OK,
                      "Describe is allowed; commitOffsets also needs Read, which only a commit can test");
    } else {
        kw_doctor_blame(d, "group", group, KW_VERDICT_FAILED, &error);
    }
}

/* The producer id */

/* A broker that is still fetching its first block of ids says so only after it has checked the ACL. */
static void take_id(void *code, void *response, int16_t version) {
    (void)version;
    int found = ((const kw_init_producer_id_response *)response)->error_code;
    *(int *)code = found == KW_E_COORDINATOR_LOAD_IN_PROGRESS ? 0 : found;
}

static void check_idempotence(kw_doctor *d) {
    kw_probe *p = kw_doctor_any_probe(d);
    kw_init_producer_id_request request = {
        .transaction_timeout_ms = INT32_MAX, .producer_id = -1, .producer_epoch = -1};
    kw_error error;
    if (!p) {
        kw_doctor_say(d, "idempotence", "", KW_VERDICT_NOT_RUN, NO_BROKER);
    } else if (try_access(p, &kw_init_producer_id_api, INT16_MAX, &request, take_id,
                          (kw_access){.operation = "Write"}, &error) == KW_OK) {
        kw_doctor_say(d, "idempotence", "", KW_VERDICT_OK, "a producer may have an id");
    } else {
        kw_error_append(&error, "; a reader needs no producer id");
        kw_doctor_blame(d, "idempotence", "", KW_VERDICT_WARNING, &error);
    }
}

void kw_doctor_check_access(kw_doctor *d) {
    check_subscription(d);
    check_group(d);
    check_idempotence(d);
}
