#include "net/token/jaas.h"

#include <criterion/criterion.h>

Test(jaas, values_are_read_as_java_reads_them) {
    static const struct {
        const char *name, *text, *value;
    } cases[] = {
        {"double quotes", "a.B required p=\"x y;z\";", "x y;z"},
        {"single quotes", "a.B REQUIRED p='x\"y';", "x\"y"},
        {"a bare word", "a.B optional p=$Connection-String.1;", "$Connection-String.1"},
        {"a bare number", "a.B sufficient p=3600 ;", "3600"},
        {"empty", "a.B requisite p=\"\";", ""},
        {"blanks and lines", "\n a.B\trequired\r\n p = \"x\"\n;\n", "x"},
        {"comments", "/* ; */ a.B required // q=1;\n p=x;", "x"},
        {"slashes in quotes", "a.B required p=\"sb://x/*y*/\";", "sb://x/*y*/"},
        {"the last wins", "a.B required p=x q=y p=z;", "z"},
        {"named escapes", "a.B required p=\"\\a\\b\\f\\n\\r\\t\\v\";", "\a\b\f\n\r\t\v"},
        {"other escapes", "a.B required p=\"\\\\\\\"\\u0041\";", "\\\"u0041"},
        {"octal", "a.B required p=\"\\101\\351\\477\";", "A\u00e9'7"},
        {"typographic quotes", "a.B required p=\u201cx\u201d;", "\u201cx\u201d"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_arena arena = kw_arena_make(NULL, KW_MIB);
        kw_jaas jaas;
        kw_error err;
        cr_assert_eq(kw_jaas_parse(kw_bytes_of(cases[i].text), NULL, &arena, &jaas, &err), KW_OK, "%s: %s",
                     cases[i].name, err.message);
        cr_expect_str_eq(jaas.module, "a.B", "%s", cases[i].name);
        cr_expect_str_eq(kw_jaas_get(&jaas, "p"), cases[i].value, "%s", cases[i].name);
        kw_arena_deinit(&arena);
    }
}

Test(jaas, a_fault_has_a_position_and_shows_no_text) {
    static const struct {
        const char *text, *says;
    } cases[] = {
        {"", "character 1: expected a login module"},
        {"a.B p=hunter2;", "character 5: expected the word required"},
        {"a.B required p=\"hunter2\"", "character 25: the entry must end with a semicolon"},
        {"a.B required p=\"hunter2;", "character 16: this quote is not closed"},
        {"a.B required\n p=\"hunter2\n\";", "line 2, character 4: this quote is not closed"},
        {"a.B required p=\"hunter2\\", "this quote is not closed"},
        {"a.B required p=hunter2@x;", "character 23: expected an option or a semicolon; put the value in"},
        {"a.B required p=/hunter2;", "character 16: expected a value; put it in double quotes"},
        {"a.B required p=my hunter2;", "character 26: expected = after"},
        {"a.B required p=\"hunter2\\0\";", "zero byte"},
        {"a.B required p=hunter2; c.D required;", "character 25: nothing may follow"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_arena arena = kw_arena_make(NULL, KW_MIB);
        kw_jaas jaas;
        kw_error err;
        cr_assert_eq(kw_jaas_parse(kw_bytes_of(cases[i].text), NULL, &arena, &jaas, &err), KW_ERR_CONFIG,
                     "%s", cases[i].text);
        cr_expect(strstr(err.message, cases[i].says) && !strstr(err.message, "hunter2"), "%s: %s",
                  cases[i].text, err.message);
        kw_arena_deinit(&arena);
    }
}

Test(jaas, a_file_gives_the_section_that_is_asked_for) {
    kw_bytes file =
        kw_bytes_of("Server { a.A required p=\"Client {\"; };\n// Client {\nClient { a.B required p=x; };");
    kw_arena arena = kw_arena_make(NULL, KW_MIB);
    kw_jaas jaas;
    kw_error err;
    cr_assert_eq(kw_jaas_parse(file, "Client", &arena, &jaas, &err), KW_OK, "%s", err.message);
    cr_expect_str_eq(jaas.module, "a.B");
    cr_expect_eq(kw_jaas_parse(file, "Other", &arena, &jaas, &err), KW_ERR_CONFIG);
    cr_expect(strstr(err.message, "no section"), "%s", err.message);
    kw_arena_deinit(&arena);
}
