/* What to tell the user when an ACL stands in the way. */
#ifndef KW_CLIENT_DENIAL_H
#define KW_CLIENT_DENIAL_H

#include "net/connection.h"

/* What a request needs to be allowed. Members that do not apply are NULL. */
typedef struct kw_access {
    const char *operation; /* As ACLs spell it: "Read", "Write" or "Describe". */
    const char *topic, *group, *transactional_id;
    bool from_metadata; /* The denial came in a Metadata reply, which hides whether the topic exists. */
    bool may_create;    /* That request would have created the topic. */
} kw_access;

/*
 * If the `broker_code` of `err` is an ACL's denial, adds the broker that `connection` leads to, the
 * principal, what it lacks on which resource, and what to do. Leaves any other error alone.
 */
void kw_denial_explain(const kw_connection *connection, kw_access access, kw_error *err);

#endif
