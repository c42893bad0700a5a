#include "src/connector/mirror.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/error.h"
#include "src/client/lookup.h"

#define RETRY_MS 5000
#define REFRESH_MS 60000 /* A group without members forgets offsets after offsets.retention.minutes. */
#define LAST_WAIT_MS 5000
#define LAST_WAIT_STOPPED_MS 2000

kw_status kw_mirror_check_options(const kw_config *config, kw_error *err) {
    bool named = kw_config_given(config, KW_OPT_GROUP_ID);
    bool prefixed = kw_config_given(config, KW_OPT_GROUP_ID_PREFIX);
    if (!kw_config_number(config, KW_OPT_COMMIT_OFFSETS)) {
        if (named || prefixed)
            kw_log(&config->logger, KW_LOG_WARNING,
                   "%s no effect without commitOffsets: a stream joins no group, and resumes only from "
                   "checkpointLocation",
                   !prefixed ? "kafka.group.id has"
                   : named   ? "kafka.group.id and groupIdPrefix have"
                             : "groupIdPrefix has");
        return KW_OK;
    }
    if (named && !*kw_config_text(config, KW_OPT_GROUP_ID))
        return kw_error_set(err, KW_ERR_CONFIG, "kafka.group.id is empty; name a group, or leave it out");
    if (named && prefixed)
        kw_log(&config->logger, KW_LOG_WARNING, "groupIdPrefix has no effect, since kafka.group.id is set");
    return KW_OK;
}

kw_status kw_mirror_start(kw_mirror *mirror, kw_source *source, const char *query_id,
                          const kw_positions *position, kw_error *err) {
    const kw_config *config = source->config;
    if (!kw_config_number(config, KW_OPT_COMMIT_OFFSETS)) return KW_OK;
    const char *named = kw_config_text(config, KW_OPT_GROUP_ID);
    kw_buffer id = kw_buffer_make(config->allocator, SIZE_MAX);
    if (named) {
        kw_buffer_append_text(&id, named);
    } else {
        kw_buffer_printf(&id, "%s-%s", kw_config_text(config, KW_OPT_GROUP_ID_PREFIX), query_id);
    }
    char *group = id.status == KW_OK ? kw_text_copy(config->allocator, kw_buffer_bytes(&id)) : NULL;
    kw_buffer_deinit(&id);
    if (!group) return kw_error_nomem(err, "the group's id");

    *mirror = (kw_mirror){.source = source, .position = position, .group = group, .moved = true};
    kw_log(&config->logger, named ? KW_LOG_INFO : KW_LOG_NOTICE, "offsets are committed to the group %s",
           group);
    kw_mirror_tend(mirror);
    return KW_OK;
}

/* `outcome` has the status KW_OK for a success. Only a change is worth a line. */
static void settle(kw_mirror *mirror, const kw_error *outcome) {
    const kw_logger *logger = &mirror->source->config->logger;
    bool failed = outcome->status != KW_OK;
    bool news =
        outcome->status != mirror->failure.status || outcome->broker_code != mirror->failure.broker_code;
    if (news && failed)
        kw_log(logger, KW_LOG_WARNING,
               "commitOffsets: %s. Lag monitors are out of date; rows are not affected", outcome->message);
    if (news && !failed)
        kw_log(logger, KW_LOG_NOTICE, "commitOffsets: group %s is current again", mirror->group);
    mirror->failure = *outcome;
    mirror->due = kw_source_now(mirror->source) + (failed ? RETRY_MS : REFRESH_MS);
    kw_lookup_free(mirror->commit);
    mirror->commit = NULL;
}

static void begin_commit(kw_mirror *mirror) {
    const kw_positions *position = mirror->position;
    const kw_allocator *allocator = mirror->source->config->allocator;
    mirror->moved = false;
    if (position->count == 0) return;
    kw_offset_query *offsets = kw_calloc(allocator, position->count, sizeof *offsets);
    for (size_t i = 0; offsets && i < position->count; i++) {
        const kw_position *item = &position->items[i];
        offsets[i] = (kw_offset_query){item->topic, item->partition, item->offset};
    }
    kw_error error;
    kw_status status = offsets ? kw_lookup_commit(mirror->source->client, mirror->group, offsets,
                                                  position->count, &mirror->commit, &error)
                               : kw_error_nomem(&error, "a commit");
    kw_free(allocator, offsets);
    if (status != KW_OK) settle(mirror, &error);
}

/* Returns whether no commit is under way any more. */
static bool await_commit(kw_mirror *mirror, kw_time deadline) {
    while (mirror->commit) {
        int64_t left = deadline - kw_source_now(mirror->source);
        if (left <= 0 && mirror->commit->status == KW_AGAIN) return false;
        kw_error outcome = {0};
        if (kw_lookup_wait(mirror->commit, (int)KW_MAX(left, 0), &outcome) <= KW_OK) settle(mirror, &outcome);
    }
    return true;
}

/* Brokers refuse a deleted partition for as long as they are asked, which would hold up the next commit. */
static void drop_if_outdated(kw_mirror *mirror) {
    for (size_t i = 0; mirror->moved && mirror->commit && i < mirror->commit->offset_count; i++) {
        const kw_offset_info *sent = &mirror->commit->offsets[i];
        if (kw_positions_find(mirror->position, &(kw_position){sent->topic, sent->partition, 0})) continue;
        kw_lookup_free(mirror->commit);
        mirror->commit = NULL;
    }
}

void kw_mirror_tend(kw_mirror *mirror) {
    if (!mirror->group) return;
    kw_time now = kw_source_now(mirror->source);
    drop_if_outdated(mirror);
    if (!await_commit(mirror, now)) return;
    if (now >= mirror->due || (mirror->moved && mirror->failure.status == KW_OK)) begin_commit(mirror);
}

void kw_mirror_close(kw_mirror *mirror) {
    if (!mirror->group) return;
    kw_source *source = mirror->source;
    kw_time deadline =
        kw_source_now(source) + (kw_source_stopped(source) ? LAST_WAIT_STOPPED_MS : LAST_WAIT_MS);
    if (await_commit(mirror, deadline) && (mirror->moved || mirror->failure.status != KW_OK))
        begin_commit(mirror);
    if (!await_commit(mirror, deadline))
        kw_log(&source->config->logger, KW_LOG_WARNING,
               "commitOffsets: group %s has not confirmed the last position in time; the next run commits it",
               mirror->group);
    kw_lookup_free(mirror->commit);
    kw_free(source->config->allocator, mirror->group);
    *mirror = (kw_mirror){0};
}
