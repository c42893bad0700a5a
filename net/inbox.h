/* Cuts a stream into size-prefixed frames. Each gets its whole block before any of it is read. */
#ifndef KW_NET_INBOX_H
#define KW_NET_INBOX_H

#include "net/stream.h"

typedef struct kw_inbox {
    kw_block block;
    size_t size, filled; /* Of the frame in progress. A size of 0: its prefix is not in yet. */
    bool drained;        /* The last read came up short, so another would only cost a system call. */
    size_t ahead_at, ahead_end;
    uint8_t ahead[1024]; /* Read together with a prefix: a small frame takes one read. */
} kw_inbox;

/*
 * Reads until a frame's size is known. Like kw_inbox_fill(), it returns KW_AGAIN when the stream has no more
 * for now, and KW_END if the peer closed it. `*prefix` is unchecked.
 */
KW_MUST_USE kw_status kw_inbox_prefix(kw_inbox *inbox, kw_stream *stream, uint32_t *prefix, kw_error *err);

/* With `size` and `block` set, reads until the frame is whole. */
KW_MUST_USE kw_status kw_inbox_fill(kw_inbox *inbox, kw_stream *stream, kw_error *err);

#endif
