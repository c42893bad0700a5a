/* Prints every record that a topic holds now. */
#include <inttypes.h>
#include <kwire/kwire.h>
#include <stdio.h>

static kw_status seek_all(kw_client *client, kw_reader *reader, const char *topic, kw_error *err) {
    kw_lookup *lookup = NULL;
    kw_status status = kw_lookup_metadata(client, &topic, 1, &lookup, err);
    if (status == KW_OK) status = kw_lookup_wait(lookup, KW_FOREVER, err);
    size_t count = status == KW_OK ? kw_lookup_cluster(lookup)->topics[0]->partition_count : 0;
    for (size_t i = 0; status == KW_OK && i < count; i++)
        status = kw_reader_seek(reader, topic, (int32_t)i, KW_EARLIEST, KW_LATEST, err);
    kw_lookup_free(lookup);
    return status;
}

static kw_status print_all(kw_reader *reader, kw_error *err) {
    kw_records records; /* Views, valid until the next call. */
    kw_status status;
    while ((status = kw_reader_next(reader, KW_FOREVER, &records, err)) == KW_OK) {
        for (const kw_record *record = records.items; record < records.items + records.count; record++)
            printf("%" PRId32 " %" PRId64 " %.*s\n", records.partition, record->offset,
                   (int)record->value.size, record->value.data ? (const char *)record->value.data : "");
    }
    return status == KW_END ? KW_OK : status;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        (void)fprintf(stderr, "usage: read BROKERS TOPIC\n");
        return 2;
    }
    kw_error err;
    kw_config *config = NULL;
    kw_client *client = NULL;
    kw_reader *reader = NULL;

    kw_status status = kw_config_new(NULL, &config, &err);
    if (status == KW_OK) status = kw_config_set(config, "kafka.bootstrap.servers", argv[1], &err);
    if (status == KW_OK) status = kw_client_new(config, &client, &err);
    if (status == KW_OK) status = kw_reader_new(client, &reader, &err);
    if (status == KW_OK) status = seek_all(client, reader, argv[2], &err);
    if (status == KW_OK) status = print_all(reader, &err);
    if (status < 0) (void)fprintf(stderr, "read: %s\n", err.message);

    kw_reader_free(reader);
    kw_client_free(client);
    kw_config_free(config);
    return status != KW_OK;
}
