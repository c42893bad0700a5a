/* The system seam: clock, poller and sockets. */
#include "proto/raw.h"
#include "tests/sim/inside.h"

#include <errno.h>
#include <stdlib.h>

#define FIRST_FD 1000
#define SOCKET_BUFFER_SIZE (256 * KW_KIB)
#define IDLE_WAITS_MAX 10000 /* A producer looks once for each batch that it fills, however stuck it is. */

static int fd_of(const sim *s, const sim_file *file) { return FIRST_FD + (int)(file - s->files); }

static sim_file *file_of(const sim *s, int fd) {
    size_t index = (size_t)(fd - FIRST_FD);
    if (index >= s->file_count || s->files[index].kind == SIM_UNUSED || s->files[index].kind == SIM_ORPHAN)
        sim_abort(s, "descriptor %d is not open", fd);
    return &s->files[index];
}

static int64_t monotonic_ms(void *context) { return ((sim *)context)->now; }
static int64_t wall_ms(void *context) { return 1800000000000 + ((sim *)context)->now; }

static int random_bytes(void *context, void *out, size_t size) {
    for (size_t i = 0; i < size; i++) ((uint8_t *)out)[i] = (uint8_t)sim_random(context, 256);
    return 0;
}

/* Sockets */

static int resolve(void *context, const char *host, kw_address *out, int capacity) {
    (void)context;
    int count = 0;
    for (char *end; count < capacity && *host == 'b'; host = end + (*end == '-'))
        out[count++] = (kw_address){.ip = {10, 0, 0, (uint8_t)strtol(host + 1, &end, 10)}};
    return count ? count : -ENOENT;
}

static int socket_connect(void *context, const kw_address *address, const kw_socket_options *options) {
    (void)options;
    sim *s = context;
    sim_file *socket = sim_file_new(s, SIM_SOCKET);
    socket->broker = address->ip[3] <= SIM_BROKERS_MAX ? address->ip[3] : 0;
    sim_broker *broker = &s->brokers[socket->broker];
    broker->dials++;
    socket->connected_at = broker->dial == SIM_BLACK_HOLE ? KW_NEVER : s->now + s->latency_ms;
    bool listens = socket->broker > 0 && socket->broker <= s->broker_count && address->port == SIM_PORT;
    if (!listens || broker->dial == SIM_REFUSE) socket->error = ECONNREFUSED;
    return fd_of(s, socket);
}

static int connect_result(void *context, int fd) { return -file_of(context, fd)->error; }

/* The broker takes in one request of any size, and the socket holds a little more. */
static size_t room_to_send(const sim_file *socket) {
    size_t first = socket->requests.size < 4 ? 0 : kw_load_be32(socket->requests.data);
    return first + SOCKET_BUFFER_SIZE - KW_MIN(socket->requests.size, first + SOCKET_BUFFER_SIZE);
}

static size_t portion(sim *s, size_t size) {
    s->idle_waits = 0;
    if (!s->short_io || sim_random(s, 2)) return size;
    return 1 + sim_random(s, (uint32_t)(sim_random(s, 2) ? size : KW_MIN(size, 8)));
}

static ptrdiff_t socket_send(void *context, int fd, const kw_bytes *parts, size_t count) {
    sim_file *socket = file_of(context, fd);
    if (socket->error) return -socket->error;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += parts[i].size;
    size = KW_MIN(size, room_to_send(socket));
    if (size == 0) return -EAGAIN;
    size = portion(context, size);
    for (size_t left = size; left && !socket->hung_up; left -= KW_MIN(left, parts->size), parts++)
        kw_buffer_append(&socket->requests, parts->data, KW_MIN(left, parts->size));
    return (ptrdiff_t)size;
}

static ptrdiff_t file_read(void *context, int fd, void *out, size_t size) {
    sim_file *file = file_of(context, fd);
    if (file->kind == SIM_WAKER) {
        bool signalled = file->signalled;
        file->signalled = false;
        return signalled ? (ptrdiff_t)size : -EAGAIN;
    }
    if (file->error) return -file->error;
    size = KW_MIN(size, file->replies.size - file->replies_read);
    if (size == 0) return file->hung_up ? 0 : -EAGAIN;
    size = portion(context, size);
    memcpy(out, file->replies.data + file->replies_read, size);
    file->replies_read += size;
    if (file->replies_read == file->replies.size) file->replies_read = file->replies.size = 0;
    return (ptrdiff_t)size;
}

