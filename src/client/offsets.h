/* A set of questions about offsets, put to each partition's leader until all are answered or one fails. */
#ifndef KW_CLIENT_OFFSETS_H
#define KW_CLIENT_OFFSETS_H

#include "src/client/client.h"

#include <kwire/lookup.h>

typedef struct kw_offset_call kw_offset_call;

typedef struct kw_offset_question {
    kw_topic *topic;
    int64_t at;
    kw_offset_info answer; /* Its topic and partition are there from the start. */
    bool answered;
    kw_offset_call *call; /* That is asking it, or NULL. */
    int32_t asked_epoch;  /* The leader's, as far as we knew then. */
} kw_offset_question;

/* A request that takes such questions. */
typedef struct kw_offset_api {
    const kw_api *api;
    bool needs_epochs; /* Where the cluster has none, the answer is -1. */
    /* Makes the request in the client's scratch arena, or returns NULL. `questions` are sorted. */
    void *(*request)(kw_net *net, kw_offset_question *const *questions, size_t count);
    /* Passes each partition of the response to kw_offset_call_answer(). */
    void (*response)(kw_offset_call *call, const void *response);
} kw_offset_api;

/* `at` is a time, KW_EARLIEST or KW_LATEST for the first, and a leader epoch for the second. */
extern const kw_offset_api kw_offsets_by_time, kw_offsets_by_epoch;

void kw_offset_call_answer(kw_offset_call *call, kw_bytes topic, int error_code, kw_offset_info answer);

typedef struct kw_offsets {
    kw_client *client;
    const kw_offset_api *api;
    kw_offset_question *questions; /* In the order given. */
    kw_offset_question **sorted;   /* By topic and partition. */
    size_t count, unanswered;
    kw_list calls;
    unsigned failures;
    kw_time retry_at;
    kw_error failure;                 /* Final; its status is KW_OK if there is none. */
    const kw_offset_question *blamed; /* For that failure, if one is. */
} kw_offsets;

KW_MUST_USE kw_status kw_offsets_new(kw_client *client, const kw_offset_api *api,
                                     const kw_offset_query *queries, size_t count, kw_offsets **out,
                                     kw_error *err);
void kw_offsets_free(kw_offsets *offsets);

/* Returns when it is next due. It has no deadline of its own. */
kw_time kw_offsets_advance(kw_offsets *offsets);

static inline bool kw_offsets_done(const kw_offsets *offsets) {
    return offsets->unanswered == 0 || offsets->failure.status != KW_OK;
}

#endif
