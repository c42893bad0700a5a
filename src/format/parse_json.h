/* A line of JSON as a message, under the column rules of Spark's Kafka sink. */
#ifndef KW_FORMAT_PARSE_JSON_H
#define KW_FORMAT_PARSE_JSON_H

#include "base/buffer.h"
#include "base/config.h"

#include <kwire/record.h>

/* Messages point into `text` and `headers`, so those grow only while no message does. */
typedef struct {
    kw_logger logger;
    bool keep_headers;
    unsigned warned_of_case; /* A bit for each column. */
    kw_buffer text;          /* Strings that differ from how the line spells them. */
    kw_header *headers;
    size_t header_count, header_capacity;
} kw_json_parser;

kw_json_parser kw_json_parser_make(const kw_config *config);
void kw_json_parser_deinit(kw_json_parser *parser);

/* As kw_parser_parse(). The row's own topic is used only if `out->topic` is NULL. */
KW_MUST_USE kw_status kw_json_parser_row(kw_json_parser *parser, kw_bytes line, kw_message *out,
                                         kw_error *err);

static inline void kw_json_parser_reset(kw_json_parser *parser) {
    kw_buffer_clear(&parser->text);
    parser->header_count = 0;
}

#endif
