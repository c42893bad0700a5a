/* AWS keys as the JAAS options of MSK's Java library choose them, and the token that MSK takes. */
#include "net/cloud/aws.h"

#include "base/error.h"
#include "base/text.h"
#include "net/cloud/aws_text.h"
#include "net/cloud/cloud.h"
#include "net/tls/crypto.h"

#include <stdio.h>

#define USES                                                                                                 \
    "sasl.aws.region awsProfileName awsRoleArn awsRoleSessionName awsRoleExternalId awsStsRegion "           \
    "awsRoleAccessKeyId awsRoleSecretAccessKey awsRoleSessionToken awsAddDefaultProviders awsShouldUseFips " \
    "awsDebugCreds"

kw_status kw_msk_region(const kw_config *config, const char *host, const char *ambient,
                        char out[KW_AWS_REGION_MAX], kw_error *err) {
    const char *option = kw_option_name(KW_OPT_AWS_REGION);
    kw_bytes region = kw_bytes_of(kw_config_text(config, KW_OPT_AWS_REGION));
    if (!region.data) region = kw_aws_host_region(kw_bytes_of(host));
    if (!region.data) region = kw_bytes_of(ambient);
    if (!region.data)
        return kw_error_set(err, KW_ERR_CONFIG,
                            "the name %s does not tell its AWS region; set %s or AWS_REGION", host, option);
    if (!kw_aws_is_region(region))
        return kw_error_set(err, KW_ERR_CONFIG,
                            "'%.*s' is not an AWS region; set %s to one such as eu-west-1",
                            KW_TEXT_ARG(region), option);
    (void)snprintf(out, KW_AWS_REGION_MAX, "%.*s", (int)region.size, (const char *)region.data);
    return KW_OK;
}

kw_sigv4 kw_msk_request(const kw_credential *keys, const char *region, const char *host, int64_t wall_ms) {
    return (kw_sigv4){
        .key_id = keys->key_id,
        .secret_key = keys->secret_key,
        .session_token = keys->session_token,
        .region = region,
        .service = "kafka-cluster",
        .host = host,
        .path = "/",
        .parameters = "Action=kafka-cluster%3AConnect",
        .wall_ms = wall_ms,
        .life_seconds = KW_SIGV4_LIFE_SECONDS,
    };
}

static const char *option(const kw_errand *errand, const char *name) {
    return kw_jaas_get(errand->jaas, name);
}

static bool is(const kw_errand *errand, const char *name, const char *value) {
    return kw_text_is(kw_bytes_of(option(errand, name)), value);
}

static kw_status from_default_chain(kw_errand *errand, kw_credential *out, kw_error *err) {
    static kw_aws_source *const sources[] = {kw_aws_from_environment, kw_aws_from_web_identity,
                                             kw_aws_from_profile, kw_aws_from_container,
                                             kw_aws_from_instance};
    const char *tried = "";
    for (size_t i = 0; i < KW_COUNT_OF(sources); i++) {
        kw_status status = sources[i](errand, out, err);
        if (status != KW_OK || out->key_id) return status;
        tried = kw_errand_printf(errand, "%s%s%s", tried, i ? "; " : "", out->source);
    }
    return kw_error_set(err, KW_ERR_AUTH, "found no AWS credentials: %s", tried);
}

static kw_status from_role(kw_errand *errand, kw_credential *out, kw_error *err) {
    const char *session_name = option(errand, "awsRoleSessionName");
    kw_aws_role role = {
        .arn = option(errand, "awsRoleArn"),
        .session_name = session_name ? session_name : "aws-msk-iam-auth", /* Policies may name it. */
        .external_id = option(errand, "awsRoleExternalId"),
        .region = option(errand, "awsStsRegion"),
    };
    *out = (kw_credential){
        .key_id = option(errand, "awsRoleAccessKeyId"),
        .secret_key = option(errand, "awsRoleSecretAccessKey"),
        .session_token = option(errand, "awsRoleSessionToken"),
        .source = "the keys in awsRoleAccessKeyId",
    };
    kw_status status = out->key_id ? KW_OK : from_default_chain(errand, out, err);
    return status == KW_OK ? kw_sts_assume(errand, &role, out, err) : status;
}

