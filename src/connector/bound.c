#include "src/connector/bound.h"

#include "base/error.h"
#include "base/text.h"
#include "src/connector/positions_json.h"

static kw_status parse_bound(kw_bound *bound, const kw_config *config, kw_error *err) {
    if (!kw_config_given(config, bound->option)) return KW_OK;
    kw_bytes text = kw_text_trim(kw_bytes_of(kw_config_text(config, bound->option)));
    if (kw_text_is(text, "earliest") || kw_text_is(text, "latest")) {
        bound->everywhere = kw_text_is(text, "latest") ? KW_LATEST : KW_EARLIEST;
        return KW_OK;
    }
    bound->listed = true;
    kw_status status = kw_positions_parse(text, KW_FORM_OPTION, &bound->offsets, err);
    if (status == KW_ERR_CONFIG)
        kw_error_prefix(err, "%s is not earliest, latest or valid offsets: ", kw_option_name(bound->option));
    return status;
}

static bool mentions(const kw_bound *bound, int64_t offset) {
    for (size_t i = 0; i < bound->offsets.count; i++)
        if (bound->offsets.items[i].offset == offset) return true;
    return !bound->listed && bound->everywhere == offset;
}

static kw_status check_same_partitions(const kw_positions *a, const char *a_name, const kw_positions *b,
                                       const char *b_name, const char *condition, kw_error *err) {
    const kw_position *only_a = kw_positions_first_not_in(a, b);
    const kw_position *odd = only_a ? only_a : kw_positions_first_not_in(b, a);
    if (!odd) return KW_OK;
    return kw_error_set(
        err, KW_ERR_CONFIG,
        "%s: partition " KW_PARTITION_FORMAT " is in %s but not in %s; "
        "give an offset for each subscribed partition and no other (-2 is earliest, -1 latest)",
        condition, KW_PARTITION_ARG(odd), only_a ? a_name : b_name, only_a ? b_name : a_name);
}

static kw_status check_batch_bounds(const kw_bound *start, const kw_bound *end, kw_error *err) {
    if (mentions(start, KW_LATEST))
        return kw_error_set(err, KW_ERR_CONFIG,
                            "startingOffsets: a batch read cannot start at latest (-1); "
                            "use earliest or an offset, or run a stream");
    if (mentions(end, KW_EARLIEST))
        return kw_error_set(
            err, KW_ERR_CONFIG,
            "endingOffsets: a batch read cannot end at earliest (-2); use latest or an offset");
    if (!start->listed || !end->listed) return KW_OK;
    kw_status status =
        check_same_partitions(&start->offsets, "startingOffsets", &end->offsets, "endingOffsets",
                              "MISMATCHED_TOPIC_PARTITIONS_BETWEEN_START_OFFSET_AND_END_OFFSET", err);
    if (status != KW_OK) return status;
    return kw_bounds_check_order(&start->offsets, &end->offsets,
                                 "UNRESOLVED_START_OFFSET_GREATER_THAN_END_OFFSET", err);
}

kw_status kw_bounds_init(kw_bounds *bounds, const kw_config *config, kw_query_kind kind, kw_error *err) {
    bool stream = kind == KW_QUERY_STREAM;
    kw_positions none = kw_positions_make(config->allocator);
    *bounds = (kw_bounds){
        .start = {KW_OPT_STARTING_OFFSETS, false, stream ? KW_LATEST : KW_EARLIEST, none},
        .end = {KW_OPT_ENDING_OFFSETS, false, KW_LATEST, none},
    };
    if (stream && kw_config_given(config, KW_OPT_ENDING_OFFSETS))
        return kw_error_set(
            err, KW_ERR_CONFIG,
            "endingOffsets is not valid in a stream; use a batch read, or trigger=availableNow");
    kw_status status = parse_bound(&bounds->start, config, err);
    if (status == KW_OK) status = parse_bound(&bounds->end, config, err);
    if (status == KW_OK && !stream) status = check_batch_bounds(&bounds->start, &bounds->end, err);
    return status;
}

void kw_bounds_deinit(kw_bounds *bounds) {
    kw_positions_deinit(&bounds->start.offsets);
    kw_positions_deinit(&bounds->end.offsets);
}

kw_status kw_bound_apply(const kw_bound *bound, kw_positions *partitions, kw_error *err) {
    if (bound->listed) {
        kw_status status =
            check_same_partitions(&bound->offsets, kw_option_name(bound->option), partitions,
                                  "the subscription", "KAFKA_START_OFFSET_DOES_NOT_MATCH_ASSIGNED", err);
        if (status != KW_OK) return status;
    }
    for (size_t i = 0; i < partitions->count; i++)
        partitions->items[i].offset = bound->listed ? bound->offsets.items[i].offset : bound->everywhere;
    return KW_OK;
}

kw_status kw_bounds_check_order(const kw_positions *start, const kw_positions *end, const char *condition,
                                kw_error *err) {
    for (size_t i = 0; i < end->count; i++) {
        const kw_position *until = &end->items[i], *from = kw_positions_find(start, until);
        if (from && until->offset >= 0 && from->offset > until->offset)
            return kw_error_set(err, KW_ERR_CONFIG,
                                "%s: partition " KW_PARTITION_FORMAT " would start at offset %" PRId64
                                " but end at %" PRId64 "; lower startingOffsets or raise endingOffsets",
                                condition, KW_PARTITION_ARG(from), from->offset, until->offset);
    }
    return KW_OK;
}
