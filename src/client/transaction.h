/*
 * A producer's dealings with its coordinators. The caller sets a goal, and each turn sends the one request
 * that the goal still lacks. transaction.c decides which, and what a failure means; transaction_step.c has
 * the requests.
 *
 * Under v1 a partition or a group joins by a request of its own, and the epoch stays. Under v2 (KIP-890) they
 * join by being written to, and every transaction has a new epoch, which makes late requests harmless.
 */
#ifndef KW_CLIENT_TRANSACTION_H
#define KW_CLIENT_TRANSACTION_H

#include "src/client/commit_list.h"
#include "src/client/coordinator.h"
#include "src/client/queue.h"

typedef enum { KW_NO_GOAL, KW_TO_BEGIN, KW_TO_COMMIT, KW_TO_ABORT } kw_goal;

typedef struct kw_transaction_step kw_transaction_step;

typedef struct kw_transaction {
    kw_service service;
    kw_queues *queues;
    kw_coordinator own, groups;

    kw_goal goal;                    /* It stays until the caller has been told the result. */
    kw_error result;                 /* KW_AGAIN while the goal is being worked on. */
    const kw_transaction_step *step; /* Last tried, until it succeeds. */
    kw_time step_deadline;           /* On the client's clock. */
    kw_link *asked;                  /* While that step's request is out. */

    bool open;
    bool started;       /* The coordinator is known to have it. */
    bool maybe_started; /* A request that would have started it had no clear answer. */
    bool verdict_in_doubt;
    bool stray; /* A request that went unanswered may yet arrive, in the next transaction (KAFKA-17754). */
    kw_list joining, joined; /* Queues, under v1. */

    char *group;
    kw_arena arena; /* For its offsets. */
    const char *faulty_topic;
    kw_commit_list offsets;
    bool group_joined, offsets_stored;
} kw_transaction;

struct kw_transaction_step {
    const char *doing; /* For messages. */
    bool to_group;     /* It goes to the group's coordinator. */
    kw_status (*send)(kw_transaction *t, kw_link *link, kw_call call, kw_error *err);
    /* Returns the response's error code. If that is 0, it has taken effect here too. */
    int (*take)(kw_transaction *t, const void *response);
};

extern const kw_transaction_step kw_step_identify, kw_step_join, kw_step_join_group, kw_step_store_offsets,
    kw_step_end;

/* Readies everything for the next transaction. */
void kw_transaction_reset(kw_transaction *t);

#endif
