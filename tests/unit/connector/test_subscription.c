#include "configured.h"
#include "src/connector/subscription.h"
#include "tests/unit/connector/support.h"

#define LONG_NAME "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa-"

static const kw_topic_info *const topics[] = {
    &(const kw_topic_info){.name = "__consumer_offsets", .internal = true, .partition_count = 1},
    &(const kw_topic_info){.name = LONG_NAME, .partition_count = 1},
    &(const kw_topic_info){.name = "orders", .partition_count = 2},
    &(const kw_topic_info){.name = "x_orders", .partition_count = 1},
};

/* Returns the warnings, or the error. */
static text_box select_with(const char *option, const char *value, kw_status wanted, const char *selected) {
    text_box log = {""};
    kw_config *config = config_of((const char *[]){option, value, NULL}, &log);
    const kw_cluster_info cluster = {.topics = topics, .topic_count = KW_COUNT_OF(topics)};
    kw_positions out = kw_positions_make(NULL);
    kw_subscription subscription;
    kw_error err;
    kw_status status = kw_subscription_init(&subscription, config, &err);
    for (int i = 0; i < 2 && status == KW_OK; i++)
        status = kw_subscription_select(&subscription, &cluster, &out, &err);
    cr_expect_eq(status, wanted, "%s=%s", option, value);
    if (status == KW_OK) expect_offsets(&out, selected);
    if (status != KW_OK) collect_line(&log, KW_LOG_WARNING, err.message);
    kw_subscription_deinit(&subscription);
    kw_positions_deinit(&out);
    kw_config_free(config);
    return log;
}

Test(subscription, a_list_is_trimmed_and_may_repeat) {
    text_box log = select_with("subscribe", " x_orders,, orders ,x_orders,", KW_OK,
                               "{'orders':{'0':-1,'1':-1},'x_orders':{'0':-1}}");
    cr_expect_str_empty(log.text);
}

Test(subscription, what_is_left_out_gets_one_warning) {
    text_box log = select_with("assign", "{'orders':[7,1]}", KW_OK, "{'orders':{'1':-1}}");
    cr_expect_str_eq(log.text, "assign: orders-7 is left out: the topic has no such partition to read\n");
    log = select_with("subscribe", "__consumer_offsets", KW_OK, "{}");
    EXPECT_HOLDS(log.text, "internal topics are never read");
}

#ifdef KW_HAVE_PCRE2
Test(subscription, a_pattern_is_unanchored_and_skips_internal_topics) {
    select_with("subscribePattern", " orders ", KW_OK, "{'orders':{'0':-1,'1':-1},'x_orders':{'0':-1}}");
    select_with("subscribePattern", "^orders$", KW_OK, "{'orders':{'0':-1,'1':-1}}");
    text_box log = select_with("subscribePattern", "offsets", KW_OK, "{}");
    EXPECT_HOLDS(log.text, "matches no topic");
}

Test(subscription, a_bad_or_explosive_pattern_is_refused) {
    text_box log = select_with("subscribePattern", "*orders", KW_ERR_CONFIG, NULL);
    EXPECT_HOLDS(log.text, "of '*orders'");
    log = select_with("subscribePattern", "^(a|aa)+$", KW_ERR_CONFIG, NULL);
    EXPECT_HOLDS(log.text, "simplify");
}
#else
Test(subscription, a_pattern_names_the_missing_part) {
    text_box log = select_with("subscribePattern", "orders", KW_ERR_UNSUPPORTED, NULL);
    EXPECT_HOLDS(log.text, "--without-pcre2");
}
#endif
