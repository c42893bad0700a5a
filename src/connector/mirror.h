/* `commitOffsets`: a copy of a stream's position in a consumer group. A failure is only a warning. */
#ifndef KW_CONNECTOR_MIRROR_H
#define KW_CONNECTOR_MIRROR_H

#include "src/connector/source.h"

typedef struct {
    kw_source *source;
    const kw_positions *position;
    char *group;       /* NULL unless it is started. */
    kw_lookup *commit; /* The one that is under way, or NULL. */
    bool moved;        /* Set this when the position changes. */
    kw_time due;       /* For a repeat of the last commit. */
    kw_error failure;  /* Of the last commit; its status is KW_OK if there was none. */
} kw_mirror;

/* Refuses an empty group id, and warns of group options that have no effect. */
KW_MUST_USE kw_status kw_mirror_check_options(const kw_config *config, kw_error *err);

/* `mirror` is zeroed, and stays so without `commitOffsets`. `position` is borrowed until the close. */
KW_MUST_USE kw_status kw_mirror_start(kw_mirror *mirror, kw_source *source, const char *query_id,
                                      const kw_positions *position, kw_error *err);

/* Takes a commit's outcome, and starts the next if one is due. Never waits, and does not step the client. */
void kw_mirror_tend(kw_mirror *mirror);

/* Waits a few seconds at most for the group to have the position. Leaves the mirror zeroed. */
void kw_mirror_close(kw_mirror *mirror);

#endif
