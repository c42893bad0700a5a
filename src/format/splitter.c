#include "src/format/splitter.h"

#include "base/error.h"
#include "base/text.h"

static kw_status too_long(const kw_splitter *splitter, kw_error *err) {
    return kw_error_set(err, KW_ERR_TOO_LARGE, "the line is longer than %zu bytes", splitter->held.limit);
}

static kw_status append(kw_splitter *splitter, kw_bytes part, kw_error *err) {
    kw_buffer_append(&splitter->held, part.data, part.size);
    if (splitter->held.status == KW_ERR_TOO_LARGE) return too_long(splitter, err);
    return splitter->held.status == KW_OK ? KW_OK : kw_error_nomem(err, "a line");
}

/* Puts what was held before `*line`. The bytes stay where they are until the next append. */
static kw_status join(kw_splitter *splitter, kw_bytes *line, kw_error *err) {
    kw_status status = append(splitter, *line, err);
    *line = kw_buffer_bytes(&splitter->held);
    kw_buffer_clear(&splitter->held);
    return status;
}

static kw_status drop_byte_order_mark(kw_bytes *line, kw_error *err) {
    if (kw_text_take(line, "\xff\xfe") || kw_text_take(line, "\xfe\xff"))
        return kw_error_set(err, KW_ERR_INPUT,
                            "the input is UTF-16: convert it, as with iconv -f UTF-16 -t UTF-8");
    (void)kw_text_take(line, KW_BYTE_ORDER_MARK);
    return KW_OK;
}

kw_status kw_splitter_next(kw_splitter *splitter, kw_bytes *line, kw_error *err) {
    do {
        kw_bytes rest = splitter->rest;
        const uint8_t *newline = rest.size ? memchr(rest.data, '\n', rest.size) : NULL;
        if (!newline) return KW_END;
        *line = (kw_bytes){rest.data, (size_t)(newline - rest.data)};
        splitter->rest = (kw_bytes){newline + 1, rest.size - line->size - 1};
        splitter->number++;

        kw_status status = KW_OK;
        if (KW_UNLIKELY(splitter->held.size))
            status = join(splitter, line, err);
        else if (KW_UNLIKELY(line->size > splitter->held.limit))
            status = too_long(splitter, err);
        if (KW_UNLIKELY(splitter->number == 1) && status == KW_OK) status = drop_byte_order_mark(line, err);
        if (status != KW_OK) return status;
        if (line->size && line->data[line->size - 1] == '\r') line->size--;
    } while (line->size == 0);
    return KW_OK;
}

kw_status kw_splitter_hold(kw_splitter *splitter, kw_error *err) {
    kw_status status = splitter->rest.size ? append(splitter, splitter->rest, err) : KW_OK;
    if (status != KW_OK) splitter->number++;
    splitter->rest = (kw_bytes){0};
    return status;
}
