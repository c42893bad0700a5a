/* Apart from the sinks themselves, so that a static link carries all of them only if it calls this. */
#include "base/error.h"
#include "base/text.h"
#include "src/sink/options.h"

#include <kwire/sink.h>

kw_status kw_sink_init_named(kw_sink *sink, const kw_config *config, kw_error *err) {
    const char *name = kw_config_text(config, KW_OPT_TO);
    kw_bytes rest = kw_bytes_of(name);
    if (strcmp(name, "-") == 0) return kw_sink_init_console(sink, config, 1, err);
    if (kw_text_take(&rest, "json:")) return kw_sink_init_json(sink, config, (const char *)rest.data, err);
    if (kw_text_take(&rest, "kafka:")) return kw_sink_init_kafka(sink, config, (const char *)rest.data, err);
    kw_sink_init_noop(sink);
    if (strcmp(name, "noop") != 0)
        return kw_error_set(err, KW_ERR_CONFIG,
                            "to: '%.256s' is not a sink; the choices are - (standard output), noop, json:DIR "
                            "and kafka:TOPIC",
                            name);
    const char *noop = "--to noop, which prints nothing";
    kw_sink_ignore_layout(config, noop);
    kw_sink_ignore(config, KW_OPT_SELECT, noop);
    kw_sink_ignore(config, KW_OPT_INCLUDE_HEADERS, noop);
    return KW_OK;
}
