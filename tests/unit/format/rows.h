/* What the tests of rows share. */
#ifndef KW_TESTS_ROWS_H
#define KW_TESTS_ROWS_H

#include "base/buffer.h"
#include "base/config.h"

#include <criterion/criterion.h>

#define BYTES(literal) \
    { (const uint8_t *)(literal), sizeof(literal) - 1 }

/* Names and values in turn. */
typedef const char *row_options[7];

static inline void collect_warning(void *context, kw_log_level level, const char *line) {
    (void)level;
    kw_buffer_printf(context, "%s\n", line);
}

/* `options` ends with NULL. `warnings` may be NULL. */
static inline kw_config *row_config(const char *const *options, kw_buffer *warnings) {
    kw_config *config;
    kw_error err;
    cr_assert_eq(kw_config_new(NULL, &config, &err), KW_OK);
    for (; *options; options += 2)
        cr_assert_eq(kw_config_set(config, options[0], options[1], &err), KW_OK, "%s", err.message);
    kw_config_set_log(config, KW_LOG_WARNING, warnings ? collect_warning : NULL, warnings);
    return config;
}

/* Tells null from empty. */
static inline bool same_field(kw_bytes a, kw_bytes b) {
    return a.data && b.data ? kw_bytes_equal(a, b) : a.data == b.data;
}

#endif
