#include "base/option.h"
#include "tests/unit/options/support.h"

#include <stdio.h>

TestSuite(config, .init = make_config, .fini = free_config);

static void set(const char *name, const char *value) {
    cr_assert_eq(kw_config_set(config, name, value, &err), KW_OK, "%s=%s: %s", name, value, err.message);
}

Test(config, every_row_is_found_by_its_name_and_accepts_its_default) {
    for (kw_option_id id = 0; id < KW_OPT_COUNT; id++) {
        const kw_option *row = kw_option_at(id);
        int64_t before = kw_config_number(config, id);
        cr_expect_eq(kw_option_find(row->name), row, "%s", row->name);
        cr_expect_not(kw_config_given(config, id));
        set(row->name, row->default_value);
        cr_expect_eq(kw_config_number(config, id), before, "%s", row->name);
    }
    cr_expect_null(kw_option_at(KW_OPT_COUNT));
}

Test(config, names_ignore_case_and_dashes_between_words) {
    const kw_option *row = kw_option_at(KW_OPT_MAX_ROWS);
    cr_expect_eq(kw_option_find("MAXROWS"), row);
    cr_expect_eq(kw_option_find("max-rows"), row);
    const char *wrong[] = {"-maxRows", "maxRows-", "max--rows", "max_rows", "maxRow", "maxRowss", ""};
    for (size_t i = 0; i < KW_COUNT_OF(wrong); i++) cr_expect_null(kw_option_find(wrong[i]), "%s", wrong[i]);
}

Test(config, values_are_read_by_kind) {
    static const struct {
        kw_option_id id;
        const char *text;
        int64_t number;
    } cases[] = {
        {KW_OPT_FAIL_ON_DATA_LOSS, " FALSE ", 0},
        {KW_OPT_INCLUDE_HEADERS, "True", 1},
        {KW_OPT_MAX_ROWS, "9223372036854775807", INT64_MAX},
        {KW_OPT_SEND_BUFFER_BYTES, "-1", -1},
        {KW_OPT_MEMORY_LIMIT, "256k", 262144},
        {KW_OPT_MEMORY_LIMIT, "3G", 3221225472},
        {KW_OPT_STARTUP_TIMEOUT, "250", 250},
        {KW_OPT_STARTUP_TIMEOUT, "2500us", 2},
        {KW_OPT_STARTUP_TIMEOUT, "7MS", 7},
        {KW_OPT_STARTUP_TIMEOUT, "10s", 10000},
        {KW_OPT_STARTUP_TIMEOUT, "2m", 120000},
        {KW_OPT_STARTUP_TIMEOUT, "3min", 180000},
        {KW_OPT_STARTUP_TIMEOUT, "1h", 3600000},
        {KW_OPT_STARTUP_TIMEOUT, "1d", 86400000},
        {KW_OPT_ACKS, "-1", 3},
        {KW_OPT_COMPRESSION_TYPE, "ZSTD\r", 4},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        set(kw_option_name(cases[i].id), cases[i].text);
        cr_expect_eq(kw_config_number(config, cases[i].id), cases[i].number, "%s", cases[i].text);
    }
}

