#include "base/alloc.h"
#include "base/error.h"
#include "src/connector/read.h"
#include "src/connector/stream.h"

#include <kwire/query.h>

struct kw_query {
    kw_config *config;
    kw_query_kind kind;
    kw_source source;
    kw_bounds bounds;
    kw_stream_options stream;
    bool has_run;
};

static kw_status configure(kw_query *query, kw_error *err) {
    bool stream = query->kind == KW_QUERY_STREAM;
    kw_status status = kw_source_init(&query->source, query->config, err);
    if (status == KW_OK) status = kw_bounds_init(&query->bounds, query->config, query->kind, err);
    if (status == KW_OK && stream) status = kw_stream_options_parse(query->config, &query->stream, err);
    if (status == KW_OK) kw_config_warn_unused(query->config, stream ? KW_SCOPE_STREAM : KW_SCOPE_READ);
    return status;
}

kw_status kw_query_new(const kw_config *config, kw_query_kind kind, kw_query **out, kw_error *err) {
    *out = NULL;
    if (kind != KW_QUERY_READ && kind != KW_QUERY_STREAM)
        return kw_error_set(err, KW_ERR_USAGE, "%d is not a kw_query_kind", (int)kind);
    kw_query *query = kw_calloc(config->allocator, 1, sizeof *query);
    if (!query) return kw_error_nomem(err, "the query");
    query->kind = kind;
    kw_status status = kw_config_copy(config, &query->config, err);
    if (status != KW_OK) {
        kw_free(config->allocator, query);
        return status;
    }
    status = configure(query, err);
    if (status == KW_OK) {
        *out = query;
    } else {
        kw_query_free(query);
    }
    return status;
}

kw_status kw_query_run(kw_query *query, const kw_sink *sink, kw_error *err) {
    if (query->has_run) return kw_error_set(err, KW_ERR_USAGE, "a query runs once; make another");
    query->has_run = true;

    kw_error failure; /* Sinks and the loss rules need one, even if the caller does not. */
    kw_source *source = &query->source;
    kw_batcher batcher;
    kw_status status = kw_batcher_init(&batcher, source, sink, &failure);
    if (status == KW_OK)
        status = query->kind == KW_QUERY_STREAM
                     ? kw_stream_run(source, &query->stream, &query->bounds.start, &batcher, &failure)
                     : kw_read_run(source, &query->bounds, &batcher, &failure);
    kw_batcher_deinit(&batcher);
    if (status < 0) return kw_error_copy(err, &failure);
    return status == KW_END ? KW_OK : status;
}

void kw_query_stop(kw_query *query) { kw_source_stop(&query->source); }

void kw_query_free(kw_query *query) {
    if (!query) return;
    kw_config *config = query->config;
    kw_bounds_deinit(&query->bounds);
    kw_source_deinit(&query->source);
    kw_free(config->allocator, query);
    kw_config_free(config);
}
