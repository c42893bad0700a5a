#include "tests/unit/connector/stage.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

#define DISK 100000 /* Added to real descriptors, to tell them from simulated ones. */

stage on;
static kw_system simulated;
static kw_records run_of_rows; /* Consecutive ones that are not yet in `pending`. */
static int64_t run_start;

/* The disk */

static bool is_down(void) {
    on.crashed |= --on.crash_in == 0;
    return on.crashed;
}

static int disk_open(void *c, const char *path, kw_open_mode mode) {
    int fd = mode != KW_OPEN_READ && is_down() ? -EIO : simulated.open(c, path, mode);
    return fd < 0 ? fd : fd + DISK;
}

static ptrdiff_t disk_read(void *c, int fd, void *out, size_t size) {
    return fd < DISK ? simulated.read(c, fd, out, size) : kw_system_default()->read(c, fd - DISK, out, size);
}

static int disk_close(void *c, int fd) {
    return fd < DISK ? simulated.close(c, fd) : kw_system_default()->close(c, fd - DISK);
}

static ptrdiff_t disk_write(void *c, int fd, const void *data, size_t size) {
    return is_down() ? -EIO : simulated.write(c, fd - DISK, data, size);
}

static int disk_sync(void *c, int fd) {
    (void)c, (void)fd;
    on.syncs++;
    return is_down() ? -EIO : 0;
}

static int disk_lock(void *c, int fd) { return simulated.lock(c, fd - DISK); }

static int disk_rename(void *c, const char *from, const char *to, bool replace) {
    return is_down() ? -EIO : simulated.rename(c, from, to, replace);
}

static int disk_remove(void *c, const char *path) { return is_down() ? -EIO : simulated.remove(c, path); }

static int remove_one(const char *path, const struct stat *info, int kind, struct FTW *where) {
    (void)info, (void)kind, (void)where;
    return remove(path);
}

void stage_clear_checkpoint(void) { (void)nftw("ckpt", remove_one, 8, FTW_DEPTH | FTW_PHYS); }

void stage_write(const char *path, const char *quoted) {
    text_box contents = json(quoted);
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(contents.text, file) >= 0 && fclose(file) == 0, "%s", path);
}

/* The sink */

#define APPEND(box, ...) \
    (void)snprintf((box).text + strlen((box).text), sizeof(box).text - strlen((box).text), __VA_ARGS__)

static int64_t elapsed(void) { return on.w->sim->now - on.began; }

static void end_run_of_rows(void) {
    if (run_of_rows.count)
        APPEND(on.pending, " %d:%" PRId64 "-%" PRId64, run_of_rows.partition, run_start,
               run_start + (int64_t)run_of_rows.count - 1);
    run_of_rows.count = 0;
}

static kw_status sink_begin(void *context, int64_t batch_id, kw_error *err) {
    (void)context, (void)err;
    on.pending = (text_box){""};
    run_of_rows.count = 0;
    if (on.on_begin) on.on_begin(batch_id);
    return KW_OK;
}

static kw_status sink_write(void *context, const kw_records *records, kw_error *err) {
    (void)context, (void)err;
    for (size_t i = 0; i < records->count; i++) {
        int64_t offset = records->items[i].offset;
        if (records->partition != run_of_rows.partition || offset != run_start + (int64_t)run_of_rows.count)
            end_run_of_rows();
        if (run_of_rows.count++ == 0) run_start = offset;
        run_of_rows.partition = records->partition;
    }
    on.last_row_ms = elapsed();
    return KW_OK;
}

static kw_status sink_commit(void *context, int64_t batch_id, kw_error *err) {
    (void)context, (void)err;
    end_run_of_rows();
    APPEND(on.rows, "%" PRId64 ":%s;", batch_id, on.pending.text);
    on.last_commit_ms = elapsed();
    return KW_OK;
}

static void sink_interrupt(void *context) {
    (void)context;
    on.interrupts++;
}

/* Runs */

static void on_request(sim *s, const sim_request *request, sim_fault *fault) {
    (void)s, (void)request, (void)fault;
    if (!on.query) return;
    if (on.cue) on.cue(elapsed());
    if (on.stop_after_ms && elapsed() >= on.stop_after_ms) kw_query_stop(on.query);
}

kw_status stage_run(const char *options) {
    world *w = on.w;
    kw_config *shared = w->config;
    cr_assert_eq(kw_config_copy(shared, &w->config, NULL), KW_OK);
    world_set(w, strstr(options, "subscribe") ? "" : "subscribe=t");
    world_set(w, "startingOffsets=earliest checkpointLocation=ckpt");
    world_set(w, options);
    kw_config_set_log(w->config, KW_LOG_NOTICE, collect_line, &on.log);
    on.rows = on.log = (text_box){""};
    on.began = w->sim->now;
    on.syncs = on.interrupts = 0;
    on.crashed = false;
    w->err = (kw_error){0};

    const kw_sink sink = {sizeof sink, .begin = sink_begin, .write = sink_write, .commit = sink_commit,
                          .interrupt = sink_interrupt};
    if (on.fail_allocation) w->sim->failing_allocation = w->sim->allocations + on.fail_allocation;
    kw_status status = kw_query_new(w->config, KW_QUERY_STREAM, &on.query, &w->err);
    if (status == KW_OK) status = kw_query_run(on.query, &sink, &w->err);
    kw_query_free(on.query);
    on.query = NULL;
    kw_config_free(w->config);
    w->config = shared;
    on.stop_after_ms = on.crash_in = 0;
    on.fail_allocation = 0;
    on.cue = NULL;
    on.on_begin = NULL;
    return status;
}

void stage_re_create(void) {
    on.w->topic = sim_create_topic(on.w->sim, "t", 2);
    on.w->log = on.w->topic->partitions;
}

void stage_truncate(int32_t partition, int64_t offset) {
    sim_truncate(&on.w->log[partition], offset);
    sim_move_leader(&on.w->log[partition], 1);
}

void stage_set_up(void) {
    const char *base = getenv("TMPDIR");
    (void)snprintf(on.folder, sizeof on.folder, "%s/kwire-XXXXXX", base ? base : "/tmp");
    cr_assert(mkdtemp(on.folder) && chdir(on.folder) == 0);
    on.w = world_new(1, 1, 2);
    on.w->sim->hook = on_request;
    on.w->sim->end_of_time = on.w->sim->now + 86400000;
    kw_system *system = &on.w->sim->system;
    simulated = *system;
    system->open = disk_open, system->read = disk_read, system->close = disk_close,
    system->write = disk_write;
    system->sync = disk_sync, system->lock = disk_lock, system->rename = disk_rename,
    system->remove = disk_remove;
}

void stage_tear_down(void) {
    world_free(on.w);
    stage_clear_checkpoint();
    (void)rmdir(on.folder);
}
