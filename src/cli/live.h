/* The line at the foot of a terminal that shows a query's progress. */
#ifndef KW_CLI_LIVE_H
#define KW_CLI_LIVE_H

#include "src/cli/cli.h"

#include <pthread.h>

typedef struct {
    kw_system system;     /* The default, but its writes make room first. */
    pthread_mutex_t lock; /* Rows and log lines can come from any of the query's threads. */
    bool shown;
    bool mid_row;    /* The terminal's last line holds part of a row. */
    bool piped;      /* Standard output goes to a program, which may print to this terminal too. */
    int64_t draw_at; /* Not before. */
    int64_t rate_since, rate_rows;
    double rate; /* Rows a second, or negative until there is a measure. */
} kw_live;

/*
 * Returns false if no line is wanted. Otherwise routes the config's writes and log through `live`, which
 * must then outlive all that is made from it, and be ended.
 */
bool kw_live_begin(kw_live *live, const kw_invocation *call);

/* A kw_progress_fn, whose context is the kw_live. */
void kw_live_show(void *context, const kw_progress *progress);

/* Clears the line, and gives the config its own writes and log back. */
void kw_live_end(kw_live *live, const kw_invocation *call);

#endif
