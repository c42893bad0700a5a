#include "src/client/commit_list.h"

#include "base/sorted.h"
#include "proto/errors.h"

int kw_offset_info_order(const void *a, const void *b) {
    const kw_offset_info *x = a, *y = b;
    int order = strcmp(x->topic, y->topic);
    return order ? order : KW_ORDER(x->partition, y->partition);
}

kw_status kw_commit_list_make(kw_arena *arena, const kw_offset_query *offsets, size_t count,
                              const char *metadata, kw_commit_list *out, kw_error *err) {
    for (size_t i = 0; i < count; i++)
        if (!offsets[i].topic || offsets[i].partition < 0 || offsets[i].at < 0)
            return kw_error_set(err, KW_ERR_USAGE,
                                "a commit has no topic, or a negative partition or offset");
    kw_offset_info *sorted = kw_arena_alloc(arena, count, sizeof *sorted);
    kw_offset_commit_request_topic *topics = kw_arena_alloc(arena, count, sizeof *topics);
    kw_offset_commit_request_partition *partitions = kw_arena_alloc(arena, count, sizeof *partitions);
    metadata = kw_arena_text(arena, kw_bytes_of(metadata ? metadata : ""));
    if (!sorted || !topics || !partitions || !metadata) return kw_error_nomem(err, "offsets to commit");
    for (size_t i = 0; i < count; i++)
        sorted[i] = (kw_offset_info){offsets[i].at, -1, -1, offsets[i].partition, offsets[i].topic, metadata};
    kw_sort(sorted, count, sizeof *sorted, kw_offset_info_order);

    size_t topic_count = 0;
    const char *name = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!name || strcmp(name, sorted[i].topic) != 0) {
            name = kw_arena_text(arena, kw_bytes_of(sorted[i].topic));
            if (!name) return kw_error_nomem(err, "offsets to commit");
            topics[topic_count++] = (kw_offset_commit_request_topic){kw_bytes_of(name), &partitions[i], 0};
        } else if (sorted[i].partition == sorted[i - 1].partition) {
            return kw_error_set(err, KW_ERR_USAGE, "a commit names %s-%" PRId32 " twice", name,
                                sorted[i].partition);
        }
        sorted[i].topic = name;
        topics[topic_count - 1].partition_count++;
        partitions[i] = (kw_offset_commit_request_partition){sorted[i].partition, sorted[i].offset, -1,
                                                             kw_bytes_of(metadata)};
    }
    *out = (kw_commit_list){sorted, count, topics, topic_count};
    return KW_OK;
}

static const char *own_name(const kw_commit_list *list, kw_bytes name) {
    for (size_t i = 0; i < list->topic_count; i++)
        if (kw_bytes_equal(list->topics[i].name, name)) return (const char *)list->topics[i].name.data;
    return NULL;
}

int kw_commit_list_verdict(const kw_commit_list *list, const kw_offset_commit_response *response,
                           const char **topic) {
    size_t count = 0;
    for (size_t t = 0; t < response->topic_count; t++) {
        const kw_offset_commit_response_topic *answer = &response->topics[t];
        for (size_t i = 0; i < answer->partition_count; i++, count++) {
            if (answer->partitions[i].error_code == 0) continue;
            *topic = own_name(list, answer->name);
            return answer->partitions[i].error_code;
        }
    }
    return count == list->count ? 0 : KW_E_UNKNOWN_SERVER_ERROR;
}
