/* The files that `progress` and `metrics` name. Rows do not depend on them, so they are never synced. */
#ifndef KW_CONNECTOR_PROGRESS_FILE_H
#define KW_CONNECTOR_PROGRESS_FILE_H

#include "base/buffer.h"
#include "base/config.h"

typedef struct {
    const kw_config *config;
    kw_option_id option; /* KW_OPT_PROGRESS is appended to, and KW_OPT_METRICS replaced. */
    const char *path;    /* NULL if the option is not set. */
    int fd;              /* Or negative. */
    bool torn;           /* The last line that was appended lacks its end. */
    bool failing;
} kw_progress_file;

/* Touches no file. Close after a failure too. */
KW_MUST_USE kw_status kw_progress_file_init(kw_progress_file *file, const kw_config *config,
                                            kw_option_id option, kw_error *err);

/* KW_ERR_CONFIG if the path cannot be written to. Keeps what the file holds. */
KW_MUST_USE kw_status kw_progress_file_open(kw_progress_file *file, kw_error *err);
void kw_progress_file_close(kw_progress_file *file);

/* Appends `text`, or puts it in place atomically. The first failure in a row is a warning. */
void kw_progress_file_put(kw_progress_file *file, const kw_buffer *text);

#endif
