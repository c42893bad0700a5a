/* A disk in memory that fails at a chosen operation, and whose power can be cut. */
#ifndef KW_TESTS_DISK_H
#define KW_TESTS_DISK_H

#include "base/buffer.h"

#include <kwire/system.h>

#define DISK_PATH_SIZE 128

typedef struct disk_file {
    char path[DISK_PATH_SIZE], durable_path[DISK_PATH_SIZE]; /* Empty where it has no name. */
    struct disk_file *replaced_by;
    bool is_folder;
    int locked_by;
    kw_buffer data;
    size_t synced;
} disk_file;

typedef struct {
    kw_system system;
    int operations; /* So far. */
    int fail_at;    /* Counted from 1. */
    bool stays_down;
    int random;
    disk_file files[64];
    struct {
        disk_file *file;
        size_t at;
    } open[16];
} disk;

/* Leaves only the folder /out. */
void disk_init(disk *d);
void disk_deinit(disk *d);

disk_file *disk_find(disk *d, const char *path);

/* Each change that was not synced survives or not, by `seed`, apart from the others. Renames are atomic. */
void disk_cut_power(disk *d, unsigned seed);

#endif
