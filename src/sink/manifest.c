#include "src/sink/manifest.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/json.h"
#include "base/sorted.h"

#define VERSION_WRITTEN 1
#define TOPIC_SIZE_MAX 2048

static int compare(const void *left, const void *right) {
    const kw_span *a = left, *b = right;
    int order = strcmp(a->topic, b->topic);
    return order ? order : KW_ORDER(a->partition, b->partition);
}

const kw_span *kw_spans_find(const kw_spans *spans, const kw_span *partition) {
    size_t at;
    bool found = kw_search(partition, spans->items, spans->count, sizeof(kw_span), compare, &at);
    return found ? &spans->items[at] : NULL;
}

bool kw_spans_cover(kw_spans *spans, const kw_span *span) {
    size_t at;
    if (kw_search(span, spans->items, spans->count, sizeof *span, compare, &at)) {
        spans->items[at].first = KW_MIN(spans->items[at].first, span->first);
        spans->items[at].last = KW_MAX(spans->items[at].last, span->last);
        return true;
    }
    kw_span *items =
        kw_grow(spans->allocator, spans->items, &spans->capacity, spans->count + 1, sizeof *span);
    if (!items) return false;
    spans->items = items;
    char *topic = kw_text_copy(spans->allocator, kw_bytes_of(span->topic));
    if (!topic) return false;
    memmove(items + at + 1, items + at, (spans->count++ - at) * sizeof *span);
    items[at] = (kw_span){topic, span->partition, span->first, span->last};
    return true;
}

static void free_spans(kw_spans *spans) {
    for (size_t i = 0; i < spans->count; i++) kw_free(spans->allocator, spans->items[i].topic);
    kw_free(spans->allocator, spans->items);
}

void kw_manifest_deinit(kw_manifest *manifest) {
    free_spans(&manifest->rows);
    free_spans(&manifest->ahead);
    *manifest = kw_manifest_make(manifest->rows.allocator);
}

static void write_spans(const char *name, const kw_spans *spans, kw_buffer *out) {
    kw_buffer_printf(out, ",\"%s\":[", name);
    for (size_t i = 0; i < spans->count; i++) {
        const kw_span *span = &spans->items[i];
        kw_buffer_append_text(out, i ? ",[" : "[");
        kw_json_write_string(out, kw_bytes_of(span->topic));
        kw_buffer_printf(out, ",%" PRId32 ",%" PRId64 ",%" PRId64 "]", span->partition, span->first,
                         span->last);
    }
    kw_buffer_append_text(out, "]");
}

void kw_manifest_write(const kw_manifest *manifest, kw_buffer *out) {
    kw_buffer_printf(out, "{\"version\":%d,\"batchId\":%" PRId64 ",\"files\":%" PRId64, VERSION_WRITTEN,
                     manifest->batch_id, manifest->files);
    write_spans("rows", &manifest->rows, out);
    write_spans("ahead", &manifest->ahead, out);
    kw_buffer_append_text(out, "}\n");
}

/* Reads the fields in the order in which they are written. The status is sticky. */
typedef struct {
    kw_json json;
    kw_status status;
} reader;

static bool require(reader *r, bool holds) {
    if (!holds && r->status == KW_OK) r->status = KW_ERR_INPUT;
    return r->status == KW_OK;
}

static void take(reader *r, kw_json_kind kind) { require(r, kw_json_next(&r->json).kind == kind); }

static reader *field(reader *r, const char *name) {
    kw_json_token key = kw_json_next(&r->json);
    require(r, key.kind == KW_JSON_KEY && kw_json_is(key, name));
    return r;
}

static int64_t take_number(reader *r, int64_t most) {
    int64_t number = 0;
    return require(r, kw_json_integer(kw_json_next(&r->json), &number) && number >= 0 && number <= most)
               ? number
               : 0;
}

static void take_spans(reader *r, kw_spans *out) {
    take(r, KW_JSON_ARRAY);
    for (kw_json_kind kind; (kind = kw_json_next(&r->json).kind) != KW_JSON_CLOSE;) {
        char topic[TOPIC_SIZE_MAX];
        kw_json_token name = kw_json_next(&r->json);
        if (!require(r,
                     kind == KW_JSON_ARRAY && name.kind == KW_JSON_STRING && name.text.size < sizeof topic))
            return;
        topic[kw_json_unescape(name, (uint8_t *)topic)] = '\0';
        kw_span span = {.topic = topic, .partition = (int32_t)take_number(r, INT32_MAX)};
        span.first = take_number(r, INT64_MAX);
        span.last = take_number(r, INT64_MAX);
        take(r, KW_JSON_CLOSE);
        if (r->status == KW_OK && !kw_spans_cover(out, &span)) r->status = KW_ERR_NOMEM;
    }
}

kw_status kw_manifest_parse(kw_bytes text, kw_manifest *out, kw_error *err) {
    reader r = {.status = KW_OK};
    kw_json_init(&r.json, text.size ? text : kw_bytes_of(""));
    take(&r, KW_JSON_OBJECT);
    int64_t version = take_number(field(&r, "version"), INT64_MAX);
    if (r.status == KW_OK && version != VERSION_WRITTEN)
        return kw_error_set(err, KW_ERR_INPUT, "it has version %" PRId64 ", which needs a later kwire",
                            version);
    out->batch_id = take_number(field(&r, "batchId"), INT64_MAX);
    out->files = take_number(field(&r, "files"), KW_MANIFEST_FILES_MAX);
    take_spans(field(&r, "rows"), &out->rows);
    take_spans(field(&r, "ahead"), &out->ahead);
    take(&r, KW_JSON_CLOSE);
    take(&r, KW_JSON_DONE);
    if (r.status == KW_ERR_NOMEM) return kw_error_nomem(err, "a manifest");
    if (r.status == KW_OK) return KW_OK;
    return kw_error_set(err, KW_ERR_INPUT, "it is damaged; restore it, or write to another folder");
}
