/* The formats that AWS keeps credentials in. Pure functions, whose results are views of the input. */
#ifndef KW_NET_CLOUD_AWS_TEXT_H
#define KW_NET_CLOUD_AWS_TEXT_H

#include "base/util.h"

/* The credentials file has "[dev]" where the config file has "[profile dev]". */
typedef enum { KW_AWS_CREDENTIALS_FILE, KW_AWS_CONFIG_FILE } kw_aws_file;

/* Whether the file has that profile. `value` is the last that it gives for `key`, or null. */
bool kw_aws_profile_find(kw_bytes text, kw_aws_file kind, const char *profile, const char *key,
                         kw_bytes *value);

/* The text of the first <name> element, or null. Entities are left as they are: STS's keys hold none. */
kw_bytes kw_aws_xml_text(kw_bytes xml, const char *name);

/* Milliseconds since 1970 from an RFC 3339 time, less its fraction of a second. */
KW_MUST_USE bool kw_aws_time(kw_bytes text, int64_t *ms);

/* Whether it is shaped like "eu-west-1". */
bool kw_aws_is_region(kw_bytes text);

/* The region before ".amazonaws.com" or ".amazonaws.com.cn" at the end of `host`, or null. */
kw_bytes kw_aws_host_region(kw_bytes host);

/* Whether a container's credentials may be asked of that URL: over TLS, on loopback, or of ECS or EKS. */
bool kw_aws_is_container_url(const char *text);

#endif
