#include "src/client/fetch_session.h"

#include "base/alloc.h"
#include "base/sorted.h"
#include "proto/errors.h"

#define SESSION_VERSION 7
#define NO_SESSION_EPOCH (-1) /* With an id, it ends that session. */

/* A broker has 1000 slots for all its clients. One is taken when it pays, and given up when it cannot. */
#define IDLE_PARTITIONS_TO_OPEN 16
#define STREAK_TO_OPEN 3
#define PARTITIONS_TO_KEEP 8

typedef struct {
    int64_t offset;
    int32_t epoch;
    bool held, wanted;
} held_partition;

typedef struct kw_held_topic {
    held_partition *partitions; /* By number. */
    size_t capacity;
    size_t key_size;
    uint8_t key[]; /* Its id or its name, whichever the session goes by. */
} held_topic;

static void free_topic(const kw_allocator *allocator, held_topic *topic) {
    kw_free(allocator, topic->partitions);
    kw_free(allocator, topic);
}

static void free_topics(kw_fetch_session *s, const kw_allocator *allocator) {
    while (s->topic_count) free_topic(allocator, s->topics[--s->topic_count]);
}

void kw_fetch_session_deinit(kw_fetch_session *s, const kw_allocator *allocator) {
    free_topics(s, allocator);
    kw_free(allocator, s->topics);
}

static int order_held(const void *key, const void *item) {
    const held_topic *topic = *(held_topic *const *)item;
    return kw_bytes_order(*(const kw_bytes *)key, (kw_bytes){topic->key, topic->key_size});
}

static held_topic *hold_topic(kw_fetch_session *s, const kw_allocator *allocator,
                              const kw_fetch_request_topic *listed) {
    kw_bytes key = s->by_id ? (kw_bytes){listed->topic_id.bytes, sizeof listed->topic_id} : listed->topic;
    size_t at;
    if (kw_search(&key, s->topics, s->topic_count, sizeof *s->topics, order_held, &at)) return s->topics[at];
    held_topic **topics =
        kw_grow(allocator, s->topics, &s->topic_capacity, s->topic_count + 1, sizeof *topics);
    if (!topics) return NULL;
    s->topics = topics;
    held_topic *topic = kw_calloc(allocator, 1, sizeof *topic + key.size);
    if (!topic) return NULL;
    memcpy(topic->key, key.data, topic->key_size = key.size);
    memmove(topics + at + 1, topics + at, (s->topic_count++ - at) * sizeof *topics);
    return topics[at] = topic;
}

/* Marks the listed partitions as wanted, and leaves in the list those that are news to the broker. */
static bool keep_changes(held_topic *topic, const kw_allocator *allocator, kw_fetch_request_topic *listed) {
    size_t kept = 0;
    for (size_t i = 0; i < listed->partition_count; i++) {
        const kw_fetch_request_partition *p = &listed->partitions[i];
        size_t number = (size_t)p->partition;
        if (number >= topic->capacity) {
            held_partition *grown =
                kw_grow(allocator, topic->partitions, &topic->capacity, number + 1, sizeof *grown);
            if (!grown) return false;
            topic->partitions = grown;
        }
        held_partition *known = &topic->partitions[number];
        bool same =
            known->held && known->offset == p->fetch_offset && known->epoch == p->current_leader_epoch;
        *known = (held_partition){p->fetch_offset, p->current_leader_epoch, .held = true, .wanted = true};
        if (!same) listed->partitions[kept++] = *p;
    }
    listed->partition_count = kept;
    return true;
}

/* Lists what is held but was not marked, and clears the marks. Sets `*needed` if there were any. */
static bool forget_unwanted(held_topic *topic, kw_arena *arena, kw_fetch_request_forgotten_topic *out,
                            bool *needed) {
    for (size_t i = 0; i < topic->capacity; i++) {
        held_partition *p = &topic->partitions[i];
        if (p->held && !p->wanted) {
            if (!out->partitions)
                out->partitions = kw_arena_alloc(arena, topic->capacity - i, sizeof(int32_t));
            if (!out->partitions) return false;
            out->partitions[out->partition_count++] = (int32_t)i;
        }
        *needed |= p->wanted;
        p->held = p->wanted;
        p->wanted = false;
    }
    return true;
}

