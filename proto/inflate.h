/* Shows a compressed stream of any size through a window, which is lent by the budget. */
#ifndef KW_PROTO_INFLATE_H
#define KW_PROTO_INFLATE_H

#include "proto/adapter.h"
#include "proto/codec.h"

/* Zero but for `budget` at first. */
typedef struct kw_inflater {
    kw_budget *budget;
    void *states[KW_CODEC_ZSTD + 1]; /* Made when a codec is first met. */
    kw_block block;                  /* The decoder's scratch, and after it the window. */
    size_t scratch_size;

    kw_codec codec;
    kw_bytes input;
    kw_flow flow;
    bool begun;
    uint64_t inflated; /* So far. The window starts with the last `held` of these bytes. */
    size_t held;
} kw_inflater;

void kw_inflater_deinit(kw_inflater *inflater);

/* Gives the window back. The next call must be kw_inflater_open(). */
void kw_inflater_release(kw_inflater *inflater);

/* Turns to a new stream, and ends the views of the last. KW_ERR_UNSUPPORTED or KW_ERR_NOMEM. */
KW_MUST_USE kw_status kw_inflater_open(kw_inflater *inflater, kw_codec codec, kw_bytes input, kw_error *err);

/*
 * Shows the inflated bytes from position `from`, until the next call: `need` or more, unless the stream ends
 * first. `from` is not past what has been shown. The last byte comes only once the stream has ended soundly.
 *
 * KW_AGAIN: the budget has no room now. After that or a failure, the stream must be opened again.
 */
KW_MUST_USE kw_status kw_inflater_show(kw_inflater *inflater, uint64_t from, size_t need, kw_bytes *out,
                                       kw_error *err);

/* Whether what was last shown reaches the end of the stream. */
static inline bool kw_inflater_ended(const kw_inflater *inflater) { return inflater->flow.ended; }

#endif
