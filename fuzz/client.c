/*
 * A whole client, through the public headers and the system seam alone. Input: a digit that picks one of the
 * jobs below, a digit for the variant, and the broker's replies (see broker.h).
 */
#include "fuzz/broker.h"

#include <kwire/kwire.h>
#include <kwire/transaction.h>
#include <string.h>

enum { MESSAGES = 3, OUTAGE_MS = 20 * 1000, WAITS_MAX = 100 * 1000 };
enum { READ_COMMITTED = 1, TOLERATE_LOSS = 2, SHORT_READS = 4, VARIANTS = 8 };

static const char *const topic = "fuzz";

static struct {
    kw_system below;
    kw_query *query;
    int waits;
    size_t accepted, delivered, written, rows, commits;
    bool in_batch, stopped;
} seen;

/* Every call must end by itself. Only a stream may wait for its cluster for ever, so that is stopped. */
static int watched_wait(void *context, int poller, kw_event *events, int capacity, int timeout_ms) {
    REQUIRE(++seen.waits < WAITS_MAX);
    bool overdue = timeout_ms == KW_FOREVER || seen.below.monotonic_ms(context) > OUTAGE_MS;
    if (seen.query && overdue && !seen.stopped) {
        seen.stopped = true;
        kw_query_stop(seen.query);
    }
    return seen.below.poller_wait(context, poller, events, capacity, timeout_ms);
}

static kw_config *configure(kw_bytes input) {
    size_t variant = fuzz_choice(&input, VARIANTS);
    fuzz_broker_load(input);
    fuzz_listen(fuzz_broker, variant & SHORT_READS ? 61 : SIZE_MAX);
    memset(&seen, 0, sizeof seen);
    seen.below = *fuzz_system();
    fuzz_system()->poller_wait = watched_wait;
    /* clang-format off */
    return FUZZ_CONFIG("kafka.bootstrap.servers", "localhost:9092",
                       "kafka.isolation.level", variant & READ_COMMITTED ? "read_committed" : "read_uncommitted",
                       "failOnDataLoss", variant & TOLERATE_LOSS ? "false" : "true",
                       "memoryLimit", "8m",
                       "threads", "1",
                       "startupTimeout", "3s",
                       "kafka.request.timeout.ms", "2000",
                       "kafka.default.api.timeout.ms", "5000",
                       "kafka.delivery.timeout.ms", "5000",
                       "kafka.max.block.ms", "5000",
                       "kafkaConsumer.pollTimeoutMs", "5000");
    /* clang-format on */
}

static void set(kw_config *config, const char *name, const char *value) {
    REQUIRE(kw_config_set(config, name, value, NULL) == KW_OK);
}

/* Writing */

static void on_delivery(void *context, const kw_delivery *delivery) {
    (void)context;
    REQUIRE(delivery->tag == seen.delivered++); /* Once each, and in order. */
    REQUIRE((delivery->outcome == KW_WRITTEN) == (delivery->error == NULL));
    if (delivery->error) fuzz_checked(delivery->error->status, delivery->error);
    seen.written += delivery->outcome == KW_WRITTEN;
}

static kw_status send_some(kw_producer *producer, kw_error *err) {
    kw_status status = KW_OK;
    for (int i = 0; i < MESSAGES && status == KW_OK; i++) {
        kw_message message = KW_MESSAGE_INIT;
        message.topic = topic;
        message.partition = 0;
        message.timestamp = 1;
        message.value = (kw_bytes){(const uint8_t *)topic, strlen(topic)};
        message.tag = seen.accepted;
        size_t accepted;
        status = kw_producer_send(producer, &message, 1, KW_FOREVER, &accepted, err);
        REQUIRE(accepted == (status == KW_OK));
        seen.accepted += accepted;
        if (status == KW_OK && i == 0) status = kw_producer_flush(producer, KW_FOREVER, err);
    }
    return status;
}

static kw_status send_and_close(kw_producer *producer, kw_error *err) {
    kw_status status = send_some(producer, err);
    return status == KW_OK ? kw_producer_close(producer, KW_FOREVER, err) : status;
}

static kw_status send_and_commit(kw_producer *producer, kw_error *err) {
    kw_status status = kw_transaction_begin(producer, KW_FOREVER, err);
    if (status != KW_OK) return status;
    status = send_some(producer, err);
    if (status == KW_OK)
        status =
            kw_transaction_set_offsets(producer, "group", &(kw_offset_query){topic, 0, 1}, 1, "note", err);
    if (status == KW_OK) status = kw_transaction_commit(producer, KW_FOREVER, err);
    kw_error ignored;
    if (status != KW_OK) fuzz_checked(kw_transaction_abort(producer, KW_FOREVER, &ignored), &ignored);
    return status;
}

static kw_status produce(kw_client *client, kw_status (*job)(kw_producer *, kw_error *), kw_error *err) {
    kw_producer *producer;
    REQUIRE(kw_producer_new(client, on_delivery, NULL, &producer, err) == KW_OK);
    kw_status status = job(producer, err);
    REQUIRE(status < 0 || (status == KW_OK && seen.written == MESSAGES));
    kw_producer_free(producer);
    REQUIRE(seen.delivered == seen.accepted);
    return status;
}

/* Reading */

