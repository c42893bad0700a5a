/* What the options `format`, `keyDelimiter` and `formatString` mean, for printing and parsing alike. */
#ifndef KW_FORMAT_LAYOUT_H
#define KW_FORMAT_LAYOUT_H

#include "base/buffer.h"
#include "base/config.h"

/* The choices of `format`, in the option's order. */
typedef enum { KW_FORMAT_JSON, KW_FORMAT_LINES } kw_format;

static inline kw_format kw_format_of(const kw_config *config) {
    return (kw_format)kw_config_number(config, KW_OPT_FORMAT);
}

/* Takes one byte or backslash escape off `*text`, which is not empty. An error names `option`. */
KW_MUST_USE kw_status kw_layout_take_byte(const char **text, kw_option_id option, uint8_t *out,
                                          kw_error *err);

/* Appends the bytes of `keyDelimiter`, if it is given. Refuses it unless the format is lines. */
KW_MUST_USE kw_status kw_layout_delimiter(const kw_config *config, kw_buffer *out, kw_error *err);

#endif
