#include "proto/api_versions.h"

#include "proto/errors.h"

static void request_body(kw_wire *wire, void *value) {
    kw_api_versions_request *request = value;
    kw_wire_string_if(wire, wire->version >= 3, &request->client_software_name);
    kw_wire_string_if(wire, wire->version >= 3, &request->client_software_version);
    kw_wire_no_tags(wire);
}

static void response_key(kw_wire *wire, void *value) {
    kw_api_versions_response_key *key = value;
    kw_wire_i16(wire, &key->api_key);
    kw_wire_i16(wire, &key->min_version);
    kw_wire_i16(wire, &key->max_version);
    kw_wire_no_tags(wire);
}

static void supported_feature(kw_wire *wire, void *value) {
    kw_api_versions_response_supported_feature *feature = value;
    kw_wire_string(wire, &feature->name);
    kw_wire_i16(wire, &feature->min_version);
    kw_wire_i16(wire, &feature->max_version);
    kw_wire_no_tags(wire);
}

static void finalized_feature(kw_wire *wire, void *value) {
    kw_api_versions_response_finalized_feature *feature = value;
    kw_wire_string(wire, &feature->name);
    kw_wire_i16(wire, &feature->max_version_level);
    kw_wire_i16(wire, &feature->min_version_level);
    kw_wire_no_tags(wire);
}

static void supported_features(kw_wire *wire, void *array) {
    kw_wire_array(wire, *(kw_array *)array, supported_feature);
}

static void finalized_features(kw_wire *wire, void *array) {
    kw_wire_array(wire, *(kw_array *)array, finalized_feature);
}

static void features_epoch(kw_wire *wire, void *value) { kw_wire_i64(wire, value); }

static void migration_ready(kw_wire *wire, void *value) { kw_wire_bool(wire, value); }

static void response_body(kw_wire *wire, void *value) {
    kw_api_versions_response *response = value;
    kw_wire_i16(wire, &response->error_code);
    if (response->error_code == KW_E_UNSUPPORTED_VERSION) { /* The one layout that every client knows. */
        wire->version = 0;
        wire->flexible = false;
    }
    kw_wire_array(wire, KW_ARRAY(response->api_keys, response->api_key_count), response_key);
    if (wire->version >= 1) kw_wire_i32(wire, &response->throttle_time_ms);

    if (wire->reading) response->finalized_features_epoch = -1;
    kw_array supported = KW_ARRAY(response->supported_features, response->supported_feature_count);
    kw_array finalized = KW_ARRAY(response->finalized_features, response->finalized_feature_count);
    const kw_tag tags[] = {
        {0, 3, response->supported_feature_count > 0, supported_features, &supported},
        {1, 3, response->finalized_features_epoch != -1, features_epoch, &response->finalized_features_epoch},
        {2, 3, response->finalized_feature_count > 0, finalized_features, &finalized},
        {3, 3, response->zk_migration_ready, migration_ready, &response->zk_migration_ready},
    };
    kw_wire_tags(wire, tags, KW_COUNT_OF(tags));
}

const kw_api kw_api_versions_api = {
    .name = "ApiVersions",
    .key = KW_API_VERSIONS_KEY,
    .min_version = 0,
    .max_version = 3,
    .flexible_version = 3,
    .request = request_body,
    .response = response_body,
    .request_size = sizeof(kw_api_versions_request),
    .response_size = sizeof(kw_api_versions_response),
    .throttle_offset = offsetof(kw_api_versions_response, throttle_time_ms),
};
