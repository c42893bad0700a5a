/*
 * KIP-227. In a session the broker remembers what it was asked for, so a Fetch lists only what has changed.
 * This is a copy of what one broker remembers, and the difference from it. No I/O, no clock.
 *
 * A broker never moves an offset by itself, so it repeats an answer that the caller has dropped.
 */
#ifndef KW_CLIENT_FETCH_SESSION_H
#define KW_CLIENT_FETCH_SESSION_H

#include "proto/fetch.h"

/* All zero is no session. */
typedef struct kw_fetch_session {
    int32_t id;    /* Of a session that the broker may have, or 0. */
    int32_t epoch; /* Of the next request; 0 if that must be a full one. */
    bool by_id;
    bool opening;    /* The request that is out asks for a session. */
    size_t wanted;   /* The partitions that it is about, listed or not. */
    unsigned streak; /* Requests in a row that a session would have made much shorter. */
    struct kw_held_topic **topics;
    size_t topic_count, topic_capacity;
} kw_fetch_session;

void kw_fetch_session_deinit(kw_fetch_session *session, const kw_allocator *allocator);

/*
 * `request` lists all that is wanted, each partition once. Sets its session fields, and in a session cuts it
 * down to the changes. Whatever it returns, kw_fetch_session_settle() is due. False without memory.
 */
KW_MUST_USE bool kw_fetch_session_apply(kw_fetch_session *session, const kw_allocator *allocator,
                                        kw_arena *arena, int16_t version, kw_fetch_request *request);

/*
 * Takes in the reply, or NULL if there was none. True if it is an error that concerns the session alone,
 * which the next request will mend.
 */
bool kw_fetch_session_settle(kw_fetch_session *session, const kw_fetch_response *reply);

/* A request for nothing, which frees the broker's slot. */
kw_fetch_request kw_fetch_session_farewell(const kw_fetch_session *session);

#endif
