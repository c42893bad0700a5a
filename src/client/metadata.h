/* Keeps the topology current: one Metadata request at a time, to whichever broker will answer. */
#ifndef KW_CLIENT_METADATA_H
#define KW_CLIENT_METADATA_H

#include "src/client/link.h"

typedef struct kw_refresher {
    uint64_t round;    /* Counts requests. */
    kw_link *asking;   /* Or NULL. */
    kw_link *answerer; /* Of the last reply. */
    bool lists_all;    /* The last request was for every topic, */
    bool creates_only; /* or only for those that are to be created. */
    unsigned want_all; /* Lookups that need every topic. */

    kw_time due;        /* Of the next request. */
    kw_time not_before; /* For requests that a failure calls for. */
    unsigned streak;    /* Of such requests. */
    kw_time failing_since;

    size_t turn;     /* The node to try first. */
    kw_link *dialed; /* The last one tried, which has until `dial_next_at` before another joins in. */
    kw_time dial_next_at;
} kw_refresher;

/* Asks for metadata now. */
void kw_metadata_want(kw_client *client);

/* Asks for it after a backoff, because something suggests that it is out of date. */
void kw_metadata_suspect(kw_client *client);

/* Returns when it is next due. */
kw_time kw_metadata_advance(kw_client *client);

/* A control link to any node, on which a request can be sent now. Otherwise NULL, and it dials. */
kw_link *kw_metadata_any_link(kw_client *client);

/*
 * KW_OK if `topic` is known and has `partition` (-1 for any). KW_AGAIN, having asked for metadata, if that is
 * not settled. Otherwise KW_ERR_NO_TOPIC or KW_ERR_AUTH.
 */
KW_MUST_USE kw_status kw_topic_check(kw_client *client, kw_topic *topic, int32_t partition, kw_error *err);

/* The same, and sets `*leader`. A partition without one is KW_AGAIN. */
KW_MUST_USE kw_status kw_topic_leader(kw_client *client, kw_topic *topic, int32_t partition, kw_node **leader,
                                      kw_error *err);

#endif
