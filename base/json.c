#include "base/json.h"

#include "base/json_marks.h"
#include "base/text.h"
#include "base/utf8.h"

/* What comes next. */
enum { VALUE, FIRST_MEMBER, AFTER_VALUE };

void kw_json_init(kw_json *json, kw_bytes input) {
    const uint8_t *start = input.data ? input.data : (const uint8_t *)"";
    *json = (kw_json){.start = start, .at = start, .end = start + input.size, .state = VALUE};
}

static kw_json_token fail(kw_json *json, const char *fault) {
    json->fault = json->at == json->end ? "the text ends too soon" : fault;
    return (kw_json_token){.kind = KW_JSON_FAULT};
}

static kw_json_token take(kw_json *json, kw_json_kind kind, size_t size) {
    json->at += size;
    return (kw_json_token){.kind = kind, .text = {json->at - size, size}};
}

/* The next byte that is not white space, or -1. */
static inline int peek(kw_json *json) {
    for (; json->at < json->end; json->at++) {
        uint8_t c = *json->at;
        if (KW_LIKELY(c > ' ') || (c != ' ' && c != '\t' && c != '\n' && c != '\r')) return c;
    }
    return -1;
}

static bool accept(kw_json *json, uint8_t c) {
    bool found = json->at < json->end && *json->at == c;
    json->at += found;
    return found;
}

/* The UTF-16 unit of the \uXXXX at `at`, or -1. */
static int32_t read_unit(const uint8_t *at, const uint8_t *end) {
    if (end - at < 6 || at[0] != '\\' || at[1] != 'u') return -1;
    int32_t unit = 0;
    for (int i = 2; i < 6; i++) {
        int letter = at[i] | 0x20;
        if (at[i] >= '0' && at[i] <= '9')
            unit = unit * 16 + (at[i] - '0');
        else if (letter >= 'a' && letter <= 'f')
            unit = unit * 16 + (letter - 'a' + 10);
        else
            return -1;
    }
    return unit;
}

static size_t read_unicode_escape(const uint8_t *at, const uint8_t *end, uint32_t *code) {
    int32_t unit = read_unit(at, end);
    if (unit < 0) return 0;
    *code = (uint32_t)unit;
    if (unit < 0xd800 || unit > 0xdfff) return 6;
    int32_t second = read_unit(at + 6, end);
    if (unit > 0xdbff || second < 0xdc00 || second > 0xdfff) return 0;
    *code = (uint32_t)(0x10000 + (unit - 0xd800) * 0x400 + (second - 0xdc00));
    return 12;
}

