#include "src/client/lookup.h"
#include "src/client/offsets.h"

typedef struct {
    kw_lookup lookup;
    kw_offsets *questions;
} search;

static void keep_answers(kw_lookup *lookup, const kw_offsets *from) {
    lookup->offsets = kw_arena_alloc(&lookup->arena, from->count, sizeof *lookup->offsets);
    for (size_t i = 0; lookup->offsets && i < from->count; i++, lookup->offset_count++) {
        const kw_offset_question *q = &from->questions[i];
        bool same_topic = i > 0 && q[-1].topic == q->topic;
        lookup->offsets[i] = q->answer;
        lookup->offsets[i].topic = same_topic ? lookup->offsets[i - 1].topic
                                              : kw_arena_text(&lookup->arena, kw_bytes_of(q->topic->name));
    }
}

static kw_time advance(kw_service *service) {
    search *s = (search *)service;
    kw_time due = kw_offsets_advance(s->questions);
    if (!kw_offsets_done(s->questions)) {
        kw_client_wake_at(service->client, due);
        return kw_lookup_check_deadline(&s->lookup, "offsets");
    }
    keep_answers(&s->lookup, s->questions);
    kw_lookup_finish(&s->lookup, kw_error_copy(&s->lookup.failure, &s->questions->failure));
    return KW_NEVER;
}

static void end(kw_lookup *lookup) { kw_offsets_free(((search *)lookup)->questions); }

static kw_status begin(kw_client *client, const kw_offset_api *api, const kw_offset_query *queries,
                       size_t count, kw_lookup **out, kw_error *err) {
    static const kw_service_methods methods = {.advance = advance, .fail = kw_lookup_fail};
    kw_status status = kw_lookup_new(client, sizeof(search), &methods, end, out, err);
    if (status == KW_OK)
        status = kw_offsets_new(client, api, queries, count, &((search *)*out)->questions, err);
    return kw_lookup_keep_if_ok(status, out);
}

kw_status kw_lookup_offsets(kw_client *client, const kw_offset_query *queries, size_t count, kw_lookup **out,
                            kw_error *err) {
    return begin(client, &kw_offsets_by_time, queries, count, out, err);
}

kw_status kw_lookup_epoch_ends(kw_client *client, const kw_offset_query *queries, size_t count,
                               kw_lookup **out, kw_error *err) {
    return begin(client, &kw_offsets_by_epoch, queries, count, out, err);
}
