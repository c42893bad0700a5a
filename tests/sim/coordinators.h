/* What the simulated cluster knows of transactions and of groups' offsets. Part of sim.h. */
#ifndef KW_TESTS_SIM_COORDINATORS_H
#define KW_TESTS_SIM_COORDINATORS_H

#include "base/buffer.h"

#include <kwire/system.h>

#define SIM_TRANSACTIONS_MAX 8
#define SIM_NAME_SIZE 256
#define SIM_METADATA_MAX 4096

/* One broker coordinates every group, and one every transactional id. Their state moves with them. */
typedef struct {
    int32_t broker; /* -1 while there is none. */
    kw_time loading_until;
} sim_coordinator;

typedef enum { SIM_EMPTY, SIM_ONGOING, SIM_DECIDED, SIM_COMPLETE } sim_phase;

typedef struct {
    int64_t id;
    int16_t epoch;
} sim_identity;

/* A transactional id, and its latest transaction. */
typedef struct {
    char name[SIM_NAME_SIZE]; /* Empty for an unused slot. */
    sim_identity holder;
    sim_identity former; /* Who may repeat the request that led to `holder`. */
    sim_identity marker; /* What the markers will carry. */
    int32_t timeout_ms;

    sim_phase phase;
    bool v2, committed;
    char group[SIM_NAME_SIZE]; /* The one that was added. */
    kw_time began, due;        /* Due is the timeout, and once it is decided, the markers. */
    unsigned commits, aborts;

    struct {
        sim_identity by;
        bool committed;
        unsigned count;
    } in_doubt; /* EndTxn requests whose fate their sender cannot know. */
} sim_transaction;

typedef struct {
    char group[SIM_NAME_SIZE], topic[SIM_NAME_SIZE];
    int32_t partition, leader_epoch;
    int64_t offset;
    int64_t pending; /* The producer whose transaction has yet to end, or -1. */
    size_t metadata_size;
    char metadata[SIM_METADATA_MAX + 1]; /* Terminated. */
} sim_offset;

#endif
