#include "src/cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_SIZE = 128 * 1024, GRACE_S = 5 };

typedef struct {
    kw_client *client;
    kw_writer *writer;
    kw_lookup *greeting; /* Finds a wrong address even if no row comes. */
    bool transactional;
    bool cut_short; /* Some input was never taken, so the client's counts leave it out. */
} job;

static bool is_stdin(const char *path) { return strcmp(path, "-") == 0; }

static kw_status unreadable(const char *name, int cause, kw_error *err) {
    return kw_cli_fail(err, KW_ERR_INPUT, "cannot read %s: %s", name, strerror(cause));
}

/* Opens nothing, since opening and closing a named pipe would cut off whoever writes to it. */
static kw_status check_input(const char *path, kw_error *err) {
    struct stat file;
    if (is_stdin(path)) return KW_OK;
    if (stat(path, &file) != 0 || faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) != 0)
        return unreadable(path, errno, err);
    if (S_ISDIR(file.st_mode)) return unreadable(path, EISDIR, err);
    return S_ISSOCK(file.st_mode) ? unreadable(path, ENXIO, err) : KW_OK;
}

/* Keeps the client going until `fd` has bytes, so that lingering rows leave and failures show. */
static kw_status await_input(job *j, int fd, kw_error *err) {
    for (;;) {
        struct pollfd watched[] = {{fd, POLLIN, 0}, {kw_client_fd(j->client), POLLIN, 0}};
        int timeout_ms = kw_client_timeout(j->client);
        int ready = poll(watched, 2, timeout_ms);
        if (kw_cli_signal()) return KW_INTERRUPTED;
        if (ready < 0 && errno != EINTR)
            return kw_cli_fail(err, KW_ERR_SYSTEM, "cannot wait for input: %s", strerror(errno));

        if (watched[1].revents || ready == 0 || timeout_ms == 0) {
            kw_status status = kw_client_step(j->client, 0, err);
            if (status == KW_OK) status = kw_writer_feed(j->writer, "", 0, err);
            if (status == KW_OK) status = kw_lookup_wait(j->greeting, 0, err);
            if (status != KW_OK && status != KW_AGAIN) return status;
        }
        if (watched[0].revents) return KW_OK;
    }
}

static kw_status feed(job *j, int fd, const char *name, kw_error *err) {
    uint8_t chunk[CHUNK_SIZE];
    kw_status status = kw_writer_begin(j->writer, name, err);
    while (status == KW_OK && (status = await_input(j, fd, err)) == KW_OK) {
        ssize_t size = read(fd, chunk, sizeof chunk);
        if (size == 0) return kw_writer_end(j->writer, err);
        if (size > 0)
            status = kw_writer_feed(j->writer, chunk, (size_t)size, err);
        else if (errno != EINTR && errno != EAGAIN)
            status = unreadable(name, errno, err);
    }
    return status;
}

static kw_status feed_path(job *j, const char *path, kw_error *err) {
    if (is_stdin(path)) return feed(j, STDIN_FILENO, "standard input", err);
    /* O_NONBLOCK: a named pipe that has no writer yet is waited for in poll(). */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return unreadable(path, errno, err);
    kw_status status = feed(j, fd, path, err);
    close(fd);
    return status;
}

/* Waits for the rows that were taken: to the end, or for a short while after a signal, whenever it came. */
static kw_status deliver(job *j, kw_error *err) {
    if (!j->transactional) kw_cli_delay_wake(GRACE_S);
    if (!kw_cli_signal()) return kw_writer_close(j->writer, KW_FOREVER, err);
    /* Ctrl-C also ends the command before a pipe, so an input that has ended may still be cut off. */
    kw_writer_cancel(j->writer);
    kw_status status = kw_client_step(j->client, 1, err); /* Uses up the wake, which would end the close. */
    return kw_writer_close(j->writer, status < 0 ? 0 : GRACE_S * 1000, err);
}

