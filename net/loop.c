#include "net/loop.h"

#include "base/error.h"

#include <errno.h>

static void on_wake(kw_watch *watch, unsigned events) {
    (void)events;
    kw_loop *loop = KW_CONTAINER_OF(watch, kw_loop, waker);
    uint64_t count;
    if (loop->system->read(loop->system->context, watch->fd, &count, sizeof count) > 0) loop->woken = true;
}

kw_status kw_loop_init(kw_loop *loop, const kw_system *system, kw_error *err) {
    *loop = (kw_loop){.system = system, .waker = {.ready = on_wake, .fd = -1}};
    kw_list_init(&loop->timers);
    kw_loop_refresh(loop);

    int result = loop->poller = system->poller_open(system->context);
    if (result >= 0) result = loop->waker.fd = system->waker_open(system->context);
    if (result >= 0) result = kw_loop_watch(loop, &loop->waker, KW_READABLE);
    if (result >= 0) result = system->random(system->context, &loop->random, sizeof loop->random);
    if (result >= 0) return KW_OK;
    return kw_error_set(err, KW_ERR_SYSTEM, "cannot set up the event loop: %s", strerror(-result));
}

void kw_loop_deinit(kw_loop *loop) {
    const kw_system *system = loop->system;
    if (loop->waker.fd >= 0) (void)system->close(system->context, loop->waker.fd);
    if (loop->poller >= 0) (void)system->close(system->context, loop->poller);
}

int kw_loop_watch(kw_loop *loop, kw_watch *watch, unsigned wanted) {
    if (wanted == watch->wanted) return 0;
    const kw_system *system = loop->system;
    int result = system->poller_watch(system->context, loop->poller, watch->fd, watch->wanted, wanted, watch);
    if (result < 0 && wanted) return result;
    watch->wanted = wanted;
    for (int i = 0; !wanted && i < loop->event_count; i++)
        if (loop->events[i].tag == watch) loop->events[i].tag = NULL;
    return 0;
}

void kw_timer_set(kw_loop *loop, kw_timer *timer, kw_time due) {
    timer->due = due;
    if (due == KW_NEVER) {
        kw_list_remove(&timer->link);
    } else {
        kw_list_push(&loop->timers, &timer->link);
    }
}

kw_time kw_loop_due(const kw_loop *loop) {
    kw_time due = KW_NEVER;
    KW_LIST_EACH (kw_timer, timer, &loop->timers, link) due = KW_MIN(due, timer->due);
    return due;
}

/* Due timers move to a list of their own first, so that one may set or cancel any other, or itself. */
static void fire_timers(kw_loop *loop) {
    kw_list due;
    kw_list_init(&due);
    KW_LIST_EACH (kw_timer, timer, &loop->timers, link)
        if (timer->due <= loop->now) kw_list_push(&due, &timer->link);
    for (kw_timer *timer; (timer = KW_LIST_FIRST(&due, kw_timer, link));) {
        kw_list_remove(&timer->link);
        loop->dispatched = true;
        timer->fire(timer);
    }
}

kw_status kw_loop_turn(kw_loop *loop, kw_time until, kw_error *err) {
    const kw_system *system = loop->system;
    int timeout_ms = kw_time_until(kw_loop_refresh(loop), KW_MIN(until, kw_loop_due(loop)));
    int capacity = KW_COUNT_OF(loop->events);
    int count = system->poller_wait(system->context, loop->poller, loop->events, capacity, timeout_ms);
    kw_loop_refresh(loop);
    if (count < 0 && count != -EINTR)
        return kw_error_set(err, KW_ERR_SYSTEM, "cannot wait for events: %s", strerror(-count));

    loop->event_count = count;
    loop->dispatched = count > 0;
    for (int i = 0; i < count; i++) {
        kw_watch *watch = loop->events[i].tag;
        if (watch) watch->ready(watch, loop->events[i].ready);
    }
    loop->event_count = 0;
    /* After SIGSTOP and SIGCONT the wait fails without having looked, and a reply may be there unread. */
    if (count != -EINTR) fire_timers(loop);
    return KW_OK;
}

void kw_loop_wake(const kw_loop *loop) { loop->system->waker_signal(loop->system->context, loop->waker.fd); }

uint32_t kw_loop_random(kw_loop *loop, uint32_t bound) {
    loop->random = loop->random * 6364136223846793005U + 1442695040888963407U; /* Knuth's MMIX generator */
    return (uint32_t)((loop->random >> 32) * bound >> 32);
}

int64_t kw_loop_backoff(kw_loop *loop, int64_t first_ms, int64_t max_ms, unsigned failures) {
    assert(failures > 0 && first_ms <= INT32_MAX);
    int64_t pause = KW_MIN(first_ms << KW_MIN(failures - 1, 20), KW_MAX(first_ms, max_ms));
    return pause * (80 + kw_loop_random(loop, 41)) / 100;
}
