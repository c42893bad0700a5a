/* What a client knows of its cluster: brokers, and the leaders of the topics in use. No I/O, no clock. */
#ifndef KW_CLIENT_TOPOLOGY_H
#define KW_CLIENT_TOPOLOGY_H

#include "base/config.h"
#include "net/connection.h"
#include "proto/metadata.h"

#define KW_TOPIC_NAME_MAX 249
#define KW_PROMPT_RETRIES_MAX 3 /* After hints. Brokers that keep pointing at each other get a backoff. */

/* A broker or a bootstrap server. It lives as long as the client, but its address may change. */
typedef struct kw_node {
    size_t index; /* In kw_topology.nodes. */
    int32_t id;
    bool seed;
    bool listed;    /* The last metadata had it. */
    unsigned moves; /* Counts changes of address. */
    uint16_t port;
    char host[KW_HOST_MAX + 1];
} kw_node;

typedef struct kw_partition {
    kw_node *leader;        /* Or NULL. */
    int32_t epoch;          /* Or -1. */
    unsigned older_replies; /* In a row, that were ignored for their lower epoch. */
} kw_partition;

typedef struct kw_topic {
    kw_uuid id;
    unsigned incarnation; /* Counts the times that it was found to be another topic of the same name. */
    kw_partition *partitions;
    size_t partition_count; /* 0 until it is first seen. */

    unsigned users, creators; /* Who holds it, and how many of those want it created. */
    bool asked;               /* It is in the Metadata request that is out. */
    bool answered;            /* A reply has told of it since it came into use. */
    int16_t error;            /* Why the last reply did not describe it, or 0. */
    kw_time answered_at;
    kw_time missing_since; /* Or KW_NEVER. */
    kw_time short_since;   /* When a partition that it lacks was first wanted, or KW_NEVER. */
    char name[];
} kw_topic;

typedef struct kw_topology {
    const kw_config *config;
    kw_node **nodes; /* The seeds come first. */
    size_t node_count, node_capacity, seed_count;
    kw_topic **topics; /* By name. */
    size_t topic_count, topic_capacity;
    char *cluster_id;
    unsigned reincarnations; /* Of all topics. */
    uint64_t version;        /* Counts updates. */
} kw_topology;

/* Parses the bootstrap servers. kw_topology_deinit() is due even after a failure. */
KW_MUST_USE kw_status kw_topology_init(kw_topology *topology, const kw_config *config, kw_error *err);
void kw_topology_deinit(kw_topology *topology);

/* Starts or goes on tracking a topic, until the matching kw_topic_release(). Refuses illegal names. */
KW_MUST_USE kw_status kw_topology_use(kw_topology *topology, const char *name, kw_time now, kw_topic **out,
                                      kw_error *err);

static inline void kw_topic_release(kw_topic *topic) {
    if (topic) topic->users--;
}

/* Takes in a reply that lists brokers. Sorts its topics by name and their partitions by number. */
KW_MUST_USE kw_status kw_topology_update(kw_topology *topology, kw_metadata_response *reply, int16_t version,
                                         kw_time now, kw_error *err);

/*
 * Takes in a broker's word on where a partition's leader has gone (KIP-951), with the addresses that came in
 * the same reply. True if that was news, so that a retry need not wait for metadata.
 */
bool kw_topology_take_hint(kw_topology *topology, kw_topic *topic, int32_t partition, kw_leader_hint hint,
                           const kw_node_endpoint *endpoints, size_t endpoint_count);

/* Has every topic asked about again before it is next used. */
void kw_topology_distrust(kw_topology *topology);

/* Makes every broker unknown, so that only the seeds are left. */
void kw_topology_forget_brokers(kw_topology *topology);

/* Whether the topic has been missing for so long that lagging caches cannot explain it. */
bool kw_topic_gone(const kw_topology *topology, const kw_topic *topic);

/* In a reply that kw_topology_update() has sorted: a topic by name, and whether it is described in full. */
const kw_metadata_response_topic *kw_metadata_find(const kw_metadata_response *reply, const char *name);
bool kw_metadata_topic_whole(const kw_metadata_response_topic *topic);

#endif
