#include <kwire/sink.h>

void kw_sink_init_noop(kw_sink *sink) { *sink = (kw_sink){.size = sizeof *sink}; }

void kw_sink_deinit(kw_sink *sink) {
    if (sink->release) sink->release(sink->context);
    kw_sink_init_noop(sink);
}
