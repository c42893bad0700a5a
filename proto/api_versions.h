/* ApiVersions: which versions and features a broker has. */
#ifndef KW_PROTO_API_VERSIONS_H
#define KW_PROTO_API_VERSIONS_H

#include "proto/api.h"

extern const kw_api kw_api_versions_api;

#define KW_API_VERSIONS_KEY 18

typedef struct {
    kw_bytes client_software_name, client_software_version; /* v3+ */
} kw_api_versions_request;

typedef struct {
    int16_t api_key, min_version, max_version;
} kw_api_versions_response_key;

typedef struct {
    kw_bytes name;
    int16_t min_version, max_version;
} kw_api_versions_response_supported_feature;

typedef struct {
    kw_bytes name;
    int16_t max_version_level, min_version_level;
} kw_api_versions_response_finalized_feature;

/* With UNSUPPORTED_VERSION it has the v0 layout whatever was asked, and `api_keys` may be empty. */
typedef struct {
    int16_t error_code;
    kw_api_versions_response_key *api_keys;
    size_t api_key_count;
    int32_t throttle_time_ms;                                       /* v1+ */
    kw_api_versions_response_supported_feature *supported_features; /* v3+, as are the rest. */
    size_t supported_feature_count;
    int64_t finalized_features_epoch; /* -1 if unknown. */
    kw_api_versions_response_finalized_feature *finalized_features;
    size_t finalized_feature_count;
    bool zk_migration_ready;
} kw_api_versions_response;

#endif
