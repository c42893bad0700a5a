/* Whole files and directories, through the system seam. A KW_ERR_SYSTEM names the path and the cause. */
#ifndef KW_NET_FILE_H
#define KW_NET_FILE_H

#include "base/buffer.h"

#include <kwire/system.h>

/* Appends a file to `out`, whose limit bounds it (KW_ERR_TOO_LARGE). */
KW_MUST_USE kw_status kw_file_read(const kw_system *system, const char *path, kw_buffer *out, kw_error *err);

/* Returns 0 or a negated errno value. Goes on after a signal. */
KW_MUST_USE int kw_file_write_all(const kw_system *system, int fd, kw_bytes bytes);

/*
 * Makes `directory`/`name` appear whole or not at all, and durably: it writes `.name.RANDOM.tmp`, syncs,
 * renames and syncs the directory. Without `replace`, fails if the file exists.
 */
KW_MUST_USE kw_status kw_file_publish(const kw_system *system, const kw_allocator *allocator,
                                      const char *directory, const char *name, kw_bytes contents,
                                      bool replace, kw_error *err);

/* Creates a directory and its parents, durably. It may exist already. */
KW_MUST_USE kw_status kw_directory_make(const kw_system *system, const kw_allocator *allocator,
                                        const char *path, kw_error *err);

KW_MUST_USE kw_status kw_directory_sync(const kw_system *system, const char *path, kw_error *err);

#endif
