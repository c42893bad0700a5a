#include "src/connector/lag.h"

#include <kwire/reader.h>

int64_t kw_lag_at(const kw_positions *position, const kw_position *latest) {
    const kw_position *reached = kw_positions_find(position, latest);
    return KW_MAX(latest->offset, 0) - (reached ? KW_MAX(reached->offset, 0) : 0);
}

kw_lag kw_lag_of(const kw_positions *position, const kw_positions *latest) {
    if (latest->count == 0) return (kw_lag){0};
    kw_lag lag = {.partitions = latest->count, .least = INT64_MAX, .most = INT64_MIN};
    double sum = 0;
    for (size_t i = 0; i < latest->count; i++) {
        int64_t behind = kw_lag_at(position, &latest->items[i]);
        lag.least = KW_MIN(lag.least, behind);
        lag.most = KW_MAX(lag.most, behind);
        lag.total = kw_add_capped(lag.total, KW_MAX(behind, 0));
        sum += (double)behind;
    }
    lag.mean = sum / (double)latest->count;
    return lag;
}

int64_t kw_lost_offsets(const kw_loss *loss) {
    int64_t from = KW_MAX(loss->range.from.offset, 0), until = loss->range.until;
    return until > from && until != KW_NO_END ? until - from : 0;
}

void kw_window_add(kw_window *window, kw_time now, kw_tally batch) {
    if (batch.rows == 0) return;
    if (now - window->newest_since > window->length_ms / (KW_WINDOW_SLOTS - 1)) {
        window->newest = (window->newest + 1) % KW_WINDOW_SLOTS;
        window->newest_since = now;
        window->slots[window->newest].tally = (kw_tally){0};
    }
    window->slots[window->newest].last = now;
    window->slots[window->newest].tally.rows += batch.rows;
    window->slots[window->newest].tally.bytes += batch.bytes;
}

double kw_window_row_size(const kw_window *window, kw_time now) {
    kw_tally sum = {0};
    for (size_t i = 0; i < KW_WINDOW_SLOTS; i++) {
        if (i != window->newest && now - window->slots[i].last > window->length_ms) continue;
        sum.rows += window->slots[i].tally.rows;
        sum.bytes += window->slots[i].tally.bytes;
    }
    return sum.rows ? (double)sum.bytes / (double)sum.rows : -1;
}
