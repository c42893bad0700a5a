/* What the two halves of kw_doctor_run() share: reaching the brokers, and what they then allow. */
#ifndef KW_CONNECTOR_DOCTOR_H
#define KW_CONNECTOR_DOCTOR_H

#include "src/client/probe.h"
#include "src/connector/subscription.h"

#include <kwire/doctor.h>

typedef struct kw_doctor {
    kw_client *client;
    kw_arena arena;
    kw_subscription *subscription; /* NULL if no topics are given. */
    kw_probe *seeds, *brokers;
    size_t seed_count, broker_count;

    kw_finding_fn *report;
    void *context;
    kw_error failure; /* The first; its status is KW_OK if there is none. */
} kw_doctor;

/* Reports a finding that is no failure. */
void kw_doctor_say(kw_doctor *doctor, const char *step, const char *subject, kw_verdict verdict,
                   const char *format, ...) KW_PRINTF(5, 6);

/* Reports `error` as a failure or a warning. */
void kw_doctor_blame(kw_doctor *doctor, const char *step, const char *subject, kw_verdict verdict,
                     const kw_error *error);

/* A healthy probe, of a bootstrap server if possible; or NULL. */
kw_probe *kw_doctor_any_probe(const kw_doctor *doctor);

/*
 * Asks afresh for the brokers and the topics of `request`, and updates the client's topology. `codes`, if
 * not NULL, gets the error code of each topic that is named. The answer lives in the doctor's arena.
 */
KW_MUST_USE kw_status kw_doctor_survey(kw_doctor *doctor, kw_probe *probe, kw_metadata_request *request,
                                       int *codes, const kw_cluster_info **out, kw_error *err);

/* The steps from "topic" on. */
void kw_doctor_check_access(kw_doctor *doctor);

#endif
