/*
 * usage: own_sink FAIL_AFTER_ROWS [OPTION VALUE]...
 * A batch read into a sink that does not fork. Prints each call, and aborts if one is on another thread.
 */
#include <inttypes.h>
#include <kwire/kwire.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    pthread_t caller;
    int64_t rows_left;
} state;

static void note(void *context, const char *call, int64_t number) {
    if (!pthread_equal(pthread_self(), ((state *)context)->caller)) abort();
    printf("%s %" PRId64 "\n", call, number);
}

static void log_line(void *context, kw_log_level level, const char *line) {
    (void)line;
    note(context, "log", level);
}

static kw_status write_rows(void *context, const kw_records *records, kw_error *err) {
    state *s = context;
    if (s->rows_left <= 0) {
        (void)snprintf(err->message, sizeof err->message, "the sink is full");
        return KW_ERR_SYSTEM;
    }
    s->rows_left -= (int64_t)records->count;
    char name[32];
    (void)snprintf(name, sizeof name, "row %" PRId32, records->partition);
    for (size_t i = 0; i < records->count; i++) note(s, name, records->items[i].offset);
    return KW_OK;
}

#define BATCH_CALL(name)                                                    \
    static kw_status name(void *context, int64_t batch_id, kw_error *err) { \
        (void)err;                                                          \
        note(context, #name, batch_id);                                     \
        return KW_OK;                                                       \
    }
BATCH_CALL(begin)
BATCH_CALL(commit)
BATCH_CALL(abandon)

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    state s = {pthread_self(), strtoll(argv[1], NULL, 10)};
    kw_sink sink = {sizeof sink,       &s, .begin = begin, .write = write_rows, .commit = commit,
                    .abandon = abandon};
    kw_error err;
    kw_config *config;
    kw_query *query = NULL;
    kw_status status = kw_config_new(NULL, &config, &err);
    if (status == KW_OK) kw_config_set_log(config, KW_LOG_DEBUG, log_line, &s);
    for (int i = 2; status == KW_OK && i + 1 < argc; i += 2)
        status = kw_config_set(config, argv[i], argv[i + 1], &err);
    if (status == KW_OK) status = kw_query_new(config, KW_QUERY_READ, &query, &err);
    if (status == KW_OK) status = kw_query_run(query, &sink, &err);
    kw_query_free(query);
    kw_config_free(config);
    if (status != KW_OK) (void)fprintf(stderr, "%s\n", err.message);
    return status != KW_OK;
}
