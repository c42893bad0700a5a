/* Finds the bytes that a JSON string cannot hold as they are, sixteen at a time. */
#ifndef KW_BASE_JSON_MARKS_H
#define KW_BASE_JSON_MARKS_H

#include "base/util.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#define KW_JSON_BLOCK 16

/* Bit i stands for byte i of the block. */
typedef struct {
    unsigned quoted;  /* A quote or a backslash. */
    unsigned unusual; /* A control character, or not ASCII. */
} kw_json_marks;

static inline kw_json_marks kw_json_mark_word(const uint8_t *at) {
    const uint64_t ones = 0x0101010101010101, tops = 0x80 * ones, gather = 0x0002040810204081;
    uint64_t word;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    /* With the top bits off, no sum carries into the next byte. */
    uint64_t low = word & ~tops;
    uint64_t not_quote = (low ^ '"' * ones) + ~tops, not_backslash = (low ^ '\\' * ones) + ~tops;
    uint64_t quoted = ~(word | (not_quote & not_backslash)) & tops;
    uint64_t unusual = (word | ~(low + (0x80 - ' ') * ones)) & tops;
    return (kw_json_marks){(unsigned)(quoted * gather >> 56), (unsigned)(unusual * gather >> 56)};
}

static inline kw_json_marks kw_json_mark_portable(const uint8_t *block) {
    kw_json_marks first = kw_json_mark_word(block), second = kw_json_mark_word(block + 8);
    return (kw_json_marks){first.quoted | second.quoted << 8, first.unusual | second.unusual << 8};
}

static inline kw_json_marks kw_json_mark(const uint8_t *block) {
#ifdef __SSE2__
    __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)block);
    __m128i quoted =
        _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')), _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
    __m128i unusual = _mm_cmplt_epi8(bytes, _mm_set1_epi8(' ')); /* Signed, so 0x80 and up count too. */
    return (kw_json_marks){(unsigned)_mm_movemask_epi8(quoted), (unsigned)_mm_movemask_epi8(unusual)};
#else
    return kw_json_mark_portable(block);
#endif
}

#endif
