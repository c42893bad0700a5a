#include "base/alloc.h"
#include "base/error.h"
#include "net/system.h"
#include "src/format/printer.h"

#include <errno.h>
#include <kwire/sink.h>

typedef struct {
    const kw_allocator *allocator;
    const kw_system *system;
    int fd;
    bool durable; /* A checkpoint relies on each commit. */
    bool unsynced;
    kw_printer printer;
    kw_output output;
    kw_error failure; /* Words `output.status`. */
    uint8_t buffer[128 * KW_KIB];
} console;

static kw_status fail(console *sink, const char *verb, int code) {
    kw_status status = code == EINTR ? KW_INTERRUPTED : KW_ERR_SYSTEM;
    if (sink->fd == 1)
        kw_error_format(&sink->failure, status, "cannot %s standard output", verb);
    else
        kw_error_format(&sink->failure, status, "cannot %s descriptor %d", verb, sink->fd);
    kw_error_append(&sink->failure, ": %s%s", strerror(code),
                    code == EPIPE ? " (its reader has closed it)" : "");
    return status;
}

static kw_status drain(void *context, kw_bytes text) {
    console *sink = context;
    sink->unsynced = true;
    for (size_t done = 0; done < text.size;) {
        ptrdiff_t taken =
            sink->system->write(sink->system->context, sink->fd, text.data + done, text.size - done);
        if (taken <= 0) return fail(sink, "write rows to", taken < 0 ? (int)-taken : EIO);
        done += (size_t)taken;
    }
    return KW_OK;
}

static kw_status outcome(const console *sink, kw_error *err) {
    return sink->output.status == KW_OK ? KW_OK : kw_error_copy(err, &sink->failure);
}

static kw_status console_write(void *context, const kw_records *records, kw_error *err) {
    console *sink = context;
    kw_status status = kw_printer_print(&sink->printer, records, &sink->output, err);
    return status == KW_OK ? outcome(sink, err) : status;
}

static kw_status console_commit(void *context, int64_t batch_id, kw_error *err) {
    (void)batch_id;
    console *sink = context;
    kw_output_flush(&sink->output);
    if (sink->output.status == KW_OK && sink->durable && sink->unsynced) {
        /* The failure sticks: Linux reports it once, and a second sync would succeed without the rows. */
        int result = sink->system->sync(sink->system->context, sink->fd);
        if (result < 0) sink->output.status = fail(sink, "sync", -result);
        sink->unsynced = false;
    }
    return outcome(sink, err);
}

static kw_status console_abandon(void *context, int64_t batch_id, kw_error *err) {
    (void)batch_id;
    console *sink = context;
    if (sink->output.status != KW_OK) return KW_OK; /* That was reported when it happened. */
    kw_output_flush(&sink->output);
    return outcome(sink, err);
}

static void console_release(void *context) {
    console *sink = context;
    kw_printer_deinit(&sink->printer);
    kw_free(sink->allocator, sink);
}

kw_status kw_sink_init_console(kw_sink *sink, const kw_config *config, int fd, kw_error *err) {
    kw_sink_init_noop(sink);
    console *self = kw_calloc(config->allocator, 1, sizeof *self);
    if (!self) return kw_error_nomem(err, "the output buffer");
    self->allocator = config->allocator;
    self->system = kw_system_of(config);
    self->fd = fd;
    self->durable = kw_config_given(config, KW_OPT_CHECKPOINT_LOCATION);
    self->output = kw_output_make(self->buffer, sizeof self->buffer, drain, self);

    kw_status status = kw_printer_init(&self->printer, config, err);
    if (status != KW_OK) {
        console_release(self);
        return status;
    }
    *sink = (kw_sink){
        .size = sizeof *sink,
        .context = self,
        .write = console_write,
        .commit = console_commit,
        .abandon = console_abandon,
        .release = console_release,
    };
    return KW_OK;
}
