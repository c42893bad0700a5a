#include "src/cli/cli.h"

static kw_status run(const kw_invocation *call, kw_error *err) {
    kw_status status = kw_cli_run_query(call->config, KW_QUERY_STREAM, err);
    return status == KW_INTERRUPTED ? KW_OK : status; /* A signal is the usual way to end a stream. */
}

const kw_command kw_command_stream = {
    .name = "stream",
    .summary = "Follow topics in batches, and resume from a checkpoint",
    .usage = "-b BROKERS -t TOPICS [--checkpointLocation DIR] [OPTION...]",
    .description =
        "Prints records as they arrive, by default from latest, until SIGINT or SIGTERM. With a checkpoint,\n"
        "the next run goes on after the last batch that was written in full.\n"
        "\n"
        "Examples:\n"
        "  kwire stream -b localhost:9092 -t events\n"
        "  kwire stream -b localhost:9092 -t events --startingOffsets earliest --checkpointLocation state "
        "\\\n"
        "      --trigger availableNow --maxOffsetsPerTrigger 10000 >> events.json\n",
    .scope = KW_SCOPE_STREAM,
    .topic_option = "subscribe",
    .run = run,
};