static kw_status fail_with_counts(const job *j, kw_status status, const char *cause, kw_error *err) {
    if (j->transactional)
        return kw_cli_fail(err, status, "%.900s%s", cause,
                           status == KW_ERR_OUTCOME_UNKNOWN ? "" : " (no record is committed)");
    kw_stats stats = {.size = sizeof stats};
    kw_client_stats(j->client, &stats);
    char unsure[64] = "";
    if (stats.records_possibly_written)
        (void)snprintf(unsure, sizeof unsure, ", %" PRIu64 " possibly delivered",
                       stats.records_possibly_written);
    return kw_cli_fail(err, status, "%.820s (records: %" PRIu64 " delivered, %" PRIu64 " not delivered%s%s)",
                       cause, stats.records_written, stats.records_not_written, unsure,
                       j->cut_short ? "; the rest of the input was not sent" : "");
}

static kw_status write_all(job *j, const kw_invocation *call, kw_error *err) {
    kw_status status = call->operand_count ? KW_OK : feed_path(j, "-", err);
    for (size_t i = 0; status == KW_OK && i < call->operand_count; i++)
        status = feed_path(j, call->operands[i], err);
    j->cut_short = status != KW_OK && status != KW_END;
    if (status == KW_OK) status = kw_lookup_wait(j->greeting, KW_FOREVER, err);
    bool cancelled = j->transactional && status != KW_OK && status != KW_END;
    if (cancelled) kw_writer_cancel(j->writer);

    kw_error late = {0};
    kw_status delivery = deliver(j, &late);
    if (cancelled) delivery = KW_OK; /* The abort follows from `status`, and adds nothing to it. */
    if (delivery == KW_ERR_OUTCOME_UNKNOWN) return fail_with_counts(j, delivery, late.message, err);
    if (status >= 0 && kw_cli_signal() && (status == KW_INTERRUPTED || delivery != KW_OK))
        return fail_with_counts(j, KW_INTERRUPTED, "stopped by a signal", err);
    if (delivery >= 0 || delivery == status)
        return status < 0 ? fail_with_counts(j, status, err->message, err) : KW_OK;

    /* The status of a bad row would promise that the rows before it were delivered. */
    if (status < 0) kw_cli_print_error(err);
    return fail_with_counts(j, delivery, late.message, err);
}

static kw_status run(const kw_invocation *call, kw_error *err) {
    kw_status status = KW_OK;
    for (size_t i = 0; status == KW_OK && i < call->operand_count; i++)
        status = check_input(call->operands[i], err);

    job j = {.transactional = kw_config_get(call->config, "kafka.transactional.id") != NULL};
    if (status == KW_OK) status = kw_client_new(call->config, &j.client, err);
    if (status == KW_OK) status = kw_writer_new(j.client, &j.writer, err);
    if (status == KW_OK) status = kw_lookup_metadata(j.client, (const char *[]){NULL}, 0, &j.greeting, err);
    if (status == KW_OK) {
        kw_cli_catch_signals(j.client, NULL);
        status = write_all(&j, call, err);
        kw_cli_catch_signals(NULL, NULL);
    }
    kw_lookup_free(j.greeting);
    kw_writer_free(j.writer);
    kw_client_free(j.client);
    return status;
}

const kw_command kw_command_write = {
    .name = "write",
    .summary = "Send rows from files or standard input to Kafka",
    .usage = "-b BROKERS [-t TOPIC] [OPTION...] [FILE...]",
    .description =
        "Sends each line of the files or of standard input, and succeeds once all are delivered.\n"
        "A row is a JSON object with a value, and perhaps key, headers, topic, partition and timestamp.\n"
        "\n"
        "Examples:\n"
        "  echo '{\"key\":\"k\",\"value\":\"hello\"}' | kwire write -b localhost:9092 -t events\n"
        "  tail -F app.log | kwire write -b localhost:9092 -t logs --format lines -X compression.type=zstd\n"
        "  kwire write -b localhost:9092 -t users -K : users.txt\n",
    .scope = KW_SCOPE_WRITE,
    .topic_option = "topic",
    .takes_operands = true,
    .run = run,
};
