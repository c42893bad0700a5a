/* Java's .properties syntax, over text that kw_option_text_decode() has cleaned. */
#ifndef KW_FORMAT_PROPERTIES_H
#define KW_FORMAT_PROPERTIES_H

#include "base/buffer.h"

typedef struct {
    kw_bytes rest;
    size_t lines_taken;
    size_t line;       /* Where the latest entry starts, from 1. */
    size_t loose_line; /* The latest line that ends in a backslash and a space, which joins nothing; or 0. */
    const char *fault;
} kw_properties;

/*
 * Appends the next entry to `name` and `value`, neither of which needs more room than the text. False at the
 * end, or with `fault` set.
 */
bool kw_properties_next(kw_properties *file, kw_buffer *name, kw_buffer *value);

#endif
