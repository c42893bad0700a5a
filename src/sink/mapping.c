#include "src/sink/mapping.h"

#include "base/error.h"

#define BIT(column) (1U << KW_COLUMN_##column)
#define BYTES (BIT(KEY) | BIT(VALUE) | BIT(TOPIC))

static kw_status place(kw_mapping *mapping, const kw_selected *column, const kw_logger *logger,
                       kw_error *err) {
    const struct {
        const char *name, *type;
        unsigned sources;
        kw_column *slot;
    } parts[] = {
        {"key", "a string or binary (key, value or topic)", BYTES, &mapping->key},
        {"value", "a string or binary (key, value or topic)", BYTES, &mapping->value},
        {"partition", "a 32-bit partition number", BIT(PARTITION), &mapping->partition},
        {"timestamp", "a timestamp", BIT(TIMESTAMP), &mapping->timestamp},
        {"headers", "an array of headers", BIT(HEADERS), &mapping->headers},
    };
    for (size_t i = 0; i < KW_COUNT_OF(parts); i++) {
        if (strcmp(column->name, parts[i].name) != 0) continue;
        *parts[i].slot = column->source;
        if (parts[i].sources & 1U << column->source) return KW_OK;
        return kw_error_set(err, KW_ERR_CONFIG,
                            "select: %s has the wrong type for a Kafka sink's %s, which is %s",
                            kw_column_name(column->source), parts[i].name, parts[i].type);
    }
    if (!column->implied)
        kw_log(logger, KW_LOG_WARNING,
               "select: the column %s has no effect on a Kafka sink, which takes key, value, partition, "
               "timestamp and headers",
               column->name);
    return KW_OK;
}

kw_status kw_mapping_init(kw_mapping *mapping, const kw_config *config, kw_error *err) {
    *mapping = (kw_mapping){KW_NO_COLUMN, KW_NO_COLUMN, KW_NO_COLUMN, KW_NO_COLUMN, KW_NO_COLUMN};
    kw_selection selection;
    kw_status status = kw_selection_parse(config, true, &selection, err);
    for (size_t i = 0; status == KW_OK && i < selection.count; i++)
        status = place(mapping, &selection.items[i], &config->logger, err);
    if (status != KW_OK || mapping->value != KW_NO_COLUMN) return status;
    return kw_error_set(err, KW_ERR_CONFIG, "select: a Kafka sink needs a column named value, in lower case");
}

static kw_bytes bytes_of(kw_column column, const kw_records *records, const kw_record *record) {
    if (column == KW_COLUMN_VALUE) return record->value;
    if (column == KW_COLUMN_KEY) return record->key;
    return kw_bytes_of(column == KW_COLUMN_TOPIC ? records->topic : NULL);
}

void kw_mapping_apply(const kw_mapping *mapping, const kw_records *records, const kw_record *record,
                      kw_message *out) {
    out->key = bytes_of(mapping->key, records, record);
    out->value = bytes_of(mapping->value, records, record);
    out->partition = mapping->partition == KW_NO_COLUMN ? KW_ANY_PARTITION : records->partition;
    out->timestamp = mapping->timestamp == KW_NO_COLUMN ? KW_NOW : record->timestamp;
}
