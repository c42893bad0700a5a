#include "src/client/health.h"

#include "src/client/client.h"

#define FAILURES_BEFORE_WARNING 4
#define GARBLED_REPLIES_MAX 3
#define WARNING_INTERVAL_MS 30000
#define TROUBLE_REMEMBERED_MS 180000

void kw_health_note(kw_client *client, const kw_error *error) {
    client->health.trouble = *error;
    client->health.trouble_at = client->net.loop.now;
}

void kw_health_explain(const kw_client *client, kw_error *err) {
    const kw_health *health = &client->health;
    if (!health->trouble.status || client->net.loop.now - health->trouble_at > TROUBLE_REMEMBERED_MS) return;
    kw_error_append(err, "; the last failure: %s", health->trouble.message);
    if (err) err->broker_code = health->trouble.broker_code;
}

void kw_health_dialing(kw_client *client, kw_link *link) {
    kw_health *health = &client->health;
    kw_list_push(&health->dialing, &link->dialing);
    health->past_seeds |= !link->node->seed;
    if (health->established || health->give_up_at != KW_NEVER) return;
    health->give_up_at = kw_client_clock(client) + kw_net_option(&client->net, KW_OPT_STARTUP_TIMEOUT);
    health->trouble.status = KW_OK;
}

void kw_health_link_ready(kw_client *client, const kw_link *link) {
    kw_health *health = &client->health;
    if (link->node->seed) return;
    if (!health->established) health->trouble.status = KW_OK;
    health->established = true;
    health->give_up_at = KW_NEVER;
    if (health->warned_of != link->node) return;
    health->warned_of = NULL;
    kw_log(client->net.logger, KW_LOG_NOTICE, "broker %s is back", link->connection.name);
}

/* Dialling again cannot help. One garbled reply may be an accident on the way, but not one after another. */
static bool is_final(const kw_link *link, const kw_error *error) {
    if (error->status == KW_ERR_PROTOCOL) return link->connection.garbled_count >= GARBLED_REPLIES_MAX;
    return error->status == KW_ERR_AUTH || error->status == KW_ERR_NOMEM || error->status == KW_ERR_CONFIG ||
           (error->status == KW_ERR_UNSUPPORTED && !error->broker_code);
}

static void blame_advertisement(kw_client *client, const kw_link *link) {
    if (link->node->seed) return;
    kw_error_append(&client->health.trouble,
                    "; %s answered, and gave this address for broker %" PRId32
                    ", so check that broker's advertised.listeners",
                    client->refresher.answerer->connection.name, link->node->id);
}

void kw_health_link_failed(kw_client *client, const kw_link *link, const kw_error *error) {
    kw_health *health = &client->health;
    kw_time now = client->net.loop.now;
    kw_health_note(client, error);
    if (is_final(link, error)) {
        kw_client_fail(client, error);
    } else if (!health->established) {
        blame_advertisement(client, link);
    } else if (link->connection.failures >= FAILURES_BEFORE_WARNING &&
               (!health->warned_of || now - health->warned_at >= WARNING_INTERVAL_MS)) {
        kw_log(client->net.logger, KW_LOG_WARNING, "%s; retrying", error->message);
        if (!link->node->seed || !health->warned_of) health->warned_of = link->node;
        health->warned_at = now;
    }
}

/* The seeds have done their part. The countdown starts again when an advertised address is first dialled. */
void kw_health_metadata_arrived(kw_client *client) {
    if (!client->health.past_seeds) client->health.give_up_at = KW_NEVER;
}

/* Nothing has failed yet, so the trouble is a connection that is still being made. */
static void note_silence(kw_client *client) {
    kw_error *trouble = &client->health.trouble;
    kw_error_format(trouble, KW_ERR_UNREACHABLE, "no broker has answered");
    KW_LIST_EACH (kw_link, link, &client->health.dialing, dialing) {
        if (link->connection.state == KW_CLOSED) continue;
        kw_connection_describe_wait(&link->connection, trouble);
        if (link->connection.state == KW_DIALING) blame_advertisement(client, link);
    }
}

kw_time kw_health_advance(kw_client *client) {
    kw_health *health = &client->health;
    if (kw_client_clock(client) < health->give_up_at) return kw_client_due_for(client, health->give_up_at);
    health->give_up_at = KW_NEVER;
    health->past_seeds = false;
    if (health->trouble.status == KW_OK) note_silence(client);
    kw_error error;
    kw_error_format(&error, KW_ERR_UNREACHABLE,
                    "cannot reach Kafka within %" PRId64 " ms (startupTimeout): %s",
                    kw_net_option(&client->net, KW_OPT_STARTUP_TIMEOUT), health->trouble.message);
    kw_client_fail(client, &error);
    return KW_NEVER;
}
