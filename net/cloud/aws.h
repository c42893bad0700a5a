/* The parts of the AWS issuers. Keys are a kw_credential with `key_id`, `secret_key` and `source` set. */
#ifndef KW_NET_CLOUD_AWS_H
#define KW_NET_CLOUD_AWS_H

#include "net/cloud/sigv4.h"
#include "net/token/errand.h"

/* MSK */

#define KW_AWS_REGION_MAX 33 /* With its terminator. */

/* The option's, else the one in `host`, else `ambient` (may be NULL). KW_ERR_CONFIG if none is good. */
KW_MUST_USE kw_status kw_msk_region(const kw_config *config, const char *host, const char *ambient,
                                    char out[KW_AWS_REGION_MAX], kw_error *err);

/* What a login to `host` signs. */
kw_sigv4 kw_msk_request(const kw_credential *keys, const char *region, const char *host, int64_t wall_ms);

/* STS */

typedef struct kw_aws_role {
    const char *arn;
    const char *session_name, *external_id; /* Either may be NULL. */
    const char *region;                     /* Of the STS to ask. NULL for the global one. */
} kw_aws_role;

/* Where STS is, without a final slash. */
KW_MUST_USE kw_status kw_sts_url(kw_errand *errand, const char *region, const char **out, kw_error *err);

/* Replaces `keys` with those of the role. */
KW_MUST_USE kw_status kw_sts_assume(kw_errand *errand, const kw_aws_role *role, kw_credential *keys,
                                    kw_error *err);

/* The same for the holder of the token in a file, whose path was the value of `what`. */
KW_MUST_USE kw_status kw_sts_assume_by_token(kw_errand *errand, const kw_aws_role *role, const char *what,
                                             const char *path, kw_credential *out, kw_error *err);

/* The ARN that the keys stand for. */
KW_MUST_USE kw_status kw_sts_identify(kw_errand *errand, const char *region, const kw_credential *keys,
                                      const char **arn, kw_error *err);

/*
 * Sources of keys. One that is not set up gives KW_OK and no `key_id`, and says why not in `source`. One that
 * is set up and fails is an error, lest the next one's identity be used unawares.
 */

typedef kw_status kw_aws_source(kw_errand *errand, kw_credential *out, kw_error *err);
kw_aws_source kw_aws_from_environment, kw_aws_from_web_identity, kw_aws_from_profile, kw_aws_from_container,
    kw_aws_from_instance;

/* The keys of a profile that must have some. */
KW_MUST_USE kw_status kw_aws_from_named_profile(kw_errand *errand, const char *name, kw_credential *out,
                                                kw_error *err);

/* From the environment, else the profile in use. NULL if neither has one. */
const char *kw_aws_region(kw_errand *errand);

/* Checks that the keys that `source` sent are whole, and sets their end from `expiration` (may be NULL). */
KW_MUST_USE kw_status kw_aws_accept(kw_credential *keys, const char *expiration, kw_error *err);

#endif
