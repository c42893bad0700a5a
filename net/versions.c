#include "net/versions.h"

#include "proto/errors.h"

/* Some brokers hang up on a version they do not know, so every third try is v0, which hides features. */
void kw_versions_begin(kw_versions *versions) {
    versions->asked = kw_api_versions_api.max_version;
    if (versions->unanswered++ % 3 == 2) versions->asked = 0;
}

kw_api_versions_request kw_versions_request(void) {
    return (kw_api_versions_request){kw_bytes_of("kwire"), kw_bytes_of(kw_version())};
}

/* From Kafka 2.4 a refusal names the range to use (KIP-511). Each retry is lower, so they end. */
static int16_t retry_version(const kw_api_versions_response *response, int16_t asked) {
    for (size_t i = 0; i < response->api_key_count; i++) {
        kw_api_versions_response_key key = response->api_keys[i];
        if (key.api_key == KW_API_VERSIONS_KEY && key.max_version >= 0 && key.max_version < asked)
            return key.max_version;
    }
    return 0;
}

kw_status kw_versions_learn(kw_versions *versions, const kw_api_versions_response *response, kw_error *err) {
    if (response->error_code == KW_E_UNSUPPORTED_VERSION && versions->asked > 0) {
        versions->asked = retry_version(response, versions->asked);
        return KW_AGAIN;
    }
    if (response->error_code) return kw_broker_error_set(err, response->error_code, "ApiVersions");

    versions->unanswered = 0;
    for (size_t i = 0; i < KW_COUNT_OF(versions->apis); i++)
        versions->apis[i].min = versions->apis[i].max = -1;
    for (size_t i = 0; i < response->api_key_count; i++) {
        kw_api_versions_response_key key = response->api_keys[i];
        if (key.api_key < 0 || (size_t)key.api_key >= KW_COUNT_OF(versions->apis)) continue;
        versions->apis[key.api_key].min = key.min_version;
        versions->apis[key.api_key].max = key.max_version;
    }
    versions->transaction_version = 0;
    for (size_t i = 0; i < response->finalized_feature_count; i++)
        if (kw_bytes_equal(response->finalized_features[i].name, kw_bytes_of("transaction.version")))
            versions->transaction_version = response->finalized_features[i].max_version_level;
    return KW_OK;
}

kw_status kw_versions_choose(const kw_versions *versions, const kw_api *api, int16_t cap, int16_t *out,
                             kw_error *err) {
    assert(api->key >= 0 && (size_t)api->key < KW_COUNT_OF(versions->apis));
    int min = versions->apis[api->key].min, max = versions->apis[api->key].max;
    int ours = KW_MIN(api->max_version, cap);
    *out = (int16_t)KW_MIN(max, ours);
    if (*out >= KW_MAX(min, api->min_version)) return KW_OK;
    if (max < 0) return kw_error_set(err, KW_ERR_UNSUPPORTED, "it does not offer %s requests", api->name);
    return kw_error_set(err, KW_ERR_UNSUPPORTED,
                        "it takes %s versions %d to %d, but kwire needs one of %d to %d", api->name, min, max,
                        api->min_version, ours);
}
