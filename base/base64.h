/* Base64 with the standard alphabet (RFC 4648, section 4). */
#ifndef KW_BASE_BASE64_H
#define KW_BASE_BASE64_H

#include "base/util.h"

static inline size_t kw_base64_size(size_t bytes) { return (bytes + 2) / 3 * 4; }

/* Writes kw_base64_size() characters, padding included, and returns their end. */
uint8_t *kw_base64_encode(uint8_t *out, kw_bytes data);

/*
 * `out` holds `text.size` bytes, and may be the text itself. Padding may be left out. False for anything
 * else that no encoder writes: white space, misplaced padding, bits left over.
 */
KW_MUST_USE bool kw_base64_decode(kw_bytes text, uint8_t *out, size_t *size);

#endif
