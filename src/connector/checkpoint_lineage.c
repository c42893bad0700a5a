#include "src/connector/checkpoint_lineage.h"

#include "base/error.h"

static kw_entry entry_of(int64_t id) { return (kw_entry){KW_LINEAGE, id}; }

kw_status kw_lineage_load(kw_folder *folder, int64_t id, kw_lineage *out, kw_error *err) {
    kw_status status = kw_folder_read(folder, entry_of(id), err);
    if (status == KW_OK) status = kw_lineage_parse(kw_buffer_bytes(&folder->text), out, err);
    if (status != KW_ERR_CHECKPOINT) return status;
    kw_path path = kw_folder_path(folder, entry_of(id));
    kw_error_prefix(err, "cannot resume from %s: ", path.text);
    kw_error_append(err,
                    ". Restore it from a copy; or remove the checkpoint's folder kwire, and go on without "
                    "knowing whether a topic was re-created or truncated meanwhile");
    return status;
}

static kw_status store(kw_folder *folder, int64_t id, const kw_lineage *lineage, kw_error *err) {
    kw_buffer_clear(&folder->text);
    kw_lineage_write(lineage, &folder->text);
    return kw_folder_add(folder, entry_of(id), err);
}

kw_status kw_lineage_save(kw_checkpoint *checkpoint, kw_bookmark *mark, kw_error *err) {
    if (!checkpoint->durable || mark->lineage_saved) return KW_OK;
    kw_status status = store(&checkpoint->folder, mark->batch_id, &mark->lineage, err);
    mark->lineage_saved = status == KW_OK;
    return status;
}

kw_status kw_lineage_tidy(kw_checkpoint *checkpoint, kw_bookmark *mark, int64_t found, kw_error *err) {
    kw_folder *folder = &checkpoint->folder;
    int64_t id = mark->batch_id;
    kw_shelf_contents files;
    kw_status status = kw_folder_scan(folder, KW_LINEAGE, id, &files, err);
    checkpoint->spare_lineage = files.before;
    if (status == KW_OK && found > id) status = store(folder, id, &mark->lineage, err);
    if (status != KW_OK) return status;
    mark->lineage_saved = found >= id;
    if (mark->stage == KW_STAGE_NEW) return kw_folder_tidy(folder, KW_LINEAGE, 0, -1, err);
    bool tried = mark->ahead.resume.count || mark->ahead.identity.count;
    return kw_folder_tidy(folder, KW_LINEAGE, files.before, tried ? id + 1 : id, err);
}

/* Where reading stopped is true of one batch alone. */
static bool still_holds(const kw_lineage *start, const kw_lineage *end) {
    return start->resume.count == 0 && end->resume.count == 0 &&
           kw_positions_equal(&start->epochs, &end->epochs) &&
           kw_identity_equal(&start->identity, &end->identity);
}

kw_status kw_checkpoint_note(kw_checkpoint *checkpoint, kw_bookmark *mark, kw_error *err) {
    assert(mark->stage == KW_STAGE_PLANNED);
    kw_folder *folder = &checkpoint->folder;
    int64_t id = mark->batch_id;
    kw_status status = kw_lineage_save(checkpoint, mark, err);
    if (status != KW_OK || !checkpoint->durable) return status;
    if (still_holds(&mark->lineage, &mark->ahead)) {
        status = kw_folder_move(folder, entry_of(id), entry_of(id + 1), err);
        if (status != KW_END) return status;
    }
    /* The file of the batch's start stays for a replay, in place of the one before it. */
    status = store(folder, id + 1, &mark->ahead, err);
    if (status != KW_OK) return status;
    if (checkpoint->spare_lineage >= 0) kw_folder_remove(folder, entry_of(checkpoint->spare_lineage));
    checkpoint->spare_lineage = id;
    return KW_OK;
}
