#include "src/sink/feedback.h"

#include "base/json.h"
#include "base/text.h"
#include "src/client/client.h"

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

kw_status kw_feedback_refuse(const char *topic, kw_error *err) {
    return kw_error_set(
        err, KW_ERR_CONFIG,
        "the stream would read its own output from %s; write to a topic that it does not read", topic);
}

kw_status kw_feedback_check(const kw_config *source, kw_client *sink, const char *topic, bool *watch,
                            kw_error *err) {
    *watch = false;
    cluster_id ours, theirs;
    kw_status status = identify(sink, &ours, err);
    bool named = names_topic(source, topic);
    if (status != KW_OK || !(named || kw_config_given(source, KW_OPT_SUBSCRIBE_PATTERN))) return status;

    const char *servers = kw_config_text(source, KW_OPT_BOOTSTRAP_SERVERS);
    if (!servers) return KW_OK;
    bool same = strcmp(servers, kw_config_text(kw_client_config(sink), KW_OPT_BOOTSTRAP_SERVERS)) == 0;
    if (!same) {
        status = identify_source(source, &theirs, err);
        if (status != KW_OK || strcmp(ours.text, theirs.text) != 0) return status;
        same = ours.text[0] != '\0';
    }
    if (same && named) return kw_feedback_refuse(topic, err);
    *watch = same;
    kw_log(&source->logger, KW_LOG_WARNING, "the stream would read its own output from %s if %s", topic,
           same ? "subscribePattern matches that; it stops at the first such row"
                : "the source and the sink are one cluster, which their brokers do not say");
    return KW_OK;
}
