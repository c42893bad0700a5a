/* Version negotiation: what to ask a broker first, and what its answer allows. No I/O. */
#ifndef KW_NET_VERSIONS_H
#define KW_NET_VERSIONS_H

#include "proto/api_versions.h"

typedef struct kw_versions {
    int16_t asked;               /* The version of ApiVersions in use on this connection. */
    unsigned unanswered;         /* Connections in a row that ended without an answer. */
    int16_t transaction_version; /* The cluster's finalized feature, or 0. */
    struct {
        int16_t min, max;
    } apis[64]; /* By key. kwire speaks none above. */
} kw_versions;

/* Starts over, for a new connection. */
void kw_versions_begin(kw_versions *versions);

kw_api_versions_request kw_versions_request(void);

/* KW_AGAIN: ask again, at the lower version that `asked` now holds. */
KW_MUST_USE kw_status kw_versions_learn(kw_versions *versions, const kw_api_versions_response *response,
                                        kw_error *err);

/* The highest version of `api` that both sides speak, up to `cap`. Otherwise KW_ERR_UNSUPPORTED. */
KW_MUST_USE kw_status kw_versions_choose(const kw_versions *versions, const kw_api *api, int16_t cap,
                                         int16_t *out, kw_error *err);

#endif
