/* Profiles in ~/.aws/credentials and ~/.aws/config, and the roles that they chain. */
#include "base/error.h"
#include "base/text.h"
#include "net/cloud/aws.h"
#include "net/cloud/aws_text.h"
#include "net/cloud/support.h"

#define ROLES_MAX 5

typedef struct {
    kw_errand *errand;
    const char *paths[2]; /* By kw_aws_file, the first of which wins. */
    kw_bytes texts[2];
} profiles;

static kw_status load(kw_errand *errand, profiles *all, kw_error *err) {
    static const char *const variables[] = {"AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"};
    static const char *const defaults[] = {"~/.aws/credentials", "~/.aws/config"};
    *all = (profiles){.errand = errand};
    kw_status status = KW_OK;
    for (size_t i = 0; i < 2 && status == KW_OK; i++) {
        const char *path = all->paths[i] = kw_cloud_env(errand, variables[i], defaults[i]);
        if (strncmp(path, "~/", 2) == 0) path = kw_cloud_home(errand, path + 2);
        status = kw_cloud_optional_file(errand, "the AWS profiles", path, &all->texts[i], err);
    }
    return status;
}

static bool exists(const profiles *all, const char *name) {
    kw_bytes unused;
    return kw_aws_profile_find(all->texts[0], KW_AWS_CREDENTIALS_FILE, name, "", &unused) ||
           kw_aws_profile_find(all->texts[1], KW_AWS_CONFIG_FILE, name, "", &unused);
}

static const char *setting(const profiles *all, const char *name, const char *key) {
    kw_bytes value;
    (void)kw_aws_profile_find(all->texts[0], KW_AWS_CREDENTIALS_FILE, name, key, &value);
    if (!value.data) (void)kw_aws_profile_find(all->texts[1], KW_AWS_CONFIG_FILE, name, key, &value);
    return value.data ? kw_errand_text(all->errand, value) : NULL;
}

static const char *region_of(const profiles *all, const char *name) {
    const char *region =
        kw_cloud_env(all->errand, "AWS_REGION", kw_errand_env(all->errand, "AWS_DEFAULT_REGION"));
    return region || !name ? region : setting(all, name, "region");
}

const char *kw_aws_region(kw_errand *errand) {
    profiles all = {.errand = errand};
    const char *region = region_of(&all, NULL), *name = kw_jaas_get(errand->jaas, "awsProfileName");
    if (region || load(errand, &all, NULL) != KW_OK) return region;
    if (name) region = region_of(&all, name);
    return region ? region : region_of(&all, kw_cloud_env(errand, "AWS_PROFILE", "default"));
}

static kw_status from_credential_source(kw_errand *errand, const char *name, const char *source,
                                        kw_credential *out, kw_error *err) {
    kw_bytes word = kw_bytes_of(source);
    kw_aws_source *from = kw_text_is(word, "Environment")           ? kw_aws_from_environment
                          : kw_text_is(word, "EcsContainer")        ? kw_aws_from_container
                          : kw_text_is(word, "Ec2InstanceMetadata") ? kw_aws_from_instance
                                                                    : NULL;
    if (!from)
        return kw_error_set(err, KW_ERR_CONFIG,
                            "the credential_source of the AWS profile %s is '%s'; use Environment, "
                            "EcsContainer or Ec2InstanceMetadata",
                            name, source);
    kw_status status = from(errand, out, err);
    if (status != KW_OK || out->key_id) return status;
    return kw_error_set(err, KW_ERR_AUTH, "the AWS profile %s takes its keys from %s, but %s", name, source,
                        out->source);
}

/* A profile's own keys. Without any, `key_id` is NULL. */
static kw_status own_keys(const profiles *all, const char *name, kw_credential *out, kw_error *err) {
    static const char *const refused[] = {"sso_session", "sso_start_url", "login_session",
                                          "credential_process"};
    *out = (kw_credential){
        .key_id = setting(all, name, "aws_access_key_id"),
        .secret_key = setting(all, name, "aws_secret_access_key"),
        .session_token = setting(all, name, "aws_session_token"),
        .source = kw_errand_printf(all->errand, "the AWS profile %s", name),
    };
    if (out->key_id && !out->secret_key)
        return kw_error_set(err, KW_ERR_CONFIG, "the AWS profile %s has no aws_secret_access_key", name);
    for (size_t i = 0; i < KW_COUNT_OF(refused) && !out->key_id; i++)
        if (setting(all, name, refused[i]))
            return kw_error_set(
                err, KW_ERR_CONFIG,
                "the AWS profile %s uses %s, but kwire neither signs in to SSO nor runs commands; "
                "set the variables that `aws configure export-credentials --format env` prints",
                name, refused[i]);
    return KW_OK;
}