static void check_rows(const kw_records *records, int64_t *next) {
    REQUIRE(records->count > 0 && strcmp(records->topic, topic) == 0);
    for (const kw_record *record = records->items; record < records->items + records->count; record++) {
        REQUIRE(record->offset >= *next);
        *next = record->offset + 1;
        fuzz_copy(record->value);
    }
    seen.rows += records->count;
}

static kw_status read_all(kw_client *client, kw_error *err) {
    kw_reader *reader;
    REQUIRE(kw_reader_new(client, &reader, err) == KW_OK);
    kw_status status = kw_reader_seek(reader, topic, 0, KW_EARLIEST, KW_LATEST, err);
    int64_t next = 0;
    for (kw_records records;
         status == KW_OK && (status = kw_reader_next(reader, KW_FOREVER, &records, err)) == KW_OK;) {
        check_rows(&records, &next);
        REQUIRE(kw_reader_position(reader, topic, 0) >= next);
    }
    kw_reader_free(reader);
    return status == KW_END && seen.rows ? KW_OK : status;
}

static kw_status look_up(kw_client *client, kw_error *err) {
    kw_lookup *lookup;
    REQUIRE(kw_lookup_metadata(client, &topic, 1, &lookup, err) == KW_OK);
    kw_status status = kw_lookup_wait(lookup, KW_FOREVER, err);
    const kw_cluster_info *cluster = kw_lookup_cluster(lookup);
    for (size_t i = 0; status == KW_OK && i < cluster->topic_count; i++)
        for (size_t p = 0; p < cluster->topics[i]->partition_count; p++)
            REQUIRE(cluster->topics[i]->partitions[p]->partition == (int32_t)p);
    kw_lookup_free(lookup);
    return status;
}

static kw_status ask_group(kw_client *client, kw_error *err) {
    kw_lookup *lookup;
    REQUIRE(kw_lookup_committed(client, "group", &lookup, err) == KW_OK);
    kw_status status = kw_lookup_wait(lookup, KW_FOREVER, err);
    kw_lookup_free(lookup);
    return status;
}

/* The jobs */

static kw_status write_and_read(kw_bytes input, kw_error *err) {
    kw_client *client;
    REQUIRE(kw_client_new(configure(input), &client, err) == KW_OK);
    kw_status status = look_up(client, err);
    if (status == KW_OK) status = produce(client, send_and_close, err);
    if (status == KW_OK) status = read_all(client, err);
    kw_client_free(client);
    return status;
}

static kw_status transaction(kw_bytes input, kw_error *err) {
    kw_config *config = configure(input);
    set(config, "kafka.transactional.id", "fuzz");
    kw_client *client;
    REQUIRE(kw_client_new(config, &client, err) == KW_OK);
    kw_status status = produce(client, send_and_commit, err);
    if (status == KW_OK) status = ask_group(client, err);
    kw_client_free(client);
    return status;
}

static kw_status on_begin(void *context, int64_t batch_id, kw_error *err) {
    (void)context, (void)err;
    REQUIRE(!seen.in_batch && batch_id == (int64_t)seen.commits);
    seen.in_batch = true;
    return KW_OK;
}

static kw_status on_rows(void *context, const kw_records *records, kw_error *err) {
    (void)context, (void)err;
    REQUIRE(seen.in_batch);
    check_rows(records, &(int64_t){0});
    return KW_OK;
}

static kw_status on_commit(void *context, int64_t batch_id, kw_error *err) {
    (void)context, (void)err;
    REQUIRE(seen.in_batch && batch_id == (int64_t)seen.commits++);
    seen.in_batch = false;
    if (seen.commits == 4) kw_query_stop(seen.query);
    return KW_OK;
}

/* Whatever the broker said, the checkpoint is sound, and not ahead of the sink. */
static kw_status check_checkpoint(const kw_config *config, kw_error *err) {
    kw_survey *survey;
    REQUIRE(kw_survey_new(config, KW_SURVEY_CHECKPOINT, &survey, NULL) == KW_OK);
    REQUIRE(survey->committed_batch < (int64_t)seen.commits);
    bool committed = survey->committed_batch >= 0 && seen.rows > 0;
    kw_survey_free(survey);
    return err->status < 0 ? err->status : committed ? KW_OK : KW_END;
}

static kw_status stream(kw_bytes input, kw_error *err) {
    static const char *const options[][2] = {{"subscribe", "fuzz"},        {"startingOffsets", "earliest"},
                                             {"trigger", "availableNow"},  {"maxOffsetsPerTrigger", "8"},
                                             {"checkpointLocation", "/c"}, {"progress", "/progress"},
                                             {"commitOffsets", "true"},    {"kafka.group.id", "group"}};
    kw_config *config = configure(input);
    for (size_t i = 0; i < sizeof options / sizeof *options; i++) set(config, options[i][0], options[i][1]);
    REQUIRE(kw_query_new(config, KW_QUERY_STREAM, &seen.query, err) == KW_OK);
    kw_sink sink = {sizeof sink, .begin = on_begin, .write = on_rows, .commit = on_commit};
    err->status = fuzz_checked(kw_query_run(seen.query, &sink, err), err);
    kw_query_free(seen.query);
    seen.query = NULL;
    return check_checkpoint(config, err);
}

kw_status fuzz_target(kw_bytes input, kw_error *err) {
    static fuzz_part *const jobs[] = {write_and_read, transaction, stream};
    return FUZZ_ONE_OF(jobs, input, err);
}
