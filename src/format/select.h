/* What the option `select` means: the columns of a row, in order, and their names. */
#ifndef KW_FORMAT_SELECT_H
#define KW_FORMAT_SELECT_H

#include "base/config.h"

/* In the order of `*`. */
typedef enum {
    KW_COLUMN_KEY,
    KW_COLUMN_VALUE,
    KW_COLUMN_TOPIC,
    KW_COLUMN_PARTITION,
    KW_COLUMN_OFFSET,
    KW_COLUMN_TIMESTAMP,
    KW_COLUMN_TIMESTAMP_TYPE,
    KW_COLUMN_HEADERS,
    KW_COLUMN_COUNT
} kw_column;

const char *kw_column_name(kw_column column);

#define KW_SELECT_MAX 32
#define KW_SELECT_NAME_MAX 128

/* Follows a name, for the field that says that a key or a value is in base64. */
#define KW_ENCODING_SUFFIX "Encoding"

typedef struct {
    kw_column source;
    bool implied;                      /* By `*`. */
    char name[KW_SELECT_NAME_MAX + 1]; /* UTF-8, and unlike every other. */
} kw_selected;

typedef struct {
    size_t count;
    kw_selected items[KW_SELECT_MAX];
} kw_selection;

/* Without the option, as for `*`. That takes in the headers as `includeHeaders` says, or else `headers`. */
KW_MUST_USE kw_status kw_selection_parse(const kw_config *config, bool headers, kw_selection *out,
                                         kw_error *err);

#endif
