/* A Metadata reply as the public kw_cluster_info. */
#ifndef KW_CLIENT_SNAPSHOT_H
#define KW_CLIENT_SNAPSHOT_H

#include "src/client/topology.h"

#include <kwire/lookup.h>

/*
 * Copies the brokers and `count` topics of a sorted reply into `arena`; with a NULL `topics`, every topic
 * that it describes in full. `topics` are sorted, and may repeat. NULL if the arena fails.
 */
const kw_cluster_info *kw_snapshot(kw_arena *arena, const kw_metadata_response *reply,
                                   kw_topic *const *topics, size_t count);

#endif