static bool list_forgotten(kw_fetch_session *s, const kw_allocator *allocator, kw_arena *arena,
                           kw_fetch_request *request) {
    request->forgotten_topics = kw_arena_alloc(arena, s->topic_count, sizeof *request->forgotten_topics);
    if (!request->forgotten_topics) return false;
    for (size_t i = s->topic_count; i-- > 0;) {
        held_topic *topic = s->topics[i];
        kw_fetch_request_forgotten_topic out = {0};
        bool needed = false;
        if (!forget_unwanted(topic, arena, &out, &needed)) return false;
        if (out.partition_count == 0) continue;
        uint8_t *key = s->by_id ? out.topic_id.bytes : kw_arena_alloc(arena, topic->key_size, 1);
        if (!key) return false;
        memcpy(key, topic->key, topic->key_size);
        if (!s->by_id) out.topic = (kw_bytes){key, topic->key_size};
        request->forgotten_topics[request->forgotten_topic_count++] = out;
        if (needed) continue;
        free_topic(allocator, topic);
        memmove(s->topics + i, s->topics + i + 1, (--s->topic_count - i) * sizeof *s->topics);
    }
    return true;
}

bool kw_fetch_session_apply(kw_fetch_session *s, const kw_allocator *allocator, kw_arena *arena,
                            int16_t version, kw_fetch_request *request) {
    s->wanted = 0;
    for (size_t i = 0; i < request->topic_count; i++) s->wanted += request->topics[i].partition_count;
    if (version < SESSION_VERSION) s->id = 0;
    if (version < SESSION_VERSION || s->wanted < PARTITIONS_TO_KEEP) {
        s->epoch = 0;
        s->streak = 0;
    }
    bool by_id = version >= KW_FETCH_TOPIC_ID_VERSION;
    if (by_id != s->by_id) s->epoch = 0;
    s->by_id = by_id;

    /* A full request ends the session that it names. Against nothing held, everything is a change. */
    if (s->epoch == 0) free_topics(s, allocator);
    s->opening = s->epoch == 0 && s->streak >= STREAK_TO_OPEN;
    request->session_id = s->id;
    request->session_epoch = s->epoch || s->opening ? s->epoch : NO_SESSION_EPOCH;
    if (request->session_epoch == NO_SESSION_EPOCH) return true;

    size_t kept = 0;
    for (size_t i = 0; i < request->topic_count; i++) {
        kw_fetch_request_topic *listed = &request->topics[i];
        held_topic *topic = hold_topic(s, allocator, listed);
        if (!topic || !keep_changes(topic, allocator, listed)) return false;
        if (listed->partition_count) request->topics[kept++] = *listed;
    }
    request->topic_count = kept;
    return list_forgotten(s, allocator, arena, request);
}

/* The partitions that brought no records, and so will be asked for in the same words again. */
static size_t count_idle(const kw_fetch_session *s, const kw_fetch_response *reply) {
    size_t idle = s->wanted;
    for (size_t t = 0; t < reply->topic_count; t++)
        for (size_t i = 0; idle && i < reply->topics[t].partition_count; i++)
            idle -= reply->topics[t].partitions[i].records.size > 0;
    return idle;
}

bool kw_fetch_session_settle(kw_fetch_session *s, const kw_fetch_response *reply) {
    int32_t epoch = s->epoch;
    s->epoch = 0;
    if (!reply) return false;
    if (reply->error_code) {
        int code = reply->error_code;
        if (code == KW_E_FETCH_SESSION_ID_NOT_FOUND) s->id = 0;
        s->streak = 0;
        return epoch &&
               (code == KW_E_FETCH_SESSION_ID_NOT_FOUND || code == KW_E_INVALID_FETCH_SESSION_EPOCH ||
                code == KW_E_FETCH_SESSION_TOPIC_ID_ERROR);
    }
    if (epoch == 0) {
        s->streak =
            count_idle(s, reply) < IDLE_PARTITIONS_TO_OPEN ? 0 : KW_MIN(s->streak + 1, STREAK_TO_OPEN);
        s->id = s->opening ? reply->session_id : 0; /* 0 if it was refused, or throttled. */
    }
    /* A throttled reply in a session is empty, but the broker has taken the changes and counted the epoch. */
    if (s->id && reply->session_id == s->id) s->epoch = epoch % INT32_MAX + 1;
    return false;
}

kw_fetch_request kw_fetch_session_farewell(const kw_fetch_session *s) {
    return (kw_fetch_request){
        .replica_id = -1, .replica_epoch = -1, .session_id = s->id, .session_epoch = NO_SESSION_EPOCH};
}