/* The way from a profile to keys, and the roles to assume on the way back. */
typedef struct {
    const char *region;
    const char *names[ROLES_MAX];
    kw_aws_role roles[ROLES_MAX];
    size_t count;
} chain;

static kw_status add_role(const profiles *all, const char *name, chain *way, kw_error *err) {
    for (size_t i = 0; i < way->count; i++)
        if (strcmp(way->names[i], name) == 0)
            return kw_error_set(err, KW_ERR_CONFIG, "source_profile leads the AWS profile %s back to itself",
                                name);
    if (way->count == ROLES_MAX)
        return kw_error_set(err, KW_ERR_CONFIG, "the AWS profile %s chains more than %d roles", way->names[0],
                            ROLES_MAX);
    if (setting(all, name, "mfa_serial"))
        return kw_error_set(err, KW_ERR_CONFIG,
                            "the AWS profile %s has mfa_serial, but kwire cannot ask for a code", name);
    way->names[way->count] = name;
    way->roles[way->count++] = (kw_aws_role){
        .arn = setting(all, name, "role_arn"),
        .session_name = setting(all, name, "role_session_name"),
        .external_id = setting(all, name, "external_id"),
        .region = way->region,
    };
    return KW_OK;
}

/* Follows source_profile to the first keys. As in AWS's SDKs, a source's own keys beat its role. */
static kw_status descend(const profiles *all, const char *name, chain *way, kw_credential *out,
                         kw_error *err) {
    for (;;) {
        if (!exists(all, name))
            return kw_error_set(err, KW_ERR_CONFIG, "there is no AWS profile %s in %s or %s", name,
                                all->paths[0], all->paths[1]);
        if (!setting(all, name, "role_arn") || (way->count && setting(all, name, "aws_access_key_id")))
            return own_keys(all, name, out, err);
        kw_status status = add_role(all, name, way, err);
        if (status != KW_OK) return status;

        const char *token_file = setting(all, name, "web_identity_token_file");
        const char *source = setting(all, name, "credential_source");
        const char *next = setting(all, name, "source_profile");
        if (!!token_file + !!source + !!next != 1)
            return kw_error_set(err, KW_ERR_CONFIG,
                                "the AWS profile %s has role_arn, so it needs exactly one of source_profile, "
                                "credential_source and web_identity_token_file",
                                name);
        if (token_file)
            return kw_sts_assume_by_token(all->errand, &way->roles[--way->count], "web_identity_token_file",
                                          token_file, out, err);
        if (source) return from_credential_source(all->errand, name, source, out, err);
        name = next;
    }
}

static kw_status resolve(const profiles *all, const char *name, kw_credential *out, kw_error *err) {
    chain way = {.region = region_of(all, name)};
    kw_status status = descend(all, name, &way, out, err);
    if (status != KW_OK) return status;
    if (!out->key_id) out->source = kw_errand_printf(all->errand, "%s has no keys", out->source);
    if (!out->key_id && way.count) return kw_error_set(err, KW_ERR_CONFIG, "%s", out->source);
    while (status == KW_OK && way.count)
        status = kw_sts_assume(all->errand, &way.roles[--way.count], out, err);
    return status;
}

kw_status kw_aws_from_profile(kw_errand *errand, kw_credential *out, kw_error *err) {
    profiles all;
    kw_status status = load(errand, &all, err);
    if (status != KW_OK) return status;
    const char *name = kw_errand_env(errand, "AWS_PROFILE");
    if (name || exists(&all, "default")) return resolve(&all, name ? name : "default", out, err);
    *out = (kw_credential){.source = kw_errand_printf(errand, "there is no default profile in %s or %s",
                                                      all.paths[0], all.paths[1])};
    return KW_OK;
}

kw_status kw_aws_from_named_profile(kw_errand *errand, const char *name, kw_credential *out, kw_error *err) {
    profiles all;
    kw_status status = load(errand, &all, err);
    if (status == KW_OK) status = resolve(&all, name, out, err);
    if (status != KW_OK || out->key_id) return status;
    return kw_error_set(err, KW_ERR_CONFIG, "%s", out->source);
}
