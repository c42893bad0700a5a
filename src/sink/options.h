/* What a sink does with the caller's config. */
#ifndef KW_SINK_OPTIONS_H
#define KW_SINK_OPTIONS_H

#include "base/config.h"

/* Warns that `id` has no effect with `sink`, if it was given. */
static inline void kw_sink_ignore(const kw_config *config, kw_option_id id, const char *sink) {
    if (kw_config_given(config, id))
        kw_log(&config->logger, KW_LOG_WARNING, "%s has no effect with %s", kw_option_name(id), sink);
}

/* The same for each option that lays out text. */
static inline void kw_sink_ignore_layout(const kw_config *config, const char *sink) {
    kw_sink_ignore(config, KW_OPT_FORMAT, sink);
    kw_sink_ignore(config, KW_OPT_FORMAT_STRING, sink);
    kw_sink_ignore(config, KW_OPT_KEY_DELIMITER, sink);
}

#endif
