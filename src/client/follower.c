#include "src/client/follower.h"

#include "src/client/nodes.h"

#define PATIENCE_MS 5000 /* Beyond the time for which a broker may hold a Fetch. */
#define SHUNNED_MS 30000 /* By default, a leader takes that long to give up on a follower too. */

static void leave(kw_cursor *c) {
    if (c->asked_of == c->follower.node) kw_cursor_unask(c);
    c->follower.node = NULL;
}

void kw_follower_shun(kw_client *client, kw_cursor *c, const char *reason) {
    kw_log(client->net.logger, KW_LOG_INFO, "%s-%" PRId32 ": reading from the leader, as the follower %s",
           c->topic->name, c->partition, reason);
    c->follower.shunned_until = client->net.loop.now + SHUNNED_MS;
    if (c->follower.node) leave(c);
}

bool kw_follower_adopt(kw_client *client, kw_cursor *c, int32_t id) {
    kw_node *node = kw_nodes_find(&client->topology, id);
    if (!node) {
        kw_follower_shun(client, c, "is not a known broker");
        return false;
    }
    kw_log(client->net.logger, KW_LOG_INFO, "%s-%" PRId32 ": reading from the follower on broker %" PRId32,
           c->topic->name, c->partition, id);
    int64_t lease_ms = KW_MAX(kw_net_option(&client->net, KW_OPT_METADATA_MAX_AGE_MS), PATIENCE_MS);
    c->follower = (kw_follower){
        .node = node,
        .leader_epoch = c->topic->partitions[c->partition].epoch,
        .end = INT64_MAX,
        .until = kw_time_after(client->net.loop.now, lease_ms),
        .due = KW_NEVER,
    };
    return true;
}

kw_node *kw_follower_or_leader(kw_client *client, kw_cursor *c, kw_node *leader) {
    const kw_follower *follower = &c->follower;
    if (!follower->node) return leader;
    if (!follower->node->listed) {
        kw_follower_shun(client, c, "has left the cluster");
    } else if (kw_client_clock(client) >= follower->due) {
        kw_follower_shun(client, c, "is silent or behind");
    } else if (client->net.loop.now >= follower->until || follower->node == leader ||
               follower->leader_epoch != c->topic->partitions[c->partition].epoch) {
        leave(c); /* The leader chooses anew. */
    }
    return follower->node ? follower->node : leader;
}

kw_time kw_follower_await(kw_client *client, kw_cursor *c) {
    kw_follower *follower = &c->follower;
    if (follower->due == KW_NEVER)
        follower->due =
            kw_client_clock(client) + kw_net_option(&client->net, KW_OPT_FETCH_MAX_WAIT_MS) + PATIENCE_MS;
    return KW_MIN(follower->until, kw_client_due_for(client, follower->due));
}

/* The end of a range comes from the leader, so a follower that has no more for it is behind. */
void kw_follower_answered(kw_cursor *c) {
    if (c->until == KW_NO_END || c->fetch_offset < c->follower.end) c->follower.due = KW_NEVER;
}
