/* Pure functions only: nothing here can send a request. */
#include "base/text.h"
#include "net/cloud/aws.h"
#include "net/cloud/aws_text.h"
#include "net/cloud/cloud.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static void clear_environment(void) { cr_assert_eq(clearenv(), 0); }

TestSuite(cloud, .init = clear_environment);

static bool says(kw_bytes text, const char *expected) {
    return !text.data == !expected && kw_bytes_equal(text, kw_bytes_of(expected));
}

Test(cloud, signatures_match_the_vectors) {
    static const struct {
        const char *host, *session_token;
        int life_seconds;
        const char *signature;
    } cases[] = {
        {"localhost", NULL, 300, "6b8d25f9b45b9c7db9da855a49112d80379224153a27fd279c305a5b7940d1a7"},
        {"kafka.us-east-1.amazonaws.com", "a+b/c=", 900,
         "ef7be17f30e6ea7a319e56dc278e1be172ac8bc8a01c4134a4c100af12b44d48"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_credential keys = {
            .key_id = "ACCESS_KEY", .secret_key = "SECRET_KEY", .session_token = cases[i].session_token};
        kw_sigv4 request = kw_msk_request(&keys, "us-east-1", cases[i].host, 1634216700999);
        request.life_seconds = cases[i].life_seconds;
        kw_sigv4_signed out;
        kw_buffer query = kw_buffer_make(NULL, KW_SIGV4_QUERY_MAX);
        cr_assert_eq(kw_sigv4_sign(&request, &query, &out, NULL), KW_OK);
        cr_expect_str_eq(out.time, "20211014T130500Z");
        cr_expect_str_eq(out.signature, cases[i].signature, "%s", cases[i].host);
        kw_buffer_deinit(&query);

        query.limit = 100;
        cr_expect_eq(kw_sigv4_sign(&request, &query, &out, NULL), KW_ERR_CONFIG);
        kw_buffer_deinit(&query);
    }
}

Test(cloud, profiles_are_read_as_the_aws_tools_read_them) {
    static const char text[] =
        KW_BYTE_ORDER_MARK "[default]\r\nregion = a ; why\r\n"
                           "[ profile dev ] # why\n  Region=b#c\n  s3 =\n    region = no\n  key = x=y\n"
                           "[dev]\nregion = d\n# region = no\n[sso-session dev]\nregion = no\n"
                           "[profile \"a b\"]\nregion = e\nregion = f\n[profile empty]";
    static const struct {
        kw_aws_file kind;
        bool found;
        const char *profile, *key, *value;
    } cases[] = {
        {KW_AWS_CONFIG_FILE, true, "default", "region", "a"},
        {KW_AWS_CONFIG_FILE, true, "dev", "region", "b#c"},
        {KW_AWS_CONFIG_FILE, true, "dev", "key", "x=y"},
        {KW_AWS_CONFIG_FILE, true, "dev", "s3", NULL},
        {KW_AWS_CONFIG_FILE, true, "a b", "region", "f"},
        {KW_AWS_CONFIG_FILE, true, "empty", "region", NULL},
        {KW_AWS_CONFIG_FILE, false, "de", "region", NULL},
        {KW_AWS_CREDENTIALS_FILE, true, "dev", "region", "d"},
        {KW_AWS_CREDENTIALS_FILE, false, "empty", "region", NULL},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_bytes value;
        bool found =
            kw_aws_profile_find(kw_bytes_of(text), cases[i].kind, cases[i].profile, cases[i].key, &value);
        cr_expect(found == cases[i].found && says(value, cases[i].value), "row %zu", i);
    }
}

Test(cloud, an_element_must_have_the_whole_name_and_an_end) {
    static const char *const cases[][2] = {{"<R><ArnX>a</ArnX><Arn>\n b </Arn></R>", "b"},
                                           {"<Arn>cut", NULL},
                                           {"<Arn>cut<", NULL},
                                           {"<Arn/>", NULL},
                                           {"", NULL}};
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++)
        cr_expect(says(kw_aws_xml_text(kw_bytes_of(cases[i][0]), "Arn"), cases[i][1]), "%s", cases[i][0]);
}

Test(cloud, times_are_rfc_3339) {
    static const char *const good[] = {"2021-10-14T13:05:00Z", "2021-10-14T13:05:00.987654Z",
                                       "2021-10-14T15:35:00+02:30", "2021-10-13T23:05:00-14:00"};
    static const char *const bad[] = {"",
                                      "2021-10-14T13:05:00",
                                      "2021-13-14T13:05:00Z",
                                      "2021-10-14T24:05:00Z",
                                      "2021-10-14T13:05:00Zx",
                                      "2021-10-14T13:05:00+2",
                                      "2021-1O-14T13:05:00Z"};
    int64_t ms;
    for (size_t i = 0; i < KW_COUNT_OF(good); i++)
        cr_expect(kw_aws_time(kw_bytes_of(good[i]), &ms) && ms == 1634216700000, "%s", good[i]);
    for (size_t i = 0; i < KW_COUNT_OF(bad); i++)
        cr_expect_not(kw_aws_time(kw_bytes_of(bad[i]), &ms), "%s", bad[i]);
}

