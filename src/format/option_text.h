/* Small text files, however an editor saved them. */
#ifndef KW_FORMAT_OPTION_TEXT_H
#define KW_FORMAT_OPTION_TEXT_H

#include "base/buffer.h"

/*
 * Appends `raw` to `out` as UTF-8 with LF line ends and no byte order mark. `raw` is UTF-8, UTF-16 or, if it
 * is neither, Latin-1. Returns what is wrong with it, or NULL; `out->status` tells of exhausted memory.
 */
const char *kw_option_text_decode(kw_bytes raw, kw_buffer *out);

/* Adds one UTF-16 unit. `*high` starts at 0 and holds half a pair; false if the halves do not match. */
bool kw_option_text_put_unit(kw_buffer *out, uint32_t *high, uint32_t unit);

#endif