static int file_close(void *context, int fd) {
    sim_file *file = file_of(context, fd);
    file->wanted = 0;
    if (file->kind == SIM_SOCKET && file->requests.size) {
        file->kind = SIM_ORPHAN;
    } else {
        sim_file_free(file);
    }
    return 0;
}

void sim_reset(sim *s, int32_t broker) {
    for (sim_file *file = s->files; file < s->files + s->file_count; file++)
        if (file->broker == broker && !file->error) file->error = ECONNRESET;
}

size_t sim_connection_count(const sim *s, int32_t broker) {
    size_t count = 0;
    for (size_t i = 0; i < s->file_count; i++)
        count += s->files[i].kind == SIM_SOCKET && s->files[i].broker == broker;
    return count;
}

/* Waiting */

static int poller_open(void *context) { return fd_of(context, sim_file_new(context, SIM_POLLER)); }
static int waker_open(void *context) { return fd_of(context, sim_file_new(context, SIM_WAKER)); }
static void waker_signal(void *context, int waker) { file_of(context, waker)->signalled = true; }

static int poller_watch(void *context, int poller, int fd, unsigned before, unsigned wanted, void *tag) {
    sim_file *file = file_of(context, fd);
    if (file->wanted != before) sim_abort(context, "the interest in descriptor %d is misremembered", fd);
    file->poller = poller;
    file->wanted = wanted;
    file->tag = tag;
    return 0;
}

static unsigned readiness(const sim *s, const sim_file *file) {
    if (file->kind == SIM_WAKER) return file->signalled ? KW_READABLE : 0;
    if (s->now < file->connected_at) return 0;
    if (file->error) return KW_READABLE | KW_WRITABLE;
    return file->wanted & ((file->replies.size || file->hung_up ? KW_READABLE : 0U) |
                           (room_to_send(file) ? KW_WRITABLE : 0U));
}

/* Returns when the cluster next has something to do. A second pass lets a waiting Fetch see new records. */
static kw_time run_cluster(sim *s) {
    kw_time next = KW_NEVER;
    for (int pass = 0; pass < 2; pass++) {
        next = KW_NEVER;
        for (sim_file *file = s->files; file < s->files + s->file_count; file++) {
            if (file->kind != SIM_SOCKET && file->kind != SIM_ORPHAN) continue;
            kw_time due = s->now < file->connected_at ? file->connected_at : sim_serve(s, file);
            next = KW_MIN(next, due);
            if (file->kind == SIM_ORPHAN && due == KW_NEVER) sim_file_free(file);
        }
    }
    return next;
}

static int wait_until(sim *s, int poller, kw_event *events, int capacity, kw_time until) {
    for (;;) {
        kw_time next = run_cluster(s);
        int count = 0;
        for (const sim_file *file = s->files; file < s->files + s->file_count && count < capacity; file++)
            if (file->wanted && file->poller == poller && readiness(s, file))
                events[count++] = (kw_event){file->tag, readiness(s, file)};
        if (count || s->now >= until) return count;
        if (KW_MIN(next, until) > s->end_of_time) sim_abort(s, "hang: the client waits for ever");
        s->now = KW_MIN(next, until);
        s->idle_waits = 0;
    }
}

static int poller_wait(void *context, int poller, kw_event *events, int capacity, int timeout_ms) {
    sim *s = context;
    s->waits++;
    if (++s->idle_waits > IDLE_WAITS_MAX) sim_abort(s, "spin: no time passes and no bytes move");
    return wait_until(s, poller, events, capacity, timeout_ms < 0 ? KW_NEVER : s->now + timeout_ms);
}

void sim_poll(sim *s, int poller, int timeout_ms) {
    (void)poller_wait(s, poller, &(kw_event){0}, 1, timeout_ms);
}

void sim_sleep(sim *s, int64_t ms) {
    s->end_of_time += ms;
    (void)wait_until(s, -1, NULL, 0, s->now + ms);
}

void sim_network_init(sim *s) {
    s->system = *kw_system_default();
    s->system.context = s;
    s->system.monotonic_ms = monotonic_ms;
    s->system.wall_ms = wall_ms;
    s->system.random = random_bytes;
    s->system.poller_open = poller_open;
    s->system.poller_watch = poller_watch;
    s->system.poller_wait = poller_wait;
    s->system.waker_open = waker_open;
    s->system.waker_signal = waker_signal;
    s->system.resolve = resolve;
    s->system.connect = socket_connect;
    s->system.connect_result = connect_result;
    s->system.send = socket_send;
    s->system.read = file_read;
    s->system.close = file_close;
}
