#include "base/log.h"

#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

static void write_to_stderr(void *context, kw_log_level level, const char *line) {
    (void)context;
    (void)level;
    (void)fprintf(stderr, "kwire: warning: %s\n", line);
}

kw_logger kw_logger_default(void) { return (kw_logger){.write = write_to_stderr, .level = KW_LOG_WARNING}; }

void kw_log(const kw_logger *logger, kw_log_level level, const char *format, ...) {
    if (!logger->write || level > logger->level) return;
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    kw_text_sanitize(line);
    logger->write(logger->context, level, line);
}