static kw_status check_options(kw_errand *errand, kw_error *err) {
    static const char *const flags[] = {"awsAddDefaultProviders", "awsShouldUseFips", "awsDebugCreds"};
    static const char *const needs[][2] = {
        {"awsRoleSessionName", "awsRoleArn"},
        {"awsRoleExternalId", "awsRoleArn"},
        {"awsRoleAccessKeyId", "awsRoleArn"},
        {"awsRoleAccessKeyId", "awsRoleSecretAccessKey"},
        {"awsRoleSecretAccessKey", "awsRoleAccessKeyId"},
        {"awsRoleSessionToken", "awsRoleAccessKeyId"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(flags); i++)
        if (option(errand, flags[i]) && !is(errand, flags[i], "true") && !is(errand, flags[i], "false"))
            return kw_error_set(err, KW_ERR_CONFIG, "the JAAS option %s must be true or false", flags[i]);
    for (size_t i = 0; i < KW_COUNT_OF(needs); i++)
        if (option(errand, needs[i][0]) && !option(errand, needs[i][1]))
            return kw_error_set(err, KW_ERR_CONFIG, "the JAAS option %s needs %s", needs[i][0], needs[i][1]);
    const char *region = option(errand, "awsStsRegion"), *url;
    if (region && !option(errand, "awsRoleArn") && !is(errand, "awsDebugCreds", "true"))
        kw_errand_warn(errand, "awsStsRegion has no effect without awsRoleArn");
    return region ? kw_sts_url(errand, region, &url, err) : KW_OK;
}

/* A failure that may pass is tried again, since it is no reason to become someone else. */
static bool may_fall_back(kw_status status) { return status == KW_ERR_AUTH || status == KW_ERR_CONFIG; }

/* As in Java, the profile comes before the role. */
static kw_status from_options(kw_errand *errand, kw_credential *out, kw_error *why) {
    const char *profile = option(errand, "awsProfileName");
    if (!profile) return from_role(errand, out, why);
    kw_status status = kw_aws_from_named_profile(errand, profile, out, why);
    if (!option(errand, "awsRoleArn")) return status;
    if (status == KW_OK) kw_errand_warn(errand, "awsRoleArn has no effect beside awsProfileName");
    if (!may_fall_back(status)) return status;
    kw_errand_warn(errand, "%s; falling back to awsRoleArn", why->message);
    return from_role(errand, out, why);
}

static kw_status choose(kw_errand *errand, kw_credential *out, kw_error *err) {
    if (!option(errand, "awsProfileName") && !option(errand, "awsRoleArn"))
        return from_default_chain(errand, out, err);
    kw_error first = {0}, second = {0};
    kw_status status = from_options(errand, out, &first);
    if (status == KW_OK || status == KW_AGAIN) return status;
    if (!may_fall_back(status) || is(errand, "awsAddDefaultProviders", "false"))
        return kw_error_copy(err, &first);

    status = from_default_chain(errand, out, &second);
    if (status == KW_OK)
        kw_errand_warn(errand, "%s; falling back to %s, which awsAddDefaultProviders=false would forbid",
                       first.message, out->source);
    if (status == KW_OK || status == KW_AGAIN) return status;
    /* The same chain may be what failed the role. */
    if (strcmp(first.message, second.message) != 0) kw_error_prefix(&second, "%s; ", first.message);
    return kw_error_copy(err, &second);
}

/* awsDebugCreds. Not knowing who the keys stand for does not stop the login. */
static kw_status tell_identity(kw_errand *errand, const kw_credential *keys) {
    const char *arn;
    kw_error why;
    kw_status status = kw_sts_identify(errand, option(errand, "awsStsRegion"), keys, &arn, &why);
    if (status == KW_AGAIN) return status;
    kw_errand_warn(errand, "awsDebugCreds: using %s: %s", keys->source, status == KW_OK ? arn : why.message);
    return KW_OK;
}

static kw_status issue_keys(kw_errand *errand, kw_credential *out, kw_error *err) {
    kw_status status = kw_crypto_require("an AWS login", err);
    if (status == KW_OK) status = check_options(errand, err);
    if (status == KW_OK) status = choose(errand, out, err);
    if (status != KW_OK) return status;
    out->region = kw_aws_region(errand);
    return is(errand, "awsDebugCreds", "true") ? tell_identity(errand, out) : KW_OK;
}

static kw_status issue_token(kw_errand *errand, kw_credential *out, kw_error *err) {
    char region[KW_AWS_REGION_MAX];
    kw_credential keys;
    kw_status status =
        kw_msk_region(errand->config, kw_errand_bootstrap_host(errand), kw_aws_region(errand), region, err);
    if (status == KW_OK) status = issue_keys(errand, &keys, err);
    if (status != KW_OK) return status;

    const char *host = kw_errand_printf(errand, "kafka.%s.amazonaws.com", region);
    kw_sigv4 request = kw_msk_request(&keys, region, host, errand->wall_ms);
    kw_sigv4_signed signature;
    kw_buffer query = kw_buffer_make(errand->net->secrets, KW_SIGV4_QUERY_MAX);
    status = kw_sigv4_sign(&request, &query, &signature, err);
    if (status == KW_OK) {
        const char *url = kw_errand_printf(errand, "https://%s/?%.*s&User-Agent=kwire%%2F%s", host,
                                           (int)query.size, (const char *)query.data, kw_version());
        int64_t expires_ms = (errand->wall_ms / 1000 + KW_SIGV4_LIFE_SECONDS) * 1000;
        *out = (kw_credential){
            .token = kw_errand_base64url(errand, kw_bytes_of(url)),
            .expires_ms = keys.expires_ms ? KW_MIN(keys.expires_ms, expires_ms) : expires_ms,
            .source = kw_errand_printf(errand, "%s, in the region %s", keys.source, region),
        };
    }
    kw_buffer_deinit(&query);
    return status;
}

const kw_issuer kw_aws_issuer = {.uses = USES, .issue = issue_keys};
const kw_issuer kw_msk_token_issuer = {.uses = USES, .issue = issue_token};
