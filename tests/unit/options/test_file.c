#include "tests/unit/options/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define BYTES(literal) \
    { (const uint8_t *)(literal), sizeof(literal) - 1 }

static char path[] = "/tmp/kwire-options-XXXXXX";

static void set_up(void) {
    make_config();
    cr_assert_eq(close(mkstemp(path)), 0);
}

static void tear_down(void) {
    free_config();
    unlink(path);
}

TestSuite(option_file, .init = set_up, .fini = tear_down);

static void save(kw_bytes contents) {
    FILE *file = fopen(path, "wb");
    cr_assert(file && fwrite(contents.data, 1, contents.size, file) == contents.size && fclose(file) == 0);
}

static kw_status load(kw_bytes contents) {
    save(contents);
    return kw_config_load(config, path, KW_NAMES_FULL, &err);
}

Test(option_file, every_way_to_save_a_value_gives_that_value) {
    static const struct {
        const char *name;
        kw_bytes contents;
        const char *topic;
    } cases[] = {
        {"no final newline", BYTES("topic=a"), "a"},
        {"colon and spaces", BYTES(" \t topic : a  \n"), "a"},
        {"space alone", BYTES("topic a b\n"), "a b"},
        {"only one separator", BYTES("topic==a\n"), "=a"},
        {"name alone", BYTES("topic\n"), ""},
        {"quotes are data", BYTES("topic=\"a\" # b\n"), "\"a\" # b"},
        {"comments do not continue", BYTES("# x\\\ntopic=a\n ! topic=b\n"), "a"},
        {"last wins, CR", BYTES("topic=a\r\rtopic=b\r"), "b"},
        {"joined lines", BYTES("topic=a,\\\r\n    #b\r\n"), "a,#b"},
        {"joined name", BYTES("top\\\n ic=a"), "a"},
        {"a blank line ends a join", BYTES("topic=a\\\n\nmaxRows=1"), "a"},
        {"even backslashes", BYTES("topic=a\\\\\nmaxRows=1"), "a\\"},
        {"backslash at the end", BYTES("topic=a\\"), "a"},
        {"escapes", BYTES("topic=a\\t\\n\\q\\=b"), "a\t\nq=b"},
        {"unicode escapes", BYTES("topic=\\u00E9\\ud83d\\ude00"), "\xc3\xa9\xf0\x9f\x98\x80"},
        {"UTF-8 with a mark", BYTES("\xef\xbb\xbftopic=\xc3\xa9"), "\xc3\xa9"},
        {"Latin-1", BYTES("topic=\xe9"), "\xc3\xa9"},
        {"UTF-16LE", BYTES("\xff\xfet\0o\0p\0i\0c\0=\0\xe9\0\r\0\n\0"), "\xc3\xa9"},
        {"UTF-16BE", BYTES("\xfe\xff\0t\0o\0p\0i\0c\0=\xd8\x3d\xde\0"), "\xf0\x9f\x98\x80"},
        {"UTF-16 without a mark", BYTES("t\0o\0p\0i\0c\0=\0a\0"), "a"},
        {"JSON", BYTES("\xef\xbb\xbf\r\n {\"t\\u006fpic\": \"a\\\"b\"}\r\n"), "a\"b"},
        {"JSON number", BYTES("{\"topic\":12}"), "12"},
        {"JSON object", BYTES("{\"topic\":{\"t\":[0]},\"failOnDataLoss\":false}"), "{\"t\":[0]}"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        cr_assert_eq(load(kw_bytes_of("{\"topic\":null}")), KW_OK);
        cr_assert_null(kw_config_get(config, "topic"));
        cr_assert_eq(load(cases[i].contents), KW_OK, "%s: %s", cases[i].name, err.message);
        cr_expect_str_eq(kw_config_get(config, "topic"), cases[i].topic, "%s", cases[i].name);
    }
    cr_expect_eq(load(kw_bytes_of("")), KW_OK);
}

Test(option_file, a_fault_names_the_file_the_line_and_the_cause) {
    static const struct {
        kw_bytes contents;
        const char *message;
    } cases[] = {
        {BYTES("# c\r\n\r\ntopic=a\\\r\nb\r\nmaxRows=x"), "line 5: maxRows cannot be \"x\""},
        {BYTES("\ntopic=C:\\users"), "line 2: \\u must be followed"},
        {BYTES("topic=\\u0000"), "line 1: \\u must be followed"},
        {BYTES("topic=\\u00"), "line 1: \\u must be followed"},
        {BYTES("topic=\\ud83dx"), "surrogate"},
        {BYTES("topic=a,\\ \n  b:9092"), "line 1 does not continue"},
        {BYTES("topic=a\0b"), "NUL"},
        {BYTES("\xff\xfe\0\0t\0\0\0"), "UTF-32"},
        {BYTES("\xff\xfet\0o"), "UTF-16"},
        {BYTES("{\n\"topic\":\"a\",\n\"topik\":1}"), "line 3: unknown option \"topik\"; did you mean topic?"},
        {BYTES("{\n\"topic\":\"a\",\n}"), "line 3: bad JSON"},
        {BYTES("{\"topic\":"), "line 1: bad JSON"},
        {BYTES("{}\n{}"), "line 2: bad JSON"},
        {BYTES("[1]"), "one JSON object"},
        {BYTES("{\"subscribe\":[\"a\"]}"), "subscribe cannot be an array"},
        {BYTES("{\"topic\":\"a\\u0000b\"}"), "cannot hold"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        expect_refusal(load(cases[i].contents), cases[i].message);
        cr_expect(strstr(err.message, path), "%s", err.message);
    }
    expect_refusal(load(kw_bytes_of("hunter2\n")), "line 1: expected");
    cr_expect_null(strstr(err.message, "hunter2"));
    expect_refusal(kw_config_load(config, "/dev/zero", KW_NAMES_FULL, &err), "larger than");
    expect_refusal(kw_config_load(config, "/no/such/file", KW_NAMES_FULL, &err), "/no/such/file");
}

Test(option_file, a_client_file_implies_the_prefix) {
    save(kw_bytes_of("linger.ms=9\nkafka.acks=1\n"));
    cr_assert_eq(kw_config_load(config, path, KW_NAMES_CLIENT, &err), KW_OK, "%s", err.message);
    cr_expect_eq(kw_config_number(config, KW_OPT_LINGER_MS), 9);
    cr_expect_str_eq(kw_config_get(config, "kafka.acks"), "1");
    expect_refusal(kw_config_load(config, path, KW_NAMES_FULL, &err), "kafka.linger.ms");
}

Test(option_file, a_file_shared_with_a_schema_registry_client_loads) {
    save(kw_bytes_of("schema.registry.url=https://localhost\nbasic.auth.credentials.source=USER_INFO\n"
                     "basic.auth.user.info=key:secret\nacks=1\n"));
    cr_assert_eq(kw_config_load(config, path, KW_NAMES_CLIENT, &err), KW_OK, "%s", err.message);
    cr_expect_str_eq(kw_config_get(config, "kafka.acks"), "1");
}

Test(option_file, a_secret_that_became_a_name_is_not_shown) {
    static const char *const cases[] = {
        "ssl.key.pem=-----BEGIN PRIVATE KEY----- \\ \n MIIEhunter2+/ \\\n AAAA\n",
        "ssl.key.pem=-----BEGIN PRIVATE KEY-----\nhunter==\n",
        "sasl.password=\nhunter2=more\n",
        "{\n\"sasl.password hunter\": 1}",
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        save(kw_bytes_of(cases[i]));
        expect_refusal(kw_config_load(config, path, KW_NAMES_CLIENT, &err), "line 2: ");
        cr_expect_null(strstr(err.message, "hunter"), "%s", err.message);
    }
    expect_refusal(kw_config_set(config, "kafka.log4j.level", "x", &err), "\"kafka.log4j.level\"");
}

Test(option_file, a_secret_that_ran_into_another_value_is_refused) {
    static const char *const cases[] = {
        "sasl.username=alice \\\nsasl.password=hunter2\n",
        "ssl.keystore.location=/a.jks\\\n  ssl.keystore.password = hunter2\n",
        "linger.ms=5 kafka.sasl.oauthbearer.client.secret:hunter2\n",
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        save(kw_bytes_of(cases[i]));
        expect_refusal(kw_config_load(config, path, KW_NAMES_CLIENT, &err), "a line of its own");
        cr_expect_null(strstr(err.message, "hunter"), "%s", err.message);
    }
    save(kw_bytes_of("ssl.key.location=/ssl.key.pem\nclient.id=ssl.protocol=1\n"));
    cr_expect_eq(kw_config_load(config, path, KW_NAMES_CLIENT, &err), KW_OK, "%s", err.message);
}

Test(option_file, references_expand_once_and_stay_out_of_messages) {
    char value[100];
    (void)snprintf(value, sizeof value, "<${env:KW_WORD}|${file:%s}|${other:x}|$>", path);
    setenv("KW_WORD", "${env:hunter2}", 1);
    save(kw_bytes_of("\xef\xbb\xbftext\r\n"));
    cr_assert_eq(kw_config_set_expanded(config, "topic", value, &err), KW_OK, "%s", err.message);
    cr_expect_str_eq(kw_config_get(config, "topic"), "<${env:hunter2}|text|${other:x}|$>");

    expect_refusal(kw_config_set_expanded(config, "maxRows", "${env:KW_WORD}", &err), "\"${env:KW_WORD}\"");
    cr_expect_null(strstr(err.message, "hunter2"));
    expect_refusal(kw_config_set_expanded(config, "topic", "${env:KW_UNSET}", &err), "KW_UNSET is not set");
    expect_refusal(kw_config_set_expanded(config, "topic", "${env:KW_WORD", &err), "lacks its }");
    expect_refusal(kw_config_set_expanded(config, "topic", "${file:/no/such}", &err), "/no/such");

    cr_assert_eq(kw_config_set(config, "topic", "${env:KW_WORD}", &err), KW_OK);
    cr_expect_str_eq(kw_config_get(config, "topic"), "${env:KW_WORD}", "kw_config_set() must not expand");
}

/* Fails the allocation that `countdown` reaches, and looks for the secret in whatever is freed. */
typedef struct {
    int countdown;
    size_t count;
    kw_bytes live[32];
} heap;

static void *allocate(void *context, size_t size) {
    heap *h = context;
    if (h->countdown-- == 0) return NULL;
    cr_assert_lt(h->count, KW_COUNT_OF(h->live));
    void *memory = calloc(1, size);
    h->live[h->count++] = (kw_bytes){memory, size};
    return memory;
}

static kw_bytes *find_block(heap *h, const void *memory) {
    kw_bytes *block = h->live;
    while (block->data != memory) block++;
    return block;
}

static void release(void *context, void *memory) {
    heap *h = context;
    kw_bytes *block = find_block(h, memory);
    cr_expect_null(memmem(memory, block->size, "hunter2", strlen("hunter2")), "freed without a wipe");
    *block = h->live[--h->count];
    free(memory);
}

static void *reallocate(void *context, void *memory, size_t size) {
    void *moved = allocate(context, size);
    if (!moved) return NULL;
    memcpy(moved, memory, KW_MIN(size, find_block(context, memory)->size));
    release(context, memory);
    return moved;
}

Test(option_file, any_allocation_may_fail_and_texts_are_wiped) {
    setenv("KW_WORD", "hunter2", 1);
    save(kw_bytes_of("topic=hunter2\ntopic=x\nsubscribe=${env:KW_WORD}\n"));
    kw_status status = KW_ERR_NOMEM;
    int failing = 0;
    for (; status == KW_ERR_NOMEM; failing++) {
        heap h = {.countdown = failing};
        kw_allocator allocator = {sizeof allocator, &h, allocate, reallocate, release};
        kw_config *own = NULL, *copy = NULL;
        status = kw_config_new(&allocator, &own, &err);
        if (status == KW_OK) status = kw_config_load(own, path, KW_NAMES_FULL, &err);
        if (status == KW_OK) status = kw_config_copy(own, &copy, &err);
        kw_config_free(copy);
        kw_config_free(own);
        cr_expect_eq(h.count, 0, "a leak when allocation %d fails", failing);
        cr_expect_eq(status == KW_OK, h.countdown >= 0, "allocation %d", failing);
    }
    cr_expect_eq(status, KW_OK, "%s", err.message);
    cr_expect_gt(failing, 10);
}