Test(cloud, the_region_is_the_options_then_the_names_then_the_ambient_one) {
    static const struct {
        const char *option, *host, *ambient, *region;
    } cases[] = {
        {"ap-south-2", "b-1.c.kafka.eu-west-1.amazonaws.com", "sa-east-1", "ap-south-2"},
        {NULL, "b-1.us-east-2.kafka.eu-west-1.amazonaws.com", "sa-east-1", "eu-west-1"},
        {NULL, "b-1.c.kafka.cn-north-1.amazonaws.com.cn.", NULL, "cn-north-1"},
        {NULL, "x.eu-west-1.elb.amazonaws.com", "sa-east-1", "sa-east-1"},
        {NULL, "x.eu-west-1.amazonaws.com.example", NULL, NULL},
        {"eu-west-1/x-1", "localhost", NULL, NULL},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_config config = {0};
        config.values[KW_OPT_AWS_REGION].text = cases[i].option ? strdup(cases[i].option) : NULL;
        char region[KW_AWS_REGION_MAX];
        kw_status status = kw_msk_region(&config, cases[i].host, cases[i].ambient, region, NULL);
        cr_expect(cases[i].region ? status == KW_OK && strcmp(region, cases[i].region) == 0
                                  : status == KW_ERR_CONFIG,
                  "%s", cases[i].host);
        free(config.values[KW_OPT_AWS_REGION].text);
    }
}

Test(cloud, sts_has_an_address_for_each_partition) {
    static const char *const cases[][3] = {
        {NULL, "false", "https://sts.amazonaws.com"},
        {"aws-global", "true", "https://sts-fips.us-east-1.amazonaws.com"},
        {"eu-west-1", "false", "https://sts.eu-west-1.amazonaws.com"},
        {"us-west-2", "true", "https://sts-fips.us-west-2.amazonaws.com"},
        {"us-gov-west-1", "true", "https://sts.us-gov-west-1.amazonaws.com"},
        {"cn-north-1", "false", "https://sts.cn-north-1.amazonaws.com.cn"},
        {"x.example/-a-1", "false", NULL},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_jaas jaas = {.options = &(kw_jaas_option){"awsShouldUseFips", cases[i][1]}, .count = 1};
        kw_errand errand = {.jaas = &jaas, .arena = kw_arena_make(NULL, KW_MIB)};
        const char *url = NULL;
        cr_expect_eq(kw_sts_url(&errand, cases[i][0], &url, NULL), cases[i][2] ? KW_OK : KW_ERR_CONFIG);
        cr_expect(says(kw_bytes_of(url), cases[i][2]), "row %zu", i);
        kw_arena_deinit(&errand.arena);
    }
}

Test(cloud, a_containers_keys_come_in_the_clear_only_from_nearby) {
    static const char *const good[] = {"https://example.test/c",   "http://localhost:80/c",
                                       "http://127.0.0.9:1",       "http://[::1]/c",
                                       "http://169.254.170.23/v1", "http://[fd00:ec2::23]/v1"};
    static const char *const bad[] = {"http://example.test/127.0.0.1",
                                      "http://127.0.0.1.example.test/",
                                      "http://localhost:1@example.test/",
                                      "http://169.254.170.24/",
                                      "http://127.999.0.1/",
                                      "localhost",
                                      ""};
    for (size_t i = 0; i < KW_COUNT_OF(good); i++) cr_expect(kw_aws_is_container_url(good[i]), "%s", good[i]);
    for (size_t i = 0; i < KW_COUNT_OF(bad); i++)
        cr_expect_not(kw_aws_is_container_url(bad[i]), "%s", bad[i]);
}

Test(cloud, a_service_credentials_cloud_follows_from_the_names) {
    static const struct {
        const char *scope, *workspace, *broker;
        kw_cloud cloud;
    } cases[] = {
        {NULL, "https://adb-1.2.azuredatabricks.net", "kafka.example", KW_AZURE},
        {NULL, "https://1.2.gcp.databricks.com", "kafka.example", KW_GOOGLE},
        {"api://x", "https://dbc-1.cloud.databricks.com", "kafka.example", KW_AWS},
        {NULL, "https://proxy.example", "NS.ServiceBus.windows.net", KW_AZURE},
        {NULL, "https://proxy.example", "bootstrap.c.r.managedkafka.p.cloud.goog", KW_GOOGLE},
        {KW_GOOGLE_SCOPE, "https://proxy.example", "kafka.example", KW_GOOGLE},
        {"api://x", "https://proxy.example", "kafka.example", KW_AZURE},
        {NULL, "https://proxy.example", "kafka.example", KW_AWS},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++)
        cr_expect_eq(kw_databricks_cloud(cases[i].scope, cases[i].workspace, cases[i].broker), cases[i].cloud,
                     "row %zu", i);
}
