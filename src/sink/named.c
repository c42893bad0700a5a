/* Apart from the sinks themselves, so that a static link carries all of them only if it calls this. */
#include "base/config.h"
#include "base/error.h"

#include <kwire/sink.h>

static void warn_of_formats(const kw_config *config) {
    static const kw_option_id formats[] = {KW_OPT_FORMAT, KW_OPT_FORMAT_STRING, KW_OPT_KEY_DELIMITER};
    for (size_t i = 0; i < KW_COUNT_OF(formats); i++)
        if (kw_config_given(config, formats[i]))
            kw_log(&config->logger, KW_LOG_WARNING, "%s has no effect with --to noop, which prints nothing",
                   kw_option_name(formats[i]));
}

kw_status kw_sink_init_named(kw_sink *sink, const kw_config *config, kw_error *err) {
    const char *name = kw_config_text(config, KW_OPT_TO);
    if (strcmp(name, "-") == 0) return kw_sink_init_console(sink, config, 1, err);
    kw_sink_init_noop(sink);
    if (strcmp(name, "noop") != 0)
        return kw_error_set(err, KW_ERR_CONFIG,
                            "to: '%.256s' is not a sink; the choices are - (standard output) and noop", name);
    warn_of_formats(config);
    return KW_OK;
}
