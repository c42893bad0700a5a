#include "src/format/digits.h"
#include "src/format/timestamp.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <time.h>

static const char *print(kw_date_cache *cache, char out[KW_TIMESTAMP_MAX], int64_t ms) {
    *kw_timestamp_put(cache, (uint8_t *)out, ms) = 0;
    return out;
}

Test(digits, every_length_prints_as_printf_does) {
    for (int shift = 0; shift < 64; shift++) {
        int64_t power = 1;
        for (int i = 0; i < shift % 19; i++) power *= 10;
        const int64_t values[] = {INT64_MAX >> shift, -(INT64_MAX >> shift) - 1, power, power - 1, -power};
        for (size_t i = 0; i < KW_COUNT_OF(values); i++) {
            char text[KW_DIGITS_MAX + 1], expected[KW_DIGITS_MAX + 1];
            *kw_digits_put((uint8_t *)text, values[i]) = 0;
            (void)snprintf(expected, sizeof expected, "%" PRId64, values[i]);
            cr_assert_str_eq(text, expected);
        }
    }
}

Test(timestamp, the_ends_of_every_range_go_both_ways) {
    static const struct {
        int64_t ms;
        const char *text;
    } cases[] = {
        {0, "1970-01-01T00:00:00.000Z"},
        {-1, "1969-12-31T23:59:59.999Z"},
        {951782400000, "2000-02-29T00:00:00.000Z"},
        {253402300799999, "9999-12-31T23:59:59.999Z"},
        {253402300800000, "+10000-01-01T00:00:00.000Z"},
        {-62167219200000, "0000-01-01T00:00:00.000Z"},
        {-62167219200001, "-0001-12-31T23:59:59.999Z"},
        {INT64_MAX, "+292278994-08-17T07:12:55.807Z"},
        {INT64_MIN, "-292275055-05-16T16:47:04.192Z"},
    };
    kw_date_cache cache = {0};
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        char text[KW_TIMESTAMP_MAX];
        int64_t ms;
        cr_expect_str_eq(print(&cache, text, cases[i].ms), cases[i].text);
        cr_expect(!kw_timestamp_parse(kw_bytes_of(cases[i].text), &ms) && ms == cases[i].ms, "%s",
                  cases[i].text);
    }
}

Test(timestamp, dates_agree_with_libc) {
    kw_date_cache cache = {0};
    for (int64_t seconds = INT32_MIN; seconds < INT32_MAX; seconds += 40009) {
        char text[KW_TIMESTAMP_MAX], expected[KW_TIMESTAMP_MAX];
        cr_assert(strftime(expected, sizeof expected, "%FT%T.042Z", gmtime(&(time_t){(time_t)seconds})));
        if (strcmp(print(&cache, text, seconds * 1000 + 42), expected) != 0)
            cr_assert_fail("%s is not %s", text, expected);
    }
}

Test(timestamp, values_of_every_magnitude_parse_back) {
    kw_date_cache cache = {0};
    for (uint64_t i = 0; i < 100000; i++) {
        int64_t ms = (int64_t)(i * 0x9e3779b97f4a7c15) / ((int64_t)1 << i % 40), back;
        char text[KW_TIMESTAMP_MAX];
        if (kw_timestamp_parse(kw_bytes_of(print(&cache, text, ms)), &back) || back != ms)
            cr_assert_fail("%s", text);
    }
}

Test(timestamp, other_spellings_are_understood) {
    static const struct {
        const char *text;
        int64_t ms;
    } cases[] = {
        {"1970-01-01 00:00:01Z", 1000},      {"1970-01-01t00:01z", 60000},
        {"1970-01-01T00:00:00.5Z", 500},     {"1970-01-01T00:00:00,123999999999999999999999Z", 123},
        {"1970-01-01T05:30:00+05:30", 0},    {"1970-01-01T00:00:00+0100", -3600000},
        {"1969-12-31T23:00:00-02", 3600000},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        int64_t ms;
        cr_expect(!kw_timestamp_parse(kw_bytes_of(cases[i].text), &ms) && ms == cases[i].ms, "%s",
                  cases[i].text);
    }
}

Test(timestamp, what_names_no_instant_is_refused) {
    static const struct {
        const char *text, *fault;
    } cases[] = {
        {"2026-01-31T11:24:38", "ambiguous"},
        {"2026-01-31", "not a date"},
        {"", "not a date"},
        {"1769858678711", "not a date"},
        {"2100-02-29T00:00:00Z", "not a date"},
        {"2026-04-31T00:00:00Z", "not a date"},
        {"2026-13-01T00:00:00Z", "not a date"},
        {"2026-01-01T24:00:00Z", "not a date"},
        {"2026-01-01T00:00:00.Z", "not a date"},
        {"2026-01-01T00:00:00Zx", "not a date"},
        {"2026-01-01T00:00:00+1", "not a date"},
        {"+292278994-08-17T07:12:55.808Z", "beyond"},
        {"-292275055-05-16T16:47:04.191Z", "beyond"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        int64_t ms;
        const char *fault = kw_timestamp_parse(kw_bytes_of(cases[i].text), &ms);
        cr_expect(fault && strstr(fault, cases[i].fault), "%s", cases[i].text);
    }
}
