/* The records that a workload writes to the topic "out", and what it was told of each. */
#ifndef KW_TESTS_SIMULATION_OUTBOUND_H
#define KW_TESTS_SIMULATION_OUTBOUND_H

#include "tests/simulation/trial.h"

typedef struct {
    int32_t partition;
    uint32_t group; /* Its producer or its transaction. Order holds within one. */
    bool accepted, settled;
    kw_outcome outcome;
    int64_t offset;
} sent_record;

typedef struct {
    trial *t;
    sent_record records[RECORDS_MAX];
    uint32_t count;
} outbound;

/* Its context is the outbound. */
kw_delivery_fn outbound_on_delivery;

/* Offers a few records. */
kw_status outbound_send(outbound *o, kw_producer *producer, uint32_t group, int timeout_ms);

/* Each accepted record from `first` on must have its result. */
void outbound_check_settled(const outbound *o, uint32_t first);

/* The log must agree with every result. With `idempotent`, no record is repeated or out of order. */
void outbound_audit(const outbound *o, bool idempotent);

#endif
