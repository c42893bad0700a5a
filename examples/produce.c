/* Writes ten keyed records and prints where each one landed. */
#include <inttypes.h>
#include <kwire/kwire.h>
#include <stdio.h>
#include <string.h>

static kw_bytes bytes_of(const char *text) { return (kw_bytes){(const uint8_t *)text, strlen(text)}; }

static void on_delivery(void *context, const kw_delivery *delivery) {
    (void)context;
    if (delivery->outcome == KW_WRITTEN)
        printf("record %" PRIu64 ": partition %" PRId32 ", offset %" PRId64 "\n", delivery->tag,
               delivery->partition, delivery->offset);
}

static kw_status produce(kw_producer *producer, const char *topic, kw_error *err) {
    for (unsigned i = 0; i < 10; i++) {
        char key[16], value[16];
        (void)snprintf(key, sizeof key, "key-%u", i);
        (void)snprintf(value, sizeof value, "value-%u", i);

        kw_message message = KW_MESSAGE_INIT;
        message.topic = topic;
        message.key = bytes_of(key);
        message.value = bytes_of(value);
        message.tag = i;
        kw_status status = kw_producer_send(producer, &message, 1, KW_FOREVER, NULL, err);
        if (status != KW_OK) return status;
    }
    return kw_producer_close(producer, KW_FOREVER, err); /* KW_OK only if every record was written. */
}

int main(int argc, char **argv) {
    if (argc != 3) {
        (void)fprintf(stderr, "usage: produce BROKERS TOPIC\n");
        return 2;
    }
    kw_error err;
    kw_config *config = NULL;
    kw_client *client = NULL;
    kw_producer *producer = NULL;

    kw_status status = kw_config_new(NULL, &config, &err);
    if (status == KW_OK) status = kw_config_set(config, "kafka.bootstrap.servers", argv[1], &err);
    if (status == KW_OK) status = kw_client_new(config, &client, &err);
    if (status == KW_OK) status = kw_producer_new(client, on_delivery, NULL, &producer, &err);
    if (status == KW_OK) status = produce(producer, argv[2], &err);
    if (status < 0) (void)fprintf(stderr, "produce: %s\n", err.message);

    kw_producer_free(producer);
    kw_client_free(client);
    kw_config_free(config);
    return status != KW_OK;
}
