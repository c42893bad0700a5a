#include "disk.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define EACH_FILE(d, f) for (disk_file *f = (d)->files; f < (d)->files + KW_COUNT_OF((d)->files); f++)

static bool fails(disk *d) {
    d->operations++;
    return d->fail_at && (d->stays_down ? d->operations >= d->fail_at : d->operations == d->fail_at);
}

static void name(char out[DISK_PATH_SIZE], const char *path) {
    if (snprintf(out, DISK_PATH_SIZE, "%s", path) >= DISK_PATH_SIZE) abort();
}

static bool is_in(const char *path, const char *folder) {
    const char *slash = strrchr(path, '/');
    return slash && strlen(folder) == (size_t)(slash - path) && strncmp(path, folder, strlen(folder)) == 0;
}

disk_file *disk_find(disk *d, const char *path) {
    EACH_FILE(d, f) if (strcmp(f->path, path) == 0) return f;
    return NULL;
}

static disk_file *create(disk *d, const char *path) {
    disk_file *f = d->files;
    while (f->path[0] || f->durable_path[0] || f->locked_by)
        cr_assert(++f < d->files + KW_COUNT_OF(d->files));
    kw_buffer_deinit(&f->data);
    *f = (disk_file){.data = kw_buffer_make(NULL, SIZE_MAX)};
    name(f->path, path);
    return f;
}

static int disk_open(void *context, const char *path, kw_open_mode mode) {
    disk *d = context;
    if (fails(d)) return -ENOSPC;
    disk_file *f = disk_find(d, path);
    if (!f && mode == KW_OPEN_READ) return -ENOENT;
    if (!f) f = create(d, path);
    if (mode == KW_OPEN_REPLACE) f->data.size = f->synced = 0;
    int fd = 1;
    while (d->open[fd].file) cr_assert(++fd < (int)KW_COUNT_OF(d->open));
    d->open[fd].file = f;
    d->open[fd].at = 0;
    return fd;
}

static int disk_close(void *context, int fd) {
    disk *d = context;
    cr_assert(d->open[fd].file);
    if (d->open[fd].file->locked_by == fd) d->open[fd].file->locked_by = 0;
    d->open[fd].file = NULL;
    return fails(d) ? -ENOSPC : 0;
}

static ptrdiff_t disk_read(void *context, int fd, void *out, size_t size) {
    disk *d = context;
    if (fails(d)) return -EIO;
    const kw_buffer *data = &d->open[fd].file->data;
    size = KW_MIN(size, data->size - d->open[fd].at);
    if (size) memcpy(out, data->data + d->open[fd].at, size);
    d->open[fd].at += size;
    return (ptrdiff_t)size;
}

static ptrdiff_t disk_write(void *context, int fd, const void *data, size_t size) {
    disk *d = context;
    if (fails(d)) return -ENOSPC;
    if (size > 20) size -= size / 4;
    kw_buffer_append(&d->open[fd].file->data, data, size);
    return (ptrdiff_t)size;
}

static void settle(disk *d, disk_file *file) {
    name(file->durable_path, file->path);
    EACH_FILE(d, f) if (f->replaced_by == file) f->durable_path[0] = '\0', f->replaced_by = NULL;
}

static int disk_sync(void *context, int fd) {
    disk *d = context;
    if (fails(d)) return -ENOSPC;
    disk_file *synced = d->open[fd].file;
    synced->synced = synced->data.size;
    EACH_FILE(d, f) if (is_in(f->path[0] ? f->path : f->durable_path, synced->path)) settle(d, f);
    return 0;
}

static int disk_lock(void *context, int fd) {
    disk *d = context;
    if (fails(d)) return -ENOLCK;
    if (d->open[fd].file->locked_by) return -EAGAIN;
    d->open[fd].file->locked_by = fd;
    return 0;
}

static int disk_rename(void *context, const char *from, const char *to, bool replace) {
    disk *d = context;
    if (fails(d)) return -ENOSPC;
    disk_file *moved = disk_find(d, from), *old = disk_find(d, to);
    if (!moved) return -ENOENT;
    if (old && !replace) return -EEXIST;
    if (old) old->path[0] = '\0', old->replaced_by = moved;
    name(moved->path, to);
    return 0;
}

static int disk_remove(void *context, const char *path) {
    disk *d = context;
    if (fails(d)) return -EIO;
    EACH_FILE(d, f) if (is_in(f->path, path)) return -ENOTEMPTY;
    disk_file *f = disk_find(d, path);
    if (f) f->path[0] = '\0';
    return f ? 0 : -ENOENT;
}

static int disk_make_directory(void *context, const char *path) {
    disk *d = context;
    if (fails(d)) return -ENOSPC;
    if (disk_find(d, path)) return -EEXIST;
    create(d, path)->is_folder = true;
    return 0;
}

static int disk_list(void *context, const char *path, void (*each)(void *, const char *), void *state) {
    disk *d = context;
    cr_assert_str_neq(path, "/out", "listing the folder costs as much as it has files");
    if (fails(d)) return -EIO;
    EACH_FILE(d, f) if (is_in(f->path, path)) each(state, strrchr(f->path, '/') + 1);
    return 0;
}

static int disk_random(void *context, void *out, size_t size) {
    memset(out, ++((disk *)context)->random, size);
    return 0;
}

void disk_init(disk *d) {
    *d = (disk){.system = {.size = sizeof d->system,
                           .context = d,
                           .random = disk_random,
                           .read = disk_read,
                           .close = disk_close,
                           .open = disk_open,
                           .write = disk_write,
                           .sync = disk_sync,
                           .lock = disk_lock,
                           .rename = disk_rename,
                           .remove = disk_remove,
                           .make_directory = disk_make_directory,
                           .list = disk_list}};
    disk_file *out = create(d, "/out");
    out->is_folder = true;
    settle(d, out);
}

void disk_deinit(disk *d) {
    for (size_t fd = 0; fd < KW_COUNT_OF(d->open); fd++) cr_assert_null(d->open[fd].file, "left open");
    EACH_FILE(d, f) kw_buffer_deinit(&f->data);
}

/* Seed 0 keeps nothing. */
static bool survives(unsigned seed, unsigned *state) {
    *state = *state * 1103515245 + 12345;
    return seed && *state >> 20 & 1;
}

static void lose_contents(disk *d, const char *folder) {
    EACH_FILE(d, f) if (is_in(f->durable_path, folder)) f->durable_path[0] = '\0';
}

void disk_cut_power(disk *d, unsigned seed) {
    unsigned state = seed * 2654435761U;
    EACH_FILE(d, f) if (survives(seed, &state) && !f->replaced_by) settle(d, f);
    EACH_FILE(d, f) if (f->is_folder && f->path[0] && !f->durable_path[0]) lose_contents(d, f->path);
    EACH_FILE(d, f) {
        name(f->path, f->durable_path);
        f->replaced_by = NULL;
        f->synced += survives(seed, &state) ? (f->data.size - f->synced) / 2 : 0;
        f->data.size = f->synced;
    }
}
