/* A broker's end of one connection: one request at a time, in order, each with its fault. */
#include "proto/fetch.h"
#include "proto/produce.h"
#include "proto/raw.h"
#include "tests/sim/inside.h"

#include <errno.h>

/* The whole frame at `at` without its size, or null. */
static kw_bytes frame_at(const sim_file *socket, size_t at) {
    size_t left = socket->requests.size - at;
    if (left < 4 || left - 4 < kw_load_be32(socket->requests.data + at)) return (kw_bytes){0};
    return (kw_bytes){socket->requests.data + at + 4, kw_load_be32(socket->requests.data + at)};
}

static size_t depth_of(const sim_file *socket) {
    size_t depth = 0;
    for (size_t at = 0; frame_at(socket, at).data; at += 4 + frame_at(socket, at).size) depth++;
    return depth;
}

static sim_request decode(sim *s, const sim_file *socket) {
    kw_bytes frame = frame_at(socket, 0);
    kw_request_header header;
    kw_error err = {.message = "an unknown API"};
    void *body;
    kw_arena_reset(&s->arena);
    if (kw_request_header_decode(frame, &header, &err) != KW_OK || !sim_api_of(header.api_key) ||
        kw_request_decode(sim_api_of(header.api_key), frame, &s->arena, &body, &err) != KW_OK)
        sim_abort(s, "a broken request: %s", err.message);
    const sim_api_state *api = &s->apis[header.api_key];
    if (header.api_key != SIM_API_VERSIONS &&
        (header.api_version < api->min_version || header.api_version > api->max_version))
        sim_abort(s, "API %d came at version %d, which is not on offer", header.api_key, header.api_version);
    return (sim_request){(sim_api)header.api_key,
                         header.api_version,
                         socket->broker,
                         body,
                         .late = socket->kind == SIM_ORPHAN,
                         .arrived = socket->arrived,
                         .correlation_id = header.correlation_id,
                         .size = 4 + frame.size};
}

/* Moves the first request to a connection of its own, whose replies nobody reads. */
static void hold_back(sim *s, sim_file *socket) {
    sim_file *held = sim_file_new(s, SIM_ORPHAN);
    kw_buffer_append(&held->requests, socket->requests.data, 4 + frame_at(socket, 0).size);
    held->broker = socket->broker;
    held->held = held->serving = true;
    held->arrived = s->now;
    held->poll_until = held->serve_at = s->now + socket->fault.hold_ms;
    socket->fault = (sim_fault){.ending = socket->fault.ending ? socket->fault.ending : SIM_RESET};
}

void sim_release_held(sim *s) {
    for (size_t i = 0; i < s->file_count; i++)
        if (s->files[i].held) s->files[i].poll_until = s->files[i].serve_at = s->now;
    sim_sleep(s, 0);
}

static void begin(sim *s, sim_file *socket) {
    socket->arrived = s->now;
    sim_request request = decode(s, socket);
    sim_api_state *api = &s->apis[request.api];
    api->count++;
    api->version = request.version;
    socket->fault = api->faulty ? api->fault : (sim_fault){0};
    api->faulty -= api->faulty > 0;
    if (s->hook) s->hook(s, &request, &socket->fault);
    if (!sim_login_admits(s, socket, request.api)) socket->fault = (sim_fault){.ending = SIM_HANG_UP};
    if (request.api == SIM_END_TXN) sim_note_verdict(s, &request);
    if (socket->fault.hold_ms) hold_back(s, socket);
    socket->serving = true;
    socket->serve_at = KW_MAX(s->now, socket->muted_until) + s->latency_ms + socket->fault.delay_ms;
    socket->poll_until = socket->serve_at;
    if (request.api == SIM_FETCH) socket->poll_until += ((kw_fetch_request *)request.body)->max_wait_ms;
}

static void reply(sim *s, sim_file *socket, const sim_request *request, void *response) {
    const sim_fault *fault = &socket->fault;
    const kw_api *api = sim_api_of((int)request->api);
    if (api->throttle_offset != KW_NO_THROTTLE)
        memcpy((uint8_t *)response + api->throttle_offset, &fault->throttle_ms, sizeof fault->throttle_ms);
    socket->muted_until = s->now + fault->throttle_ms;
    if (fault->raw.data) {
        kw_buffer_append(&socket->replies, fault->raw.data, fault->raw.size);
    } else if (request->api != SIM_PRODUCE || ((kw_produce_request *)request->body)->acks) {
        int32_t id = request->correlation_id + fault->id_skew;
        if (kw_response_encode(api, request->version, id, response, &socket->replies, NULL))
            sim_abort(s, "cannot encode a %s response", api->name);
    }
}

/* False if the first request is a Fetch that waits for records. */
static bool finish(sim *s, sim_file *socket) {
    sim_request request = decode(s, socket);
    const sim_fault *fault = &socket->fault;
    sim_api_state *api = &s->apis[request.api];
    api->depth_peak = KW_MAX(api->depth_peak, depth_of(socket));
    if (fault->ending == SIM_ANSWER) {
        void *response = sim_is_login((int)request.api)
                             ? sim_login_answer(s, socket, &request)
                             : sim_answer(s, &request, fault, s->now < socket->poll_until);
        if (!response) return false;
        reply(s, socket, &request, response);
    } else if (fault->after && !sim_is_login((int)request.api)) {
        (void)sim_answer(s, &request, fault, false);
    }
    socket->silent = fault->ending == SIM_SILENCE;
    socket->hung_up = fault->ending == SIM_HANG_UP;
    if (fault->ending == SIM_RESET) socket->error = ECONNRESET;

    size_t size = 4 + frame_at(socket, 0).size;
    socket->requests.size -= size;
    memmove(socket->requests.data, socket->requests.data + size, socket->requests.size);
    socket->serving = false;
    return true;
}

kw_time sim_serve(sim *s, sim_file *socket) {
    if (socket->timer) {
        kw_time due = sim_run_transactions(s);
        return KW_MIN(due, KW_NEVER - 1); /* An orphan with nothing due would be freed. */
    }
    while (!socket->error && !socket->hung_up && !socket->silent && frame_at(socket, 0).data) {
        if (!socket->serving) begin(s, socket);
        kw_time due = KW_MAX(socket->serve_at, s->brokers[socket->broker].stalled_until);
        if (s->now < due) return due;
        if (!finish(s, socket)) return socket->poll_until;
    }
    return KW_NEVER;
}
