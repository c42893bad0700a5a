/* The UUIDs that name a query and each of its runs. */
#ifndef KW_CONNECTOR_QUERY_ID_H
#define KW_CONNECTOR_QUERY_ID_H

#include "base/config.h"

#define KW_QUERY_ID_SIZE 37

KW_MUST_USE kw_status kw_query_id_draw(const kw_config *config, char out[KW_QUERY_ID_SIZE], kw_error *err);

/* Copies `text` if it has a UUID's form, which makes it safe in JSON and in a file's name. */
bool kw_query_id_take(kw_bytes text, char out[KW_QUERY_ID_SIZE]);

#endif
