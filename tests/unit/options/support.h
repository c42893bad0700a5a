/* A fresh config and error for each test. */
#ifndef KW_TESTS_OPTIONS_SUPPORT_H
#define KW_TESTS_OPTIONS_SUPPORT_H

#include "base/config.h"

#include <criterion/criterion.h>

static kw_config *config;
static kw_error err;

static inline void make_config(void) { cr_assert_eq(kw_config_new(NULL, &config, &err), KW_OK); }
static inline void free_config(void) { kw_config_free(config); }

#define expect_refusal(status, part)                                                \
    do {                                                                            \
        cr_expect_eq(status, KW_ERR_CONFIG, "no refusal with: %s", part);           \
        cr_expect(strstr(err.message, part), "<%s> lacks <%s>", err.message, part); \
    } while (0)

#endif
