#include "net/outbox.h"

#include "base/error.h"

kw_status kw_outbox_put(kw_outbox *outbox, const kw_api *api, int16_t version, int32_t correlation_id,
                        const char *client_id, void *request, kw_error *err) {
    assert(kw_outbox_empty(outbox));
    kw_buffer_clear(&outbox->encoded);
    kw_splices splices = {.items = outbox->splices, .capacity = KW_COUNT_OF(outbox->splices)};
    kw_status status = kw_request_encode(api, version, correlation_id, kw_bytes_of(client_id), request,
                                         &outbox->encoded, &splices);
    if (status == KW_ERR_NOMEM) return kw_error_nomem(err, "a request");
    if (status != KW_OK)
        return kw_error_set(err, status, "a %s request exceeds memoryLimit, or has a name over 32767 bytes",
                            api->name);
    outbox->splice_count = splices.count;
    outbox->sent = 0;
    outbox->size = outbox->encoded.size;
    for (size_t i = 0; i < splices.count; i++) outbox->size += splices.items[i].bytes.size;
    return KW_OK;
}

typedef struct {
    kw_bytes parts[2 * KW_OUTBOX_SPLICES + 1];
    size_t count;
    size_t skip; /* Bytes already sent that are still to be passed over. */
} gather;

static void add(gather *g, kw_bytes part) {
    size_t skipped = KW_MIN(g->skip, part.size);
    g->skip -= skipped;
    if (skipped < part.size) g->parts[g->count++] = (kw_bytes){part.data + skipped, part.size - skipped};
}

kw_status kw_outbox_flush(kw_outbox *outbox, kw_stream *stream, kw_error *err) {
    if (kw_outbox_empty(outbox)) return KW_OK;
    gather g;
    g.count = 0;
    g.skip = outbox->sent;
    size_t at = 0;
    for (size_t i = 0; i < outbox->splice_count; at = outbox->splices[i++].at) {
        add(&g, (kw_bytes){outbox->encoded.data + at, outbox->splices[i].at - at});
        add(&g, outbox->splices[i].bytes);
    }
    add(&g, (kw_bytes){outbox->encoded.data + at, outbox->encoded.size - at});

    size_t sent = 0;
    kw_status status = stream->methods->write(stream, g.parts, g.count, &sent, err);
    outbox->sent += sent;
    return status == KW_OK && !kw_outbox_empty(outbox) ? KW_AGAIN : status;
}
