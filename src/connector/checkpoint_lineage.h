/*
 * The folder `kwire/`. File N holds the lineage of the start of batch N, and of the batches back to the file
 * before it. While nothing changes, a batch only renames the newest file, without a sync: if that is lost,
 * the file looks older than it is, as when Spark has run on, and less is concluded from it.
 */
#ifndef KW_CONNECTOR_CHECKPOINT_LINEAGE_H
#define KW_CONNECTOR_CHECKPOINT_LINEAGE_H

#include "src/connector/checkpoint.h"

/* Reads file `id`. KW_END if there is none. A KW_ERR_CHECKPOINT names it. */
KW_MUST_USE kw_status kw_lineage_load(kw_folder *folder, int64_t id, kw_lineage *out, kw_error *err);

/* Writes the lineage of the bookmark's start, unless that is on disk. */
KW_MUST_USE kw_status kw_lineage_save(kw_checkpoint *checkpoint, kw_bookmark *mark, kw_error *err);

/* Removes the files that the bookmark has no use for. `found` is the one it was loaded from, or -1. */
KW_MUST_USE kw_status kw_lineage_tidy(kw_checkpoint *checkpoint, kw_bookmark *mark, int64_t found,
                                      kw_error *err);

#endif
