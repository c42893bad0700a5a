#include "src/sink/feedback.h"

#include "base/json.h"
#include "base/text.h"
#include "src/client/client.h"
#include "src/format/pattern.h"

#include <kwire/lookup.h>
#include <stdio.h>

#define PROBE_MEMORY (256 * KW_KIB)

typedef struct {
    char text[256];
} cluster_id;

static kw_status identify(kw_client *client, cluster_id *out, kw_error *err) {
    const char *no_topic = NULL;
    kw_lookup *lookup;
    kw_status status = kw_lookup_metadata(client, &no_topic, 0, &lookup, err);
    if (status != KW_OK) return status;
    status = kw_lookup_wait(lookup, KW_FOREVER, err);
    if (status == KW_OK) (void)snprintf(out->text, sizeof out->text, "%s", kw_lookup_cluster(lookup)->id);
    kw_lookup_free(lookup);
    return status;
}

static kw_status identify_source(const kw_config *config, cluster_id *out, kw_error *err) {
    kw_client *client;
    kw_status status = kw_client_new(config, &client, err);
    if (status != KW_OK) return status;
    kw_client_limit_memory(client, PROBE_MEMORY);
    status = identify(client, out, err);
    kw_client_free(client);
    return status;
}

static bool names_topic(const kw_config *config, const char *topic) {
    kw_bytes rest = kw_bytes_of(kw_config_text(config, KW_OPT_SUBSCRIBE));
    for (kw_bytes item; rest.data && kw_text_split(&rest, ',', &item);)
        if (kw_bytes_equal(kw_text_trim(item), kw_bytes_of(topic))) return true;
    if (!kw_config_given(config, KW_OPT_ASSIGN)) return false;

    kw_json json;
    kw_json_init(&json, kw_bytes_of(kw_config_text(config, KW_OPT_ASSIGN)));
    for (kw_json_token token; (token = kw_json_next(&json)).kind > KW_JSON_DONE;)
        if (token.kind == KW_JSON_KEY && kw_json_is(token, topic)) return true;
    return false;
}

static kw_status subscribes_to(const kw_config *config, const char *topic, bool *found, kw_error *err) {
    *found = names_topic(config, topic);
    if (!kw_config_given(config, KW_OPT_SUBSCRIBE_PATTERN)) return KW_OK;
    kw_pattern *pattern = NULL;
    kw_bytes expression = kw_bytes_of(kw_config_text(config, KW_OPT_SUBSCRIBE_PATTERN));
    kw_status status = kw_pattern_new(config->allocator, expression, &pattern, err);
    if (status == KW_OK) status = kw_pattern_search(pattern, topic, found, err);
    kw_pattern_free(pattern);
    return status;
}

kw_status kw_feedback_check(const kw_config *source, kw_client *sink, const char *topic, kw_error *err) {
    cluster_id ours, theirs;
    bool subscribed = false;
    kw_status status = identify(sink, &ours, err);
    if (status == KW_OK) status = subscribes_to(source, topic, &subscribed, err);
    const char *servers = kw_config_text(source, KW_OPT_BOOTSTRAP_SERVERS);
    if (status != KW_OK || !subscribed || !servers) return status;

    bool same = strcmp(servers, kw_config_text(kw_client_config(sink), KW_OPT_BOOTSTRAP_SERVERS)) == 0;
    if (!same) {
        status = identify_source(source, &theirs, err);
        if (status != KW_OK || strcmp(ours.text, theirs.text) != 0) return status;
        same = ours.text[0] != '\0';
    }
    if (same)
        return kw_error_set(
            err, KW_ERR_CONFIG,
            "the stream would read its own output from %s; write to a topic that it does not read", topic);
    kw_log(&source->logger, KW_LOG_WARNING,
           "the stream would read its own output from %s if the source and the sink are one cluster, "
           "which their brokers do not say",
           topic);
    return KW_OK;
}
