/* A set of ListOffsets questions, put to each partition's leader until all are answered or one fails. */
#ifndef KW_CLIENT_OFFSETS_H
#define KW_CLIENT_OFFSETS_H

#include "src/client/client.h"

#include <kwire/lookup.h>

typedef struct kw_offset_question {
    kw_topic *topic;
    int32_t partition;
    int64_t at;
    kw_offset_info answer;
    bool answered;
    struct kw_offset_call *call; /* That is asking it, or NULL. */
} kw_offset_question;

typedef struct kw_offsets {
    kw_client *client;
    kw_offset_question *questions; /* In the order given. */
    kw_offset_question **sorted;   /* By topic and partition. */
    size_t count, unanswered;
    kw_list calls;
    unsigned failures;
    kw_time retry_at;
    kw_error failure;                 /* Final; its status is KW_OK if there is none. */
    const kw_offset_question *blamed; /* For that failure, if one is. */
} kw_offsets;

KW_MUST_USE kw_status kw_offsets_new(kw_client *client, const kw_offset_query *queries, size_t count,
                                     kw_offsets **out, kw_error *err);
void kw_offsets_free(kw_offsets *offsets);

/* Returns when it is next due. It has no deadline of its own. */
kw_time kw_offsets_advance(kw_offsets *offsets);

#endif
