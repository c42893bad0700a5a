/* The node table of a kw_topology. */
#ifndef KW_CLIENT_NODES_H
#define KW_CLIENT_NODES_H

#include "src/client/topology.h"

KW_MUST_USE kw_status kw_nodes_add_seeds(kw_topology *topology, kw_error *err);

/* Makes `brokers` the listed nodes. */
KW_MUST_USE kw_status kw_nodes_update(kw_topology *topology, const kw_node_endpoint *brokers, size_t count,
                                      kw_error *err);

/* Lists one more broker, or notes its new address. False if it cannot. */
bool kw_nodes_merge(kw_topology *topology, const kw_node_endpoint *broker);

/* The listed broker with this id, or NULL. */
kw_node *kw_nodes_find(const kw_topology *topology, int32_t id);

#endif
