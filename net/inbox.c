#include "net/inbox.h"

static kw_status receive(kw_inbox *inbox, kw_stream *stream, uint8_t *out, size_t room, size_t *count,
                         kw_error *err) {
    if (inbox->drained) return KW_AGAIN;
    size_t got = 0;
    kw_status status = stream->methods->read(stream, out, room, &got, err);
    inbox->drained = got < room;
    *count += got;
    return status;
}

kw_status kw_inbox_prefix(kw_inbox *inbox, kw_stream *stream, uint32_t *prefix, kw_error *err) {
    while (inbox->ahead_end - inbox->ahead_at < sizeof *prefix) {
        inbox->ahead_end -= inbox->ahead_at;
        memmove(inbox->ahead, inbox->ahead + inbox->ahead_at, inbox->ahead_end);
        inbox->ahead_at = 0;
        kw_status status = receive(inbox, stream, inbox->ahead + inbox->ahead_end,
                                   sizeof inbox->ahead - inbox->ahead_end, &inbox->ahead_end, err);
        if (status != KW_OK) return status;
    }
    *prefix = 0;
    for (size_t i = 0; i < sizeof *prefix; i++) *prefix = *prefix << 8 | inbox->ahead[inbox->ahead_at++];
    return KW_OK;
}

kw_status kw_inbox_fill(kw_inbox *inbox, kw_stream *stream, kw_error *err) {
    size_t ahead = KW_MIN(inbox->ahead_end - inbox->ahead_at, inbox->size - inbox->filled);
    memcpy(inbox->block.data + inbox->filled, inbox->ahead + inbox->ahead_at, ahead);
    inbox->ahead_at += ahead;
    inbox->filled += ahead;

    kw_status status = KW_OK;
    while (status == KW_OK && inbox->filled < inbox->size)
        status = receive(inbox, stream, inbox->block.data + inbox->filled, inbox->size - inbox->filled,
                         &inbox->filled, err);
    return status;
}
