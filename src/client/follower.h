/*
 * KIP-392. A leader may send a reader to a follower in the reader's rack. A follower is only ever a cheaper
 * way to the same records: whatever goes wrong there, the cursor goes back to the leader, whose word counts.
 */
#ifndef KW_CLIENT_FOLLOWER_H
#define KW_CLIENT_FOLLOWER_H

#include "src/client/cursor.h"

/* The leader has named broker `id` for the cursor. False if there is no such broker to go to. */
bool kw_follower_adopt(kw_client *client, kw_cursor *cursor, int32_t id);

/* Where to fetch from: the cursor's follower while that is in good standing, and otherwise `leader`. */
kw_node *kw_follower_or_leader(kw_client *client, kw_cursor *cursor, kw_node *leader);

/* Call while records are wanted of the follower. Returns when its standing may change. */
kw_time kw_follower_await(kw_client *client, kw_cursor *cursor);

/* The follower has answered a Fetch for the cursor, if only by leaving it out as unchanged. */
void kw_follower_answered(kw_cursor *cursor);

/* Goes back to the leader, and stays there for a while. */
void kw_follower_shun(kw_client *client, kw_cursor *cursor, const char *reason);

/* A leader that is told the rack would name the same follower again, and send no records. */
static inline bool kw_follower_shunned(const kw_cursor *cursor, kw_time now) {
    return now < cursor->follower.shunned_until;
}

#endif
