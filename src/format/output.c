#include "src/format/output.h"

static void drain(kw_output *out, kw_bytes text) {
    if (out->status == KW_OK && text.size) out->status = out->drain(out->context, text);
}

void kw_output_flush(kw_output *out) {
    drain(out, (kw_bytes){out->start, (size_t)(out->at - out->start)});
    out->at = out->start;
}

void kw_output_flush_rows(kw_output *out) {
    out->between_rows = true;
    kw_output_flush(out);
    out->between_rows = false;
}

void kw_output_spill(kw_output *out, const void *data, size_t size) {
    kw_output_flush(out);
    if (size > kw_output_left(out)) {
        drain(out, (kw_bytes){data, size});
        return;
    }
    memcpy(out->at, data, size);
    out->at += size;
}
