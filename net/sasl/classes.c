#include "net/sasl/classes.h"

#include "base/error.h"
#include "net/cloud/cloud.h"
#include "net/token/oauth.h"

#define KAFKA "org.apache.kafka.common.security."
#define MSK "software.amazon.msk.auth.iam."

typedef struct {
    const char *name;
    const kw_mechanism *mechanism;
    const kw_issuer *issuer;
} java_class;

static const java_class modules[] = {
    {KAFKA "plain.PlainLoginModule", .mechanism = &kw_plain},
    {KAFKA "scram.ScramLoginModule", .mechanism = &kw_scram_sha_512},
    {KAFKA "oauthbearer.OAuthBearerLoginModule", .mechanism = &kw_oauthbearer},
    {"com.sun.security.auth.module.Krb5LoginModule", .mechanism = &kw_gssapi},
    {MSK "IAMLoginModule", .mechanism = &kw_msk_iam},
    {0},
};

static const java_class handlers[] = {
    {KAFKA "oauthbearer.OAuthBearerLoginCallbackHandler", .issuer = &kw_oidc_issuer},
    {KAFKA "oauthbearer.secured.OAuthBearerLoginCallbackHandler", .issuer = &kw_oidc_issuer},
    {KAFKA "oauthbearer.internals.unsecured.OAuthBearerUnsecuredLoginCallbackHandler",
     .issuer = &kw_unsecured_issuer},
    {"io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler", .issuer = &kw_strimzi_issuer},
    {MSK "IAMClientCallbackHandler", .issuer = &kw_aws_issuer},
    {MSK "IAMOAuthBearerLoginCallbackHandler", .issuer = &kw_msk_token_issuer},
    {"com.google.cloud.hosted.kafka.auth.GcpLoginCallbackHandler", .issuer = &kw_google_issuer},
    {"org.apache.spark.sql.kafka010.CustomGCPOAuthBearerLoginCallbackHandler", .issuer = &kw_google_issuer},
    {"com.azure.spring.cloud.service.implementation.kafka.KafkaOAuth2AuthenticateCallbackHandler",
     .issuer = &kw_azure_issuer},
    {.name = KAFKA "oauthbearer.internals.OAuthBearerSaslClientCallbackHandler"},
    {.name = KAFKA "authenticator.SaslClientCallbackHandler"},
    {.name = KAFKA "kerberos.KerberosClientCallbackHandler"},
    {0},
};

static const char *simple_name(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* If it is not there, appends the class of that name in another package, or else the choices. */
static const java_class *find(const java_class *classes, const char *name, kw_error *err) {
    for (const java_class *c = classes; c->name; c++)
        if (strcmp(c->name, kw_class_unshaded(name)) == 0) return c;
    for (const java_class *c = classes; c->name; c++) {
        if (strcmp(simple_name(c->name), simple_name(name)) != 0) continue;
        kw_error_append(err, "; did you mean %s?", c->name);
        return NULL;
    }
    kw_error_append(err, "; kwire runs no Java, but does the jobs of ");
    for (const java_class *c = classes; c->name && (c->mechanism || c->issuer); c++)
        if (c == classes || strcmp(simple_name(c->name), simple_name(c[-1].name)) != 0)
            kw_error_append(err, "%s%s", c == classes ? "" : ", ", simple_name(c->name));
    return NULL;
}

kw_status kw_class_module(const char *name, const kw_mechanism **out, kw_error *err) {
    /* The entry is secret, so its first word is shown only if it looks like a class. */
    bool shown = strchr(name, '.') || strstr(name, "LoginModule");
    kw_error error;
    kw_error_format(&error, KW_ERR_CONFIG, "unknown login module%s%.200s", shown ? " " : "",
                    shown ? name : "");
    const java_class *found = find(modules, name, &error);
    *out = found ? found->mechanism : NULL;
    return found ? KW_OK : kw_error_copy(err, &error);
}

kw_status kw_class_handler(const kw_config *config, kw_option_id id, const kw_issuer **out, kw_error *err) {
    const char *name = kw_config_text(config, id);
    *out = NULL;
    if (!name || !*name) return KW_OK;
    kw_error error;
    kw_error_format(&error, KW_ERR_CONFIG, "%s: unknown class %.200s", kw_option_name(id), name);
    const java_class *found = find(handlers, name, &error);
    if (found) *out = found->issuer;
    return found ? KW_OK : kw_error_copy(err, &error);
}
