#include "src/client/denial.h"

#include "proto/errors.h"
#include "proto/metadata.h"

#define METADATA_VERSION_OF_2_8 11

static void explain_topic(kw_access access, kw_error *err) {
    kw_error_append(err, " needs %s on topic %s", access.operation,
                    access.topic ? access.topic : "(unnamed)");
    if (!access.from_metadata) return;
    if (access.may_create) {
        kw_error_append(err, ": grant Write, which includes it, and Create if the topic is to be created");
    } else {
        kw_error_append(err, ": grant Read or Write, which include it");
    }
    kw_error_append(err, "; the broker answers the same if there is no such topic, so check the name too");
}

static void explain_group(const kw_config *config, kw_access access, kw_error *err) {
    const char *id = kw_config_text(config, KW_OPT_TRANSACTIONAL_ID);
    if (id && access.group && strcmp(id, access.group) == 0) {
        kw_error_append(err, " needs Read on group %s, which is named after the transactional id", id);
        return;
    }
    kw_error_append(err,
                    " needs %s on group %s: grant it, or set kafka.group.id or groupIdPrefix to a group "
                    "that is allowed",
                    access.operation, access.group ? access.group : "(unnamed)");
}

/* From Kafka 2.8, Write on any topic at all also allows an idempotent producer (KIP-679). */
static void explain_idempotence(const kw_connection *connection, kw_access access, kw_error *err) {
    if (connection->versions.apis[kw_metadata_api.key].max < METADATA_VERSION_OF_2_8) {
        kw_error_append(err, " needs IDEMPOTENT_WRITE on the cluster, since this broker is older than Kafka "
                             "2.8: grant it (on MSK, kafka-cluster:WriteDataIdempotently), or set "
                             "kafka.enable.idempotence=false and risk duplicates");
        return;
    }
    kw_error_append(err,
                    " may write to no topic at all: grant Write on %s%s; from Kafka 2.8 that stands in for "
                    "IDEMPOTENT_WRITE on the cluster (on MSK, grant kafka-cluster:WriteDataIdempotently too, "
                    "or set kafka.enable.idempotence=false and risk duplicates)",
                    access.topic ? "topic " : "the topic", access.topic ? access.topic : "");
}

void kw_denial_explain(const kw_connection *connection, kw_access access, kw_error *err) {
    int code = err ? err->broker_code : 0;
    if (code != KW_E_TOPIC_AUTHORIZATION_FAILED && code != KW_E_GROUP_AUTHORIZATION_FAILED &&
        code != KW_E_CLUSTER_AUTHORIZATION_FAILED && code != KW_E_TRANSACTIONAL_ID_AUTHORIZATION_FAILED)
        return;
    const char *principal = kw_net_principal(connection->net);
    kw_error_prefix(err, "broker %s: ", connection->name);
    kw_error_append(err, "; %s%.200s", principal ? "principal " : "this login's principal",
                    principal ? principal : "");

    if (code == KW_E_TOPIC_AUTHORIZATION_FAILED) {
        explain_topic(access, err);
    } else if (code == KW_E_GROUP_AUTHORIZATION_FAILED) {
        explain_group(connection->net->config, access, err);
    } else if (code == KW_E_TRANSACTIONAL_ID_AUTHORIZATION_FAILED) {
        kw_error_append(err, " needs Write on transactional id %s",
                        access.transactional_id ? access.transactional_id : "(unnamed)");
    } else if (strcmp(access.operation, "Write") == 0) {
        explain_idempotence(connection, access, err);
    } else {
        kw_error_append(err, " needs ClusterAction on the cluster, as the broker keeps this request for its "
                             "peers");
    }
}
