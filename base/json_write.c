#include "base/json.h"
#include "base/json_marks.h"
#include "base/utf8.h"

static uint8_t *escape_control(uint8_t *out, uint8_t c) {
    static const uint8_t letters[' '] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r'};
    static const uint8_t hex[] = "0123456789abcdef";
    uint8_t escape[] = {'\\', letters[c] ? letters[c] : 'u', '0', '0', hex[c >> 4], hex[c & 15]};
    memcpy(out, escape, sizeof escape);
    return out + (letters[c] ? 2 : sizeof escape);
}

/*
 * Copies a block, then for each quote writes a backslash and copies again, one byte further on. No step
 * waits for the one before, which suits values that are themselves JSON. Reads up to two blocks.
 */
static uint8_t *escape_block(uint8_t *out, const uint8_t *block, unsigned quoted) {
    memcpy(out, block, KW_JSON_BLOCK);
    for (; quoted; quoted &= quoted - 1) {
        int i = __builtin_ctz(quoted);
        out++[i] = '\\';
        memcpy(out + i, block + i, KW_JSON_BLOCK);
    }
    return out + KW_JSON_BLOCK;
}

uint8_t *kw_json_escape(uint8_t *out, kw_bytes *text) {
    if (text->size == 0) return out;
    const uint8_t *at = text->data, *end = at + text->size;
    while (at < end) {
        const uint8_t *stop = end;
        if (end - at >= 2 * KW_JSON_BLOCK) {
            kw_json_marks marks = kw_json_mark(at);
            if (KW_LIKELY(!marks.unusual)) {
                out = escape_block(out, at, marks.quoted);
                at += KW_JSON_BLOCK;
                continue;
            }
            stop = at + KW_JSON_BLOCK;
        }
        while (at < stop) {
            uint8_t c = *at;
            if (KW_LIKELY(c >= ' ' && c < 0x80)) {
                *out = '\\'; /* Overwritten unless it is needed: no branch to mispredict. */
                out += (c == '"') | (c == '\\');
                *out++ = *at++;
            } else if (c < ' ') {
                out = escape_control(out, *at++);
            } else {
                size_t size = kw_utf8_size(at, end);
                if (size == 0) goto done;
                while (size--) *out++ = *at++;
            }
        }
    }
done:
    *text = (kw_bytes){at, (size_t)(end - at)};
    return out;
}

void kw_json_write_string(kw_buffer *out, kw_bytes text) {
    enum { PIECE = 128 };
    uint8_t escaped[PIECE * KW_JSON_ESCAPE_MAX];
    kw_buffer_append_text(out, "\"");
    while (text.size) {
        kw_bytes piece = {text.data, KW_MIN(text.size, PIECE)};
        kw_buffer_append(out, escaped, (size_t)(kw_json_escape(escaped, &piece) - escaped));
        size_t taken = (size_t)(piece.data - text.data);
        if (taken == 0) { /* Only at the start of a piece is a character malformed rather than cut. */
            kw_buffer_append_text(out, "\xef\xbf\xbd");
            taken = 1;
        }
        text = (kw_bytes){text.data + taken, text.size - taken};
    }
    kw_buffer_append_text(out, "\"");
}
