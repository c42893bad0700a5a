/* Offsets and options from text, and the warnings that a test caused. */
#ifndef KW_TESTS_CONNECTOR_SUPPORT_H
#define KW_TESTS_CONNECTOR_SUPPORT_H

#include "base/config.h"
#include "src/connector/positions_json.h"

#include <criterion/criterion.h>
#include <stdio.h>

#define EXPECT_HOLDS(text, part) cr_expect(strstr(text, part), "'%s' lacks '%s'", text, part)

typedef struct {
    char text[4096];
} text_box;

/* Single quotes stand for double ones. */
static inline text_box json(const char *quoted) {
    text_box box = {""};
    for (size_t i = 0; quoted[i]; i++) box.text[i] = (char)(quoted[i] == '\'' ? '"' : quoted[i]);
    return box;
}

static inline kw_positions offsets_of(const char *quoted) {
    kw_positions offsets = kw_positions_make(NULL);
    kw_error err;
    text_box box = json(quoted);
    cr_assert_eq(kw_positions_parse(kw_bytes_of(box.text), KW_FORM_OPTION, &offsets, &err), KW_OK, "%s",
                 quoted);
    return offsets;
}

static inline void expect_offsets(const kw_positions *offsets, const char *quoted) {
    kw_buffer written = kw_buffer_make(NULL, SIZE_MAX);
    kw_positions_write(offsets, &written);
    text_box wanted = json(quoted);
    cr_expect_str_eq(kw_buffer_text(&written), wanted.text);
    kw_buffer_deinit(&written);
}

static inline void collect_line(void *context, kw_log_level level, const char *line) {
    (void)level;
    text_box *log = context;
    size_t used = strlen(log->text);
    (void)snprintf(log->text + used, sizeof log->text - used, "%s\n", line);
}

/* `options` are names and values in turn, up to a NULL. */
static inline kw_config *config_of(const char *const *options, text_box *log) {
    kw_config *config;
    kw_error err;
    cr_assert_eq(kw_config_new(NULL, &config, &err), KW_OK);
    kw_config_set_log(config, KW_LOG_NOTICE, log ? collect_line : NULL, log);
    for (; options && options[0]; options += 2) {
        text_box value = json(options[1]);
        cr_assert_eq(kw_config_set(config, options[0], value.text, &err), KW_OK, "%s", err.message);
    }
    return config;
}

#endif