/* Returns the size of the escape at `at`, or 0 if it stands for no character. */
static inline size_t read_escape(const uint8_t *at, const uint8_t *end, uint32_t *code) {
    static const uint8_t simple[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    if (end - at < 2 || !simple[at[1]]) return read_unicode_escape(at, end, code);
    *code = simple[at[1]];
    return 2;
}

static inline const uint8_t *skip_plain(const uint8_t *at, const uint8_t *end) {
    for (; end - at >= KW_JSON_BLOCK; at += KW_JSON_BLOCK) {
        kw_json_marks marks = kw_json_mark(at);
        if (marks.quoted | marks.unusual) return at + __builtin_ctz(marks.quoted | marks.unusual);
    }
    while (at < end && *at >= ' ' && *at < 0x80 && *at != '"' && *at != '\\') at++;
    return at;
}

static const char *string_fault(const uint8_t *at, const uint8_t *end) {
    if (*at < ' ') return "a control character in a string must be escaped";
    if (*at != '\\') return "a string is not valid UTF-8";
    return read_unit(at, end) < 0 ? "a backslash starts no valid escape" : "a \\u escape is a lone surrogate";
}

static kw_json_token read_string(kw_json *json, kw_json_kind kind) {
    const uint8_t *first = json->at + 1, *end = json->end, *at = skip_plain(first, end);
    bool escaped = false;
    while (at < end && *at != '"') {
        uint32_t code;
        escaped |= *at == '\\';
        size_t size = *at == '\\' ? read_escape(at, end, &code) : *at < ' ' ? 0 : kw_utf8_size(at, end);
        if (size == 0) break;
        at = skip_plain(at + size, end);
    }
    json->at = at;
    if (!accept(json, '"')) return fail(json, at < end ? string_fault(at, end) : NULL);
    return (kw_json_token){.kind = kind, .escaped = escaped, .text = {first, (size_t)(at - first)}};
}

static bool accept_digits(kw_json *json) {
    const uint8_t *first = json->at;
    while (json->at < json->end && *json->at >= '0' && *json->at <= '9') json->at++;
    return json->at > first;
}

static kw_json_token read_number(kw_json *json) {
    const uint8_t *first = json->at;
    bool negative = accept(json, '-');
    if (!accept(json, '0') && !accept_digits(json))
        return fail(json, negative ? "expected a digit" : "expected a value");
    if (accept(json, '.') && !accept_digits(json)) return fail(json, "expected a digit");
    if (accept(json, 'e') || accept(json, 'E')) {
        if (!accept(json, '+')) accept(json, '-');
        if (!accept_digits(json)) return fail(json, "expected a digit");
    }
    return (kw_json_token){.kind = KW_JSON_NUMBER, .text = {first, (size_t)(json->at - first)}};
}

static kw_json_token read_word(kw_json *json, kw_json_kind kind, const char *word) {
    size_t size = strlen(word);
    if ((size_t)(json->end - json->at) < size || memcmp(json->at, word, size) != 0)
        return fail(json, "expected a value");
    return take(json, kind, size);
}

static kw_json_token enter(kw_json *json, kw_json_kind kind) {
    if (json->depth == KW_JSON_DEPTH_MAX) return fail(json, "objects and arrays are nested too deeply");
    uint8_t *bits = &json->in_object[json->depth / 8], bit = (uint8_t)(1U << json->depth % 8);
    *bits = (uint8_t)(kind == KW_JSON_OBJECT ? *bits | bit : *bits & ~bit);
    json->depth++;
    json->state = FIRST_MEMBER;
    return take(json, kind, 1);
}

static kw_json_token read_value(kw_json *json) {
    json->state = AFTER_VALUE;
    switch (peek(json)) {
    case '"': return read_string(json, KW_JSON_STRING);
    case '{': return enter(json, KW_JSON_OBJECT);
    case '[': return enter(json, KW_JSON_ARRAY);
    case 't': return read_word(json, KW_JSON_TRUE, "true");
    case 'f': return read_word(json, KW_JSON_FALSE, "false");
    case 'n': return read_word(json, KW_JSON_NULL, "null");
    default: return read_number(json);
    }
}

static kw_json_token read_key(kw_json *json) {
    if (peek(json) != '"') return fail(json, "expected a name in double quotes");
    kw_json_token key = read_string(json, KW_JSON_KEY);
    if (json->fault) return key;
    if (peek(json) != ':') return fail(json, "expected ':'");
    json->at++;
    json->state = VALUE;
    return key;
}

kw_json_token kw_json_next(kw_json *json) {
    if (json->fault) return (kw_json_token){.kind = KW_JSON_FAULT};
    if (json->state == VALUE) return read_value(json);
    int next = peek(json);
    if (json->depth == 0)
        return next < 0 ? take(json, KW_JSON_DONE, 0) : fail(json, "more text follows the value");

    unsigned level = json->depth - 1;
    bool in_object = json->in_object[level / 8] >> level % 8 & 1;
    if (next == (in_object ? '}' : ']')) {
        json->depth--;
        json->state = AFTER_VALUE;
        return take(json, KW_JSON_CLOSE, 1);
    }
    if (json->state == AFTER_VALUE && !accept(json, ','))
        return fail(json, in_object ? "expected ',' or '}'" : "expected ',' or ']'");
    return in_object ? read_key(json) : read_value(json);
}

kw_bytes kw_json_skip(kw_json *json, kw_json_token first) {
    if (json->fault) return (kw_bytes){0};
    if (first.kind == KW_JSON_STRING) return (kw_bytes){first.text.data - 1, first.text.size + 2};
    if (first.kind != KW_JSON_OBJECT && first.kind != KW_JSON_ARRAY) return first.text;
    for (unsigned inside = json->depth; json->depth >= inside;)
        if (kw_json_next(json).kind == KW_JSON_FAULT) return (kw_bytes){0};
    return (kw_bytes){first.text.data, (size_t)(json->at - first.text.data)};
}

/* Moves one byte or escape of a checked string to `out`, and returns the end of what it wrote. */
static inline uint8_t *unescape_one(const uint8_t **at, const uint8_t *end, uint8_t *out) {
    if (KW_LIKELY(**at != '\\')) {
        *out = *(*at)++;
        return out + 1;
    }
    uint32_t code = 0;
    *at += read_escape(*at, end, &code);
    if (code >= 0x80) return kw_utf8_put(out, code);
    *out = (uint8_t)code;
    return out + 1;
}

size_t kw_json_unescape(kw_json_token token, uint8_t *out) {
    if (token.text.size == 0) return 0;
    if (!token.escaped) {
        memcpy(out, token.text.data, token.text.size);
        return token.text.size;
    }
    uint8_t *to = out;
    for (const uint8_t *at = token.text.data, *end = at + token.text.size; at < end;)
        to = unescape_one(&at, end, to);
    return (size_t)(to - out);
}

bool kw_json_is(kw_json_token token, const char *text) {
    if (token.kind != KW_JSON_KEY && token.kind != KW_JSON_STRING) return false;
    kw_bytes wanted = kw_bytes_of(text);
    if (!token.escaped) return kw_bytes_equal(token.text, wanted);
    size_t matched = 0;
    for (const uint8_t *at = token.text.data, *end = at + token.text.size; at < end;) {
        uint8_t bytes[4];
        size_t size = (size_t)(unescape_one(&at, end, bytes) - bytes);
        if (size > wanted.size - matched || memcmp(bytes, text + matched, size) != 0) return false;
        matched += size;
    }
    return matched == wanted.size;
}

bool kw_json_integer(kw_json_token token, int64_t *out) {
    return token.kind == KW_JSON_NUMBER && kw_text_integer(token.text, out);
}
