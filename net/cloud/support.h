/* Steps that the clouds' issuers share. */
#ifndef KW_NET_CLOUD_SUPPORT_H
#define KW_NET_CLOUD_SUPPORT_H

#include "net/token/errand.h"

/* Off its cloud nothing answers at a metadata address, and the user should soon hear so. */
#define KW_METADATA_CONNECT_MS 1000

/* A variable's value, or else `otherwise`. */
const char *kw_cloud_env(kw_errand *errand, const char *name, const char *otherwise);

/* `address` as the start of a URL: with `scheme` unless it has its own, and no query or final slash. */
const char *kw_cloud_url(kw_errand *errand, const char *scheme, const char *address);

/* `relative` in the home folder. NULL if HOME is unset. */
const char *kw_cloud_home(kw_errand *errand, const char *relative);

/* As kw_errand_file(), but `out` is null if `path` is NULL or there is no such file. */
KW_MUST_USE kw_status kw_cloud_optional_file(kw_errand *errand, const char *what, const char *path,
                                             kw_bytes *out, kw_error *err);

/*
 * The first request to a metadata service: kw_errand_fetch(), with no proxy and little patience. No reply at
 * all means that the machine has no such service, which is KW_ERR_AUTH since asking again would not help.
 */
KW_MUST_USE kw_status kw_cloud_probe(kw_errand *errand, kw_http_request request, kw_bytes *body,
                                     kw_error *err);

#endif
