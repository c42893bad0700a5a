/* Sockets for the run's system, with a function at the far end of each. */
#include "fuzz/fuzz.h"

#include <errno.h>
#include <string.h>

enum { SOCKETS_MAX = 32, FIRST_SOCKET = 10, REQUEST_MAX = 1 << 16, IDLE_TURNS_MAX = 1000 };

typedef struct {
    bool open, hung_up;
    unsigned watched;
    void *tag;
    kw_bytes reply; /* What is left of the one being read. */
    size_t sent;    /* Bytes in `requests` that the peer has not taken. */
} line;

static struct {
    kw_system files;
    fuzz_peer *peer;
    size_t read_max;
    int idle_turns; /* Since a byte or the clock last moved. */
    line lines[SOCKETS_MAX];
    int waker;
    bool woken;
    void *waker_tag;
} network;
static uint8_t requests[SOCKETS_MAX][REQUEST_MAX];

static line *line_of(int fd) {
    if (fd < FIRST_SOCKET || fd >= FIRST_SOCKET + SOCKETS_MAX) return NULL;
    REQUIRE(network.lines[fd - FIRST_SOCKET].open);
    return &network.lines[fd - FIRST_SOCKET];
}

/* Has the peer take requests, in order, until there is something to read. */
static bool is_readable(line *l) {
    uint8_t *start = requests[l - network.lines];
    while (l->sent && !l->reply.size && !l->hung_up) {
        kw_bytes rest = {start, l->sent};
        l->reply = network.peer(&rest);
        l->hung_up = !l->reply.data;
        if (rest.size == l->sent) break;
        memmove(start, rest.data, l->sent = rest.size);
    }
    return l->reply.size || l->hung_up;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static int resolve(void *context, const char *host, kw_address *out, int capacity) {
    *out = (kw_address){.ip = {127, 0, 0, 1}};
    return 1;
}

static int connect_to(void *context, const kw_address *address, const kw_socket_options *options) {
    for (int i = 0; i < SOCKETS_MAX; i++) {
        if (network.lines[i].open) continue;
        network.lines[i] = (line){.open = true};
        return FIRST_SOCKET + i;
    }
    return -EMFILE;
}

static ptrdiff_t send_to(void *context, int fd, const kw_bytes *parts, size_t count) {
    line *l = line_of(fd);
    size_t before = l->sent;
    for (size_t i = 0; i < count; i++) {
        if (l->hung_up || parts[i].size > REQUEST_MAX - l->sent) return -EPIPE;
        if (parts[i].size) memcpy(requests[fd - FIRST_SOCKET] + l->sent, parts[i].data, parts[i].size);
        l->sent += parts[i].size;
    }
    network.idle_turns = 0;
    return (ptrdiff_t)(l->sent - before);
}

static ptrdiff_t read_from(void *context, int fd, void *out, size_t size) {
    line *l = line_of(fd);
    if (fd == network.waker && network.woken) {
        network.woken = false;
        memset(out, 1, size);
        return (ptrdiff_t)size;
    }
    if (!l) return network.files.read(context, fd, out, size);
    if (!is_readable(l)) return -EAGAIN;
    if (l->hung_up) return 0;
    kw_bytes piece = fuzz_take(&l->reply, size < network.read_max ? size : network.read_max);
    memcpy(out, piece.data, piece.size);
    network.idle_turns = 0;
    return (ptrdiff_t)piece.size;
}

static int close_line(void *context, int fd) {
    line *l = line_of(fd);
    if (!l) return network.files.close(context, fd);
    *l = (line){0};
    return 0;
}

static int watch(void *context, int poller, int fd, unsigned before, unsigned wanted, void *tag) {
    line *l = line_of(fd);
    if (fd == network.waker) network.waker_tag = wanted ? tag : NULL;
    if (!l) return 0;
    REQUIRE(l->watched == before);
    l->watched = wanted;
    l->tag = tag;
    return 0;
}

static void wake(void *context, int waker) { network.woken = true; }

/* To wait for ever on a silent peer is a finding, and so is to spin. */
static int wait_for(void *context, int poller, kw_event *events, int capacity, int timeout_ms) {
    REQUIRE(++network.idle_turns < IDLE_TURNS_MAX);
    int count = 0;
    if (network.woken) events[count++] = (kw_event){network.waker_tag, KW_READABLE};
    for (line *l = network.lines; l < network.lines + SOCKETS_MAX && count < capacity; l++) {
        if (!l->watched) continue;
        unsigned ready = l->watched & (is_readable(l) ? KW_READABLE | KW_WRITABLE : KW_WRITABLE);
        if (ready) events[count++] = (kw_event){l->tag, ready};
    }
    if (count || timeout_ms == 0) return count;
    network.idle_turns = 0;
    return network.files.poller_wait(context, poller, events, capacity, timeout_ms);
}

/* NOLINTEND(misc-unused-parameters) */

void fuzz_listen(fuzz_peer *peer, size_t read_max) {
    for (int i = 0; i < SOCKETS_MAX; i++) REQUIRE(!network.lines[i].open); /* Of the run before. */
    kw_system *system = fuzz_system();
    network.files = *system;
    network.peer = peer;
    network.read_max = read_max;
    network.idle_turns = 0;
    network.waker = system->waker_open(NULL);
    network.woken = false;
    system->waker_signal = wake;
    system->resolve = resolve;
    system->connect = connect_to;
    system->send = send_to;
    system->read = read_from;
    system->close = close_line;
    system->poller_watch = watch;
    system->poller_wait = wait_for;
}
