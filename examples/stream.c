/*
 * Streams what a topic holds, four offsets at a time, into a sink that sums each batch, and shows the lag.
 * Given a checkpoint folder, each run goes on where the last one ended.
 */
#include <errno.h>
#include <inttypes.h>
#include <kwire/kwire.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    size_t records, bytes;
} totals;

static kw_status begin(void *context, int64_t batch_id, kw_error *err) {
    (void)batch_id, (void)err;
    *(totals *)context = (totals){0};
    return KW_OK;
}

static kw_status add(void *context, const kw_records *records, kw_error *err) {
    (void)err;
    totals *sum = context;
    sum->records += records->count;
    for (size_t i = 0; i < records->count; i++) sum->bytes += records->items[i].value.size;
    return KW_OK;
}

/* The checkpoint passes this batch only if this returns KW_OK. */
static kw_status commit(void *context, int64_t batch_id, kw_error *err) {
    const totals *sum = context;
    printf("batch %" PRId64 ": %zu records, %zu bytes\n", batch_id, sum->records, sum->bytes);
    if (fflush(stdout) == 0) return KW_OK;
    *err = (kw_error){.status = KW_ERR_SYSTEM};
    (void)snprintf(err->message, sizeof err->message, "cannot print: %s", strerror(errno));
    return KW_ERR_SYSTEM;
}

/* `json` is the whole report. Calls without one come in the middle of a batch. */
static void show_lag(void *context, const kw_progress *progress) {
    (void)context;
    if (progress->json) (void)fprintf(stderr, "%" PRId64 " offsets behind\n", progress->lag);
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        (void)fprintf(stderr, "usage: stream BROKERS TOPIC [CHECKPOINT]\n");
        return 2;
    }
    const char *options[][2] = {
        {"kafka.bootstrap.servers", argv[1]}, {"subscribe", argv[2]},
        {"checkpointLocation", argv[3]}, /* NULL leaves an option at its default. */
        {"startingOffsets", "earliest"},      {"maxOffsetsPerTrigger", "4"},
        {"trigger", "availableNow"},
    };
    totals sum;
    kw_sink sink = {.size = sizeof sink, .context = &sum, .begin = begin, .write = add, .commit = commit};
    kw_error err;
    kw_config *config = NULL;
    kw_query *query = NULL;

    kw_status status = kw_config_new(NULL, &config, &err);
    for (size_t i = 0; status == KW_OK && i < sizeof options / sizeof options[0]; i++)
        status = kw_config_set(config, options[i][0], options[i][1], &err);
    if (status == KW_OK) status = kw_query_new(config, KW_QUERY_STREAM, &query, &err);
    if (status == KW_OK) kw_query_set_progress(query, show_lag, NULL);
    if (status == KW_OK) status = kw_query_run(query, &sink, &err);
    if (status < 0) (void)fprintf(stderr, "stream: %s\n", err.message);

    kw_query_free(query);
    kw_config_free(config);
    return status != KW_OK;
}
