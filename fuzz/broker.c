/*
 * Answers each request with the next reply for its API, or else with the last one again, so a seed does not
 * depend on the order of the requests. A reply of no bytes hangs up, and one of a single byte never comes.
 * With 128 added to its key, a reply brings its own size and correlation id.
 */
#include "fuzz/broker.h"

#include <string.h>

enum { REPLIES_MAX = 64, ANSWERS_MAX = 100, VERBATIM = 128 };

static struct {
    struct {
        unsigned key;
        bool used;
        kw_bytes body;
    } replies[REPLIES_MAX];
    size_t count, answers;
} broker;

static kw_bytes take_to_mark(kw_bytes *rest) {
    const uint8_t *mark = memmem(rest->data, rest->size, FUZZ_REPLY_MARK, strlen(FUZZ_REPLY_MARK));
    kw_bytes piece = fuzz_take(rest, mark ? (size_t)(mark - rest->data) : rest->size);
    fuzz_take(rest, strlen(FUZZ_REPLY_MARK));
    return piece;
}

void fuzz_broker_load(kw_bytes replies) {
    memset(&broker, 0, sizeof broker);
    for (take_to_mark(&replies); replies.size && broker.count < REPLIES_MAX; broker.count++) {
        broker.replies[broker.count].key = (unsigned)fuzz_number(&replies, 1);
        broker.replies[broker.count].body = take_to_mark(&replies);
    }
}

/* REPLIES_MAX if there is none. */
static size_t next_reply(uint64_t key) {
    size_t found = REPLIES_MAX;
    for (size_t i = 0; i < broker.count; i++) {
        if (broker.replies[i].key % VERBATIM != key) continue;
        found = i;
        if (!broker.replies[i].used) break;
    }
    return found;
}

kw_bytes fuzz_broker(kw_bytes *sent) {
    kw_bytes request = fuzz_take_request(sent), nothing = {sent->data, 0}, hang_up = {0};
    if (request.size == 0) return nothing;
    REQUIRE(request.size >= 12);
    size_t found = next_reply((uint64_t)request.data[4] << 8 | request.data[5]);
    if (found == REPLIES_MAX || ++broker.answers > ANSWERS_MAX) return hang_up;
    broker.replies[found].used = true;
    kw_bytes body = broker.replies[found].body;
    if (body.size < 2) return body.size ? nothing : hang_up;
    if (broker.replies[found].key >= VERBATIM) return body;

    uint8_t *frame = fuzz_memory(8 + body.size);
    for (size_t i = 0; i < 4; i++) frame[i] = (uint8_t)((4 + body.size) >> (24 - 8 * i));
    memcpy(frame + 4, request.data + 8, 4);
    memcpy(frame + 8, body.data, body.size);
    return (kw_bytes){frame, 8 + body.size};
}
