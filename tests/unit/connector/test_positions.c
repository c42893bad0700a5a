#include "tests/unit/connector/support.h"

Test(positions, json_comes_back_sorted_and_compact) {
    static const char *const cases[][2] = {
        {"{}", "{}"},
        {"{'t':{}}", "{}"},
        {" { 'b' : {'10':1, '9':-2}, 'a':{'0':-1} }\n", "{'a':{'0':-1},'b':{'9':-2,'10':1}}"},
        {"{'\\u0074':{'2147483647':9223372036854775807}}", "{'t':{'2147483647':9223372036854775807}}"},
        {"{'a\\'b':{'0':0}}", "{'a\\'b':{'0':0}}"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_positions offsets = offsets_of(cases[i][0]);
        expect_offsets(&offsets, cases[i][1]);
        kw_positions_deinit(&offsets);
    }
}

Test(positions, bad_json_says_what_and_where) {
    static const struct {
        kw_positions_form form;
        const char *text, *complaint;
    } cases[] = {
        {KW_FORM_OPTION, "", "bad JSON at byte 1"},
        {KW_FORM_OPTION, "{'t':{'0':1}", "bad JSON at byte 13"},
        {KW_FORM_OPTION, "{'t':{'0':1}}x", "bad JSON at byte 14"},
        {KW_FORM_OPTION, "{'t':{0:1}}", "bad JSON at byte 7"},
        {KW_FORM_OPTION, "42", "expected an object of topics at byte 1, found '42'"},
        {KW_FORM_OPTION, "{'t':'earliest'}", "expected an object of partitions"},
        {KW_FORM_OPTION, "{'':{}}", "expected a topic's name"},
        {KW_FORM_OPTION, "{'a\\u0000b':{}}", "expected a topic's name"},
        {KW_FORM_OPTION, "{'t':{'x':1}}", "expected a partition number at byte 8, found 'x'"},
        {KW_FORM_OPTION, "{'t':{'-1':1}}", "expected a partition number"},
        {KW_FORM_OPTION, "{'t':{'2147483648':1}}", "expected a partition number"},
        {KW_FORM_OPTION, "{'t':{'0':-3}}", "or -2 (earliest) at byte 11, found '-3'"},
        {KW_FORM_OPTION, "{'t':{'0':1.5}}", "expected an offset"},
        {KW_FORM_OPTION, "{'t':{'0':'1'}}", "expected an offset"},
        {KW_FORM_OPTION, "{'t':{'0':9223372036854775808}}", "expected an offset"},
        {KW_FORM_OPTION, "{'t':{'0':1,'0':2}}", "partition t-0 is given twice"},
        {KW_FORM_OPTION, "{'t':{'0':1},'u':{},'t':{'1':2}}", "topic t is given twice"},
        {KW_FORM_STORED, "{'t':{'0':-1}}", "expected an offset at byte 11"},
        {KW_FORM_ASSIGNMENT, "{'t':{'0':1}}", "expected an array of partitions"},
        {KW_FORM_ASSIGNMENT, "{'t':[0,-1]}", "expected a partition number at byte 9"},
        {KW_FORM_ASSIGNMENT, "{'t':[1,1]}", "partition t-1 is given twice"},
    };
    kw_positions offsets = kw_positions_make(NULL);
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_error err;
        text_box box = json(cases[i].text);
        cr_assert_eq(kw_positions_parse(kw_bytes_of(box.text), cases[i].form, &offsets, &err), KW_ERR_CONFIG,
                     "%s", box.text);
        EXPECT_HOLDS(err.message, cases[i].complaint);
        EXPECT_HOLDS(err.message, "the form is {\"topicA\":");
    }
    kw_positions_deinit(&offsets);
}

Test(positions, a_topic_name_has_at_most_249_bytes) {
    kw_positions offsets = kw_positions_make(NULL);
    static const int sizes[] = {249, 250, 3000};
    for (size_t i = 0; i < KW_COUNT_OF(sizes); i++) {
        text_box box;
        (void)snprintf(box.text, sizeof box.text, "{\"%0*d\":[0]}", sizes[i], 0);
        cr_expect_eq(kw_positions_parse(kw_bytes_of(box.text), KW_FORM_ASSIGNMENT, &offsets, NULL),
                     i == 0 ? KW_OK : KW_ERR_CONFIG, "%d bytes", sizes[i]);
    }
    kw_positions_deinit(&offsets);
}
