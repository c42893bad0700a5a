#include "base/base64.h"
#include "base/utf8.h"

#include <criterion/criterion.h>

Test(utf8, every_scalar_value_is_valid_and_no_surrogate_is) {
    for (uint32_t code = 0; code <= 0x110000; code++) {
        uint8_t bytes[4];
        size_t size = (size_t)(kw_utf8_put(bytes, code) - bytes);
        bool scalar = code < 0xd800 || (code > 0xdfff && code < 0x110000);
        if (kw_utf8_valid((kw_bytes){bytes, size}) != scalar) cr_assert_fail("U+%X", code);
        if (size > 1 && kw_utf8_valid((kw_bytes){bytes, size - 1})) cr_assert_fail("U+%X, cut", code);
    }
}

Test(utf8, overlong_and_stray_bytes_are_invalid) {
    static const char *const cases[] = {
        "\xc0\x80",         "\xc1\xbf", "\xe0\x9f\xbf", "\xf0\x8f\xbf\xbf",
        "\xf5\x80\x80\x80", "\x80",     "\xe2\x82(",    "fifteen letters\xff and more"};
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++)
        cr_expect_not(kw_utf8_valid(kw_bytes_of(cases[i])), "case %zu", i);
}

Test(base64, known_texts_go_both_ways) {
    static const struct {
        const char *data, *text;
    } cases[] = {
        {"", ""},        {"k", "aw=="},         {"kw", "a3c="},
        {"kwi", "a3dp"}, {"kwire", "a3dpcmU="}, {"\xfb\xff\xfe", "+//+"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_bytes data = kw_bytes_of(cases[i].data), text = kw_bytes_of(cases[i].text);
        uint8_t out[16];
        size_t size = (size_t)(kw_base64_encode(out, data) - out);
        cr_expect(kw_bytes_equal((kw_bytes){out, size}, text) && size == kw_base64_size(data.size), "%s",
                  cases[i].text);
        cr_expect(kw_base64_decode(text, out, &size) && kw_bytes_equal((kw_bytes){out, size}, data), "%s",
                  cases[i].text);
        text.size = strcspn(cases[i].text, "=");
        cr_expect(kw_base64_decode(text, out, &size) && size == data.size, "%s, unpadded", cases[i].text);
    }
}

Test(base64, every_byte_decodes_in_place) {
    uint8_t data[256], text[344];
    for (size_t i = 0; i < sizeof data; i++) data[i] = (uint8_t)i;
    size_t size = (size_t)(kw_base64_encode(text, (kw_bytes){data, sizeof data}) - text);
    cr_assert(kw_base64_decode((kw_bytes){text, size}, text, &size));
    cr_expect(kw_bytes_equal((kw_bytes){text, size}, (kw_bytes){data, sizeof data}));
}

Test(base64, what_no_encoder_writes_is_refused) {
    static const char *const cases[] = {
        "A", "aw=", "a===", "====", "ax==", "aw==aw==", "a3 dp", "a3dp\n", "-__-"};
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        uint8_t out[16];
        size_t size;
        cr_expect_not(kw_base64_decode(kw_bytes_of(cases[i]), out, &size), "%s", cases[i]);
    }
}
