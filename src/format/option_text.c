#include "src/format/option_text.h"

#include "base/text.h"
#include "base/utf8.h"

static void put_code(kw_buffer *out, uint32_t code) {
    uint8_t bytes[4];
    kw_buffer_append(out, bytes, (size_t)(kw_utf8_put(bytes, code) - bytes));
}

bool kw_option_text_put_unit(kw_buffer *out, uint32_t *high, uint32_t unit) {
    bool is_high = unit >> 10 == 0xd800 >> 10, is_low = unit >> 10 == 0xdc00 >> 10;
    if (is_low != (*high != 0)) return false;
    if (!is_high) put_code(out, is_low ? 0x10000 + ((*high & 0x3ff) << 10 | (unit & 0x3ff)) : unit);
    *high = is_high ? unit : 0;
    return true;
}

static bool put_utf16(kw_bytes raw, bool big_endian, kw_buffer *out) {
    uint32_t high = 0;
    for (size_t i = 0; i + 1 < raw.size; i += 2) {
        uint32_t unit = (uint32_t)raw.data[i + !big_endian] << 8 | raw.data[i + big_endian];
        if (!kw_option_text_put_unit(out, &high, unit)) return false;
    }
    return raw.size % 2 == 0 && high == 0;
}

static void unify_line_ends(kw_buffer *text, size_t from) {
    size_t kept = from;
    for (size_t i = from; i < text->size; i++) {
        uint8_t c = text->data[i];
        if (c == '\r' && i + 1 < text->size && text->data[i + 1] == '\n') continue;
        text->data[kept++] = c == '\r' ? '\n' : c;
    }
    text->size = kept;
}

const char *kw_option_text_decode(kw_bytes raw, kw_buffer *out) {
    size_t from = out->size;
    if (!kw_buffer_reserve(out, 2 * raw.size)) return NULL;

    /* Without a mark, UTF-16 shows by the zero half of its first character. */
    bool big = kw_text_take(&raw, "\xfe\xff") || (raw.size >= 2 && !raw.data[0] && raw.data[1]);
    bool little = !big && (kw_text_take(&raw, "\xff\xfe") || (raw.size >= 2 && raw.data[0] && !raw.data[1]));
    if (big || little) {
        if (!put_utf16(raw, big, out)) return "it starts as UTF-16 but is damaged; save it as UTF-8";
    } else {
        (void)kw_text_take(&raw, KW_BYTE_ORDER_MARK);
        if (kw_utf8_valid(raw))
            kw_buffer_append(out, raw.data, raw.size);
        else
            for (size_t i = 0; i < raw.size; i++) put_code(out, raw.data[i]);
    }
    if (memchr(out->data + from, 0, out->size - from))
        return "it holds a NUL byte, so it is binary or UTF-32; save it as UTF-8 text";
    unify_line_ends(out, from);
    return NULL;
}
