/* A record as a message: `select` names the columns, and Spark's Kafka sink says what the names mean. */
#ifndef KW_SINK_MAPPING_H
#define KW_SINK_MAPPING_H

#include "src/format/select.h"

#include <kwire/record.h>

#define KW_NO_COLUMN KW_COLUMN_COUNT

/* The source of each part of a message, or KW_NO_COLUMN. */
typedef struct {
    kw_column key, value, partition, timestamp, headers;
} kw_mapping;

/* Refuses a missing value and wrong types, and warns of columns that were named in vain. */
KW_MUST_USE kw_status kw_mapping_init(kw_mapping *mapping, const kw_config *config, kw_error *err);

/* Sets all of `out` that comes from a row, except the headers. It points into the row. */
void kw_mapping_apply(const kw_mapping *mapping, const kw_records *records, const kw_record *record,
                      kw_message *out);

#endif
