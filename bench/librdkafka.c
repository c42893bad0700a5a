/* The benchmark's work through librdkafka, with the settings that make it cheapest. */
#include <librdkafka/rdkafka.h>

#include "common.h"

enum { MESSAGES_PER_CALL = 1000, TIMEOUT_MS = 120000 };

static void set(rd_kafka_conf_t *conf, const char *name, const char *value) {
    char error[512];
    if (rd_kafka_conf_set(conf, name, value, error, sizeof error) != RD_KAFKA_CONF_OK) die(error);
}

static rd_kafka_t *new_client(rd_kafka_type_t type, rd_kafka_conf_t *conf, const char *bootstrap) {
    char error[512];
    set(conf, "bootstrap.servers", bootstrap);
    set(conf, "log_level", "3");
    rd_kafka_t *client = rd_kafka_new(type, conf, error, sizeof error);
    if (!client) die(error);
    return client;
}

static void on_delivery(rd_kafka_t *client, const rd_kafka_message_t *message, void *context) {
    (void)client;
    (void)context;
    if (message->err) die(rd_kafka_err2str(message->err));
}

static void write_lines(const char *bootstrap, const char *name, const char *path) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    set(conf, "enable.idempotence", "true");
    set(conf, "linger.ms", "10");
    set(conf, "delivery.report.only.error", "true");
    rd_kafka_conf_set_dr_msg_cb(conf, on_delivery);
    rd_kafka_t *client = new_client(RD_KAFKA_PRODUCER, conf, bootstrap);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, name, NULL);

    line_reader lines;
    lines_open(&lines, path);
    size_t size = 0;
    for (char *line = lines_next(&lines, &size); line; line = lines_next(&lines, &size)) {
        while (rd_kafka_produce(topic, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, line, size, NULL, 0,
                                NULL) != 0) {
            if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL)
                die(rd_kafka_err2str(rd_kafka_last_error()));
            rd_kafka_poll(client, 5);
        }
    }
    if (rd_kafka_flush(client, TIMEOUT_MS) != RD_KAFKA_RESP_ERR_NO_ERROR)
        die("records were left undelivered");
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(client);
}

static tally drain(rd_kafka_queue_t *queue, int32_t unfinished) {
    tally seen = {0};
    while (unfinished > 0) {
        rd_kafka_message_t *messages[MESSAGES_PER_CALL];
        ssize_t count = rd_kafka_consume_batch_queue(queue, 10, messages, MESSAGES_PER_CALL);
        if (count < 0) die(rd_kafka_err2str(rd_kafka_last_error()));
        for (ssize_t i = 0; i < count; i++) {
            if (!messages[i]->err) {
                seen.records++;
                seen.value_bytes += messages[i]->len;
            } else if (messages[i]->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
                unfinished--;
            } else {
                die(rd_kafka_message_errstr(messages[i]));
            }
            rd_kafka_message_destroy(messages[i]);
        }
    }
    return seen;
}

static void read_all(const char *bootstrap, const char *name, int32_t partitions) {
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    set(conf, "check.crcs", "true");
    set(conf, "isolation.level", "read_uncommitted");
    set(conf, "enable.auto.commit", "false");
    set(conf, "enable.auto.offset.store", "false");
    set(conf, "enable.partition.eof", "true");
    set(conf, "fetch.wait.max.ms", "10"); /* Or the last, empty fetch adds half a second of wall time. */
    if (rd_kafka_version() >= 0x020200ff) {
        set(conf, "fetch.queue.backoff.ms", "1");
        set(conf, "queued.min.messages", "1000");
        set(conf, "fetch.max.bytes", "1000000");
    } else { /* Before 2.2 a full queue stalls fetching for a fixed second. */
        set(conf, "queued.min.messages", "1000000");
    }
    rd_kafka_t *client = new_client(RD_KAFKA_CONSUMER, conf, bootstrap);
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, name, NULL);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(client);
    for (int32_t p = 0; p < partitions; p++) {
        if (rd_kafka_consume_start_queue(topic, p, RD_KAFKA_OFFSET_BEGINNING, queue) != 0)
            die("cannot start reading");
    }
    tally_print(drain(queue, partitions));
    for (int32_t p = 0; p < partitions; p++) rd_kafka_consume_stop(topic, p);
    rd_kafka_queue_destroy(queue);
    rd_kafka_topic_destroy(topic);
    rd_kafka_destroy(client);
}

int main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "version") == 0) {
        puts(rd_kafka_version_str());
    } else if (argc == 5 && strcmp(argv[1], "read") == 0) {
        read_all(argv[2], argv[3], parse_partitions(argv[4]));
    } else if (argc == 6 && strcmp(argv[1], "write") == 0) {
        write_lines(argv[2], argv[3], argv[5]);
    } else {
        die("usage: librdkafka version | read ADDRESS TOPIC PARTITIONS | write ADDRESS TOPIC PARTITIONS "
            "FILE");
    }
    return 0;
}
