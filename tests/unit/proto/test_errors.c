#include "proto/errors.h"

#include <criterion/criterion.h>
#include <limits.h>

Test(errors, every_code_finds_its_own_name) {
#define ERROR(code, name, ...) cr_expect_str_eq(kw_broker_error_name(code), #name);
#include "proto/errors.def"
#undef ERROR
}

Test(errors, unknown_codes_are_final) {
    const int codes[] = {INT_MIN, -2, KW_E_CONTROLLER_ID_NOT_REGISTERED + 1, INT16_MAX, INT_MAX};
    for (size_t i = 0; i < KW_COUNT_OF(codes); i++) {
        cr_expect_str_eq(kw_broker_error_name(codes[i]), "UNKNOWN_ERROR_CODE");
        cr_expect(!kw_broker_error_retriable(codes[i]) && !kw_broker_error_stale_metadata(codes[i]));
        cr_expect_eq(kw_broker_error_set(NULL, codes[i], "fetch"), KW_ERR_BROKER);
    }
}

Test(errors, only_some_retries_need_new_metadata) {
    const int stale[] = {3, 5, 6, 9, 56, 74, 78, 100, 103}, retry[] = {7, 14, 19, 75},
              final[] = {-1, 0, 1, 29};
    for (size_t i = 0; i < KW_COUNT_OF(stale); i++)
        cr_expect(kw_broker_error_retriable(stale[i]) && kw_broker_error_stale_metadata(stale[i]));
    for (size_t i = 0; i < KW_COUNT_OF(retry); i++)
        cr_expect(kw_broker_error_retriable(retry[i]) && !kw_broker_error_stale_metadata(retry[i]));
    for (size_t i = 0; i < KW_COUNT_OF(final); i++)
        cr_expect(!kw_broker_error_retriable(final[i]) && !kw_broker_error_stale_metadata(final[i]));
}

Test(errors, the_status_fits_the_code) {
    static const struct {
        kw_status status;
        int codes[9];
    } cases[] = {
        {KW_ERR_AUTH, {29, 30, 31, 33, 34, 53, 58, 65}},
        {KW_ERR_TOO_LARGE, {10, 18}},
        {KW_ERR_NO_TOPIC, {3, 17, 100}},
        {KW_ERR_UNSUPPORTED, {35, 43, 76}},
        {KW_ERR_INPUT, {32, 87}},
        {KW_ERR_BROKER, {-1, 1, 2, 6, 45}},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        for (const int *code = cases[i].codes; *code; code++) {
            kw_error err;
            cr_expect_eq(kw_broker_error_set(&err, *code, "fetch"), cases[i].status, "code %d", *code);
            cr_expect(err.status == cases[i].status && err.broker_code == *code, "code %d", *code);
        }
    }
}

Test(errors, a_message_has_context_name_code_and_explanation) {
    kw_error err;
    kw_broker_error_set(&err, KW_E_MESSAGE_TOO_LARGE, "writing to %s-%d", "a\nb", 3);
    cr_expect_str_eq(err.message,
                     "writing to a?b-3: MESSAGE_TOO_LARGE (10), over the topic's max.message.bytes");
    kw_broker_error_set(&err, KW_E_NOT_COORDINATOR, "commit");
    cr_expect_str_eq(err.message, "commit: NOT_COORDINATOR (16)");
    kw_broker_error_set(&err, 999, "fetch");
    cr_expect_str_eq(err.message, "fetch: UNKNOWN_ERROR_CODE (999)");
}

Test(errors, a_long_context_leaves_room_for_the_rest) {
    for (int code = -1; code <= KW_E_CONTROLLER_ID_NOT_REGISTERED; code++) {
        kw_error brief, padded;
        kw_broker_error_set(&brief, code, "x");
        kw_broker_error_set(&padded, code, "%2000s", "x");
        cr_expect_str_eq(strchr(padded.message, ':'), strchr(brief.message, ':'), "code %d", code);
    }
}
