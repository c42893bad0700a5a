/* What `read` and `stream` share. */
#include "src/cli/live.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool output_ends_mid_line(void) {
    struct stat file;
    if (fstat(STDOUT_FILENO, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0) return false;
    int fd = open("/proc/self/fd/1", O_RDONLY | O_CLOEXEC); /* The shell opened it only for writing. */
    if (fd < 0) return false;
    char last;
    bool cut = pread(fd, &last, 1, file.st_size - 1) == 1 && last != '\n';
    close(fd);
    return cut;
}

/*
 * A crash or a full disk can leave half a row, and the next row would be lost by joining it. This is a sink's
 * `begin` because by then the checkpoint is locked, so no other run is in the middle of a row.
 */
static kw_status end_cut_row(void *context, int64_t batch_id, kw_error *err) {
    (void)context;
    (void)batch_id;
    if (!output_ends_mid_line() || write(STDOUT_FILENO, "\n", 1) == 1) return KW_OK;
    return kw_cli_fail(err, KW_ERR_SYSTEM, "cannot write rows to standard output: %s", strerror(errno));
}

static bool prints_lines(const kw_config *config) {
    const char *to = kw_config_get(config, "to"), *template = kw_config_get(config, "formatString");
    if (to && strcmp(to, "-") != 0) return false;
    if (!template) return true;
    size_t end = strlen(template), slashes = 0;
    if (end == 0) return false;
    while (slashes + 1 < end && template[end - 2 - slashes] == '\\') slashes++;
    return template[end - 1] == (slashes % 2 ? 'n' : '\n');
}

static kw_status run(const kw_config *config, kw_query_kind kind, kw_live *live, kw_error *err) {
    kw_query *query;
    kw_status status = kw_query_new(config, kind, &query, err);
    if (status != KW_OK) return status;
    if (live) kw_query_set_progress(query, kw_live_show, live);

    kw_sink sink = {0};
    status = kw_sink_init_named(&sink, config, err);
    if (status == KW_OK) {
        if (kind == KW_QUERY_STREAM && kw_config_get(config, "checkpointLocation") && prints_lines(config))
            sink.begin = end_cut_row;
        kw_cli_catch_signals(NULL, query);
        status = kw_query_run(query, &sink, err);
        kw_cli_catch_signals(NULL, NULL);
    }
    kw_sink_deinit(&sink);
    kw_query_free(query);
    return status;
}

kw_status kw_cli_run_query(const kw_invocation *call, kw_query_kind kind, kw_error *err) {
    kw_live live;
    if (!kw_live_begin(&live, call)) return run(call->config, kind, NULL, err);
    kw_status status = run(call->config, kind, &live, err);
    kw_live_end(&live, call);
    return status;
}
