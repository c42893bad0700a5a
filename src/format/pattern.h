/* `subscribePattern`, through PCRE2. */
#ifndef KW_FORMAT_PATTERN_H
#define KW_FORMAT_PATTERN_H

#include "base/util.h"

typedef struct kw_pattern kw_pattern;

/* KW_ERR_CONFIG for a bad expression, KW_ERR_UNSUPPORTED in a build without PCRE2. */
KW_MUST_USE kw_status kw_pattern_new(const kw_allocator *allocator, kw_bytes expression, kw_pattern **out,
                                     kw_error *err);

/* Looks for a match anywhere in `topic`. An expression that needs too much work is KW_ERR_CONFIG. */
KW_MUST_USE kw_status kw_pattern_search(kw_pattern *pattern, const char *topic, bool *found, kw_error *err);

void kw_pattern_free(kw_pattern *pattern);

#endif
