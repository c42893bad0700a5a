#include "src/connector/pour.h"

#include "net/loop.h"
#include "src/connector/lane.h"

#define TICK_MS 100
#define REFLUSH_MS 1000 /* A sink may not have got all of its rows out at the last flush. */

static int64_t size_of(const kw_records *records) {
    size_t size = 0;
    for (const kw_record *r = records->items; r < records->items + records->count; r++)
        size += r->key.size + r->value.size + r->headers.size;
    return (int64_t)size;
}

/* Without an end to wait for, rows must not sit in the sink's buffer while none follows. */
static kw_status next_in_real_time(const kw_pour *pour, kw_task *task, const kw_sink *sink, kw_time now,
                                   kw_records *out, kw_error *err) {
    if (now >= pour->ends_at) return KW_END;
    kw_status status = kw_task_next(task, 0, out, err);
    if (status != KW_AGAIN && status != KW_END) return status;
    bool nothing_to_follow = status == KW_END;
    status = kw_lane_flush(sink, err);
    if (status != KW_OK) return status;
    int timeout_ms = kw_time_until(kw_source_now(task->source), pour->ends_at);
    if (!nothing_to_follow) return kw_task_next(task, KW_MIN(timeout_ms, REFLUSH_MS), out, err);
    status = kw_source_sleep(task->source, timeout_ms, err);
    return status == KW_OK ? KW_END : status;
}

static kw_status pour_rows(kw_pour *pour, kw_task *task, const kw_sink *sink, kw_error *err) {
    bool real_time = pour->ends_at != KW_NEVER;
    for (kw_time tick_at = 0;;) {
        kw_time now = real_time || pour->tick ? kw_source_now(task->source) : 0;
        if (pour->tick && now >= tick_at) {
            pour->tick(pour->context, pour->tally);
            tick_at = now + TICK_MS;
        }
        int64_t room = pour->rows_most - pour->tally.rows;
        if (room == 0 && real_time) return KW_OK; /* It can end here as well as anywhere. */
        kw_records records;
        kw_status status = real_time ? next_in_real_time(pour, task, sink, now, &records, err)
                                     : kw_task_next(task, KW_FOREVER, &records, err);
        if (status == KW_END) return KW_OK;
        if (status == KW_AGAIN) continue;
        if (room == 0) return KW_END; /* Whatever follows the last row is not this run's concern. */
        if (status != KW_OK) return status;

        bool cut = records.count > (uint64_t)room;
        if (cut) records.count = (size_t)room;
        pour->tally.rows += (int64_t)records.count;
        pour->tally.bytes += size_of(&records);
        status = kw_lane_write(sink, &records, err);
        if (status != KW_OK) return status;
        if (cut) return KW_END;
    }
}

kw_status kw_pour_run(kw_pour *pour, kw_task *task, const kw_sink *sink, kw_error *err) {
    kw_status status = pour_rows(pour, task, sink, err);
    if (status == KW_OK) kw_task_finish(task);
    return status;
}