Test(config, a_bad_value_says_what_is_expected_and_changes_nothing) {
    static const char *const cases[][3] = {
        {"failOnDataLoss", "yes", "failOnDataLoss cannot be \"yes\": expected true or false"},
        {"failOnDataLoss", "", "true or false"},
        {"maxRows", "9223372036854775808", "whole number"},
        {"maxRows", "1k", "whole number"},
        {"maxRows", "", "whole number"},
        {"maxOffsetsPerTrigger", "0", "from 1 to"},
        {"kafka.compression.gzip.level", "10", "from -1 to 9"},
        {"memoryLimit", "255k", "from 262144"},
        {"memoryLimit", "9000000000g", "a size"},
        {"startupTimeout", "1.5s", "a duration"},
        {"startupTimeout", "15 m", "a duration"},
        {"startupTimeout", "10minutes", "a duration"},
        {"startupTimeout", "s", "a duration"},
        {"format", "jso", "json|lines"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_option_id id = (kw_option_id)(kw_option_find(cases[i][0]) - kw_option_at(0));
        int64_t before = kw_config_number(config, id);
        expect_refusal(kw_config_set(config, cases[i][0], cases[i][1], &err), cases[i][2]);
        cr_expect(!kw_config_given(config, id) && kw_config_number(config, id) == before, "%s", cases[i][1]);
    }
}

Test(config, only_delimiters_and_templates_keep_their_spaces) {
    set("topic", " t\t");
    set("keyDelimiter", " ");
    set("formatString", " %s\n");
    cr_expect_str_eq(kw_config_get(config, "topic"), "t");
    cr_expect_str_eq(kw_config_get(config, "keyDelimiter"), " ");
    cr_expect_str_eq(kw_config_get(config, "formatString"), " %s\n");
}

Test(config, null_restores_the_default_and_a_copy_is_independent) {
    kw_config *copy;
    set("kafka.linger.ms", "70");
    cr_assert_eq(kw_config_copy(config, &copy, &err), KW_OK);
    set("kafka.linger.ms", NULL);
    cr_expect_eq(kw_config_number(config, KW_OPT_LINGER_MS), 5);
    cr_expect_null(kw_config_get(config, "kafka.linger.ms"));
    cr_expect_str_eq(kw_config_text(copy, KW_OPT_LINGER_MS), "70");
    kw_config_free(copy);
}

Test(config, an_unknown_name_gets_a_correction) {
    static const char *const cases[][2] = {
        {"subscibe", "did you mean subscribe?"},
        {"startingOffset", "did you mean startingOffsets?"},
        {"max_offsets_per_trigger", "did you mean maxOffsetsPerTrigger?"},
        {"checkpoint", "did you mean checkpointLocation?"},
        {"bootstrap-server", "did you mean kafka.bootstrap.servers?"},
        {"kafka.subscribe", "did you mean subscribe?"},
        {"kafka.sesion.timeout.ms", "did you mean kafka.session.timeout.ms?"},
        {"bootstrap.servers", "prefix: kafka.bootstrap.servers"},
        {"compression.codec", "prefix: kafka.compression.codec"},
        {"security.protocol", "prefix: kafka.security.protocol"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++)
        expect_refusal(kw_config_set(config, cases[i][0], "x", &err), cases[i][1]);
    char endless[5000] = {0};
    memset(endless, 'z', sizeof endless - 1);
    expect_refusal(kw_config_set(config, endless, "x", &err), "unknown option");
    cr_expect_null(strstr(err.message, "did you mean"));
}

Test(config, a_sink_with_its_own_entry_does_not_inherit_the_oauth_client) {
    set("kafka.sasl.oauthbearer.client.id", "source");
    set("kafka.sasl.oauthbearer.client.secret", "source's");
    for (int own = 0; own < 2; own++) {
        if (own) set("sink.kafka.sasl.jaas.config", "M required clientId=sink clientSecret=other;");
        kw_config *sink;
        cr_assert_eq(kw_config_copy_for_sink(config, &sink, &err), KW_OK);
        cr_expect_eq(kw_config_given(sink, KW_OPT_OAUTH_CLIENT_ID), !own);
        cr_expect_eq(kw_config_given(sink, KW_OPT_OAUTH_CLIENT_SECRET), !own);
        kw_config_free(sink);
    }
}

Test(config, librdkafka_spellings_are_aliases) {
    set("kafka.compression.codec", "lz4");
    set("kafka.metadata.broker.list", "a:1");
    set("kafka.message.timeout.ms", "0");
    set("kafka.socket.send.buffer.bytes", "0");
    cr_expect_str_eq(kw_config_text(config, KW_OPT_COMPRESSION_TYPE), "lz4");
    cr_expect_str_eq(kw_config_text(config, KW_OPT_BOOTSTRAP_SERVERS), "a:1");
    cr_expect_eq(kw_config_number(config, KW_OPT_DELIVERY_TIMEOUT_MS), INT32_MAX,
                 "0 is librdkafka's for ever");
    cr_expect_eq(kw_config_number(config, KW_OPT_SEND_BUFFER_BYTES), -1, "0 is librdkafka's system default");
}

Test(config, what_would_change_results_or_security_is_refused_without_its_value) {
    static const char *const cases[][2] = {
        {"kafka.ssl.engine.factory.class", "loads no plug-ins"},
        {"kafka.SASL.login.class", "loads no plug-ins"},
        {"kafka.auto.offset.reset", "startingOffsets"},
        {"kafka.enable.auto.commit", "checkpointLocation"},
        {"kafka.interceptor.classes", "plug-ins"},
        {"kafka.value.deserializer", "bytes"},
        {"kafka.key.serializer", "bytes"},
        {"kafka.partitioner.class", "Java client"},
        {"kafka.partitioner", "murmur2_random"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        expect_refusal(kw_config_set(config, cases[i][0], "hunter2", &err), cases[i][1]);
        cr_expect_null(strstr(err.message, "hunter2"), "%s", err.message);
    }
    set("kafka.security.protocol", " plaintext ");
    set("kafka.partitioner", "murmur2_random");
}

static void keep_line(void *context, kw_log_level level, const char *line) {
    char *lines = context;
    cr_expect_eq(level, KW_LOG_WARNING);
    (void)sprintf(lines + strlen(lines), "%.200s\n", line);
}

Test(config, one_warning_lists_what_has_no_effect) {
    char lines[1000] = "";
    kw_config_set_log(config, KW_LOG_WARNING, keep_line, lines);
    set("subscribe", "t");
    kw_config_warn_unused(config, KW_SCOPE_READ);
    cr_expect_str_empty(lines);

    set("kafka.acks", "1");
    set("kafka.Session.Timeout.ms", "6000");
    set("kafka.debug", "all");
    set("kafka.debug", NULL);
    kw_config_warn_unused(config, KW_SCOPE_READ);
    cr_expect_str_eq(lines, "these options have no effect here: kafka.acks, kafka.session.timeout.ms\n");
}

Test(config, no_setting_without_effect_is_also_honoured_or_refused) {
    for (size_t i = 0; kw_option_idle_at(i); i++) {
        char name[100];
        (void)snprintf(name, sizeof name, "kafka.%s", kw_option_idle_at(i));
        cr_expect_eq(kw_option_resolve(name).idle, kw_option_idle_at(i), "%s", name);
    }
}
