#ifndef KW_BASE_LOG_H
#define KW_BASE_LOG_H

#include "base/util.h"

typedef struct kw_logger {
    kw_log_fn *write; /* NULL for silence. */
    void *context;
    kw_log_level level;
} kw_logger;

/* Warnings to standard error. */
kw_logger kw_logger_default(void);

void kw_log(const kw_logger *logger, kw_log_level level, const char *format, ...) KW_PRINTF(3, 4);

#endif
