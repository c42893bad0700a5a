/* What `read` and `stream` share. */
#include "src/cli/cli.h"

kw_status kw_cli_run_query(const kw_config *config, kw_query_kind kind, kw_error *err) {
    kw_query *query;
    kw_status status = kw_query_new(config, kind, &query, err);
    if (status != KW_OK) return status;

    kw_sink sink = {0};
    status = kw_sink_init_named(&sink, config, err);
    if (status == KW_OK) {
        kw_cli_catch_signals(NULL, query);
        status = kw_query_run(query, &sink, err);
        kw_cli_catch_signals(NULL, NULL);
    }
    kw_sink_deinit(&sink);
    kw_query_free(query);
    return status;
}
