#include "proto/wire.h"

#include <criterion/criterion.h>

#define BYTES(literal) ((kw_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

static kw_arena arena;
static kw_buffer out;

static void set_up(void) {
    arena = kw_arena_make(NULL, KW_MIB);
    out = kw_buffer_make(NULL, KW_MIB);
}

static void tear_down(void) {
    kw_arena_deinit(&arena);
    kw_buffer_deinit(&out);
}

TestSuite(wire, .init = set_up, .fini = tear_down);

static kw_wire reader(kw_bytes input, bool flexible) {
    kw_wire wire = kw_wire_reader(input, &arena);
    wire.flexible = flexible;
    return wire;
}

static kw_wire writer(kw_splices *splices, bool flexible) {
    kw_buffer_clear(&out);
    kw_wire wire = kw_wire_writer(&out, splices);
    wire.flexible = flexible;
    return wire;
}

static bool wrote(kw_bytes expected) { return kw_bytes_equal(kw_buffer_bytes(&out), expected); }
static const char *fault_of(const kw_wire *wire) { return wire->fault ? wire->fault : "none"; }
static void i16_field(kw_wire *wire, void *value) { kw_wire_i16(wire, value); }
static void records_field(kw_wire *wire, void *value) { kw_wire_records(wire, value); }

Test(wire, the_first_fault_sticks_and_later_reads_yield_nothing) {
    kw_wire wire = reader(BYTES("\1\2\3"), false);
    int32_t wide = 7;
    int8_t narrow = 7;
    kw_wire_i32(&wire, &wide);
    kw_wire_i8(&wire, &narrow);
    kw_wire_fail(&wire, KW_ERR_NOMEM, "later");
    cr_expect(wide == 0 && narrow == 0 && wire.left == 3);
    cr_expect_eq(wire.status, KW_ERR_PROTOCOL);
    cr_expect_str_eq(wire.fault, "a field runs past the end");
}

Test(wire, a_string_must_fit_the_bytes_left) {
    const struct {
        const char *name;
        bool flexible;
        kw_bytes input;
        const char *value, *fault;
    } cases[] = {
        {"null", false, BYTES("\xff\xff"), NULL, "none"},
        {"empty", false, BYTES("\0\0"), "", "none"},
        {"exact fit", false, BYTES("\0\2hi"), "hi", "none"},
        {"one short", false, BYTES("\0\3hi"), NULL, "a field runs past the end"},
        {"minus two", false, BYTES("\xff\xfehi"), NULL, "a length is negative"},
        {"compact null", true, BYTES("\0"), NULL, "none"},
        {"compact empty", true, BYTES("\1"), "", "none"},
        {"compact fit", true, BYTES("\3hi"), "hi", "none"},
        {"padded varint", true, BYTES("\x83\x80\x80\x80\0hi"), "hi", "none"},
        {"largest varint", true, BYTES("\xff\xff\xff\xff\x0fhi"), NULL, "a field runs past the end"},
        {"33 bits", true, BYTES("\x83\x80\x80\x80\x10hi"), NULL, "a varint is too long"},
        {"six bytes", true, BYTES("\x83\x80\x80\x80\x80\0hi"), NULL, "a varint is too long"},
        {"cut varint", true, BYTES("\x81"), NULL, "a field runs past the end"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_wire wire = reader(cases[i].input, cases[i].flexible);
        kw_bytes value = {0};
        kw_wire_nullable_string(&wire, &value);
        cr_expect_str_eq(fault_of(&wire), cases[i].fault, "%s: fault", cases[i].name);
        cr_expect_eq(!value.data, !cases[i].value, "%s: null", cases[i].name);
        cr_expect(kw_bytes_equal(value, kw_bytes_of(cases[i].value)), "%s: value", cases[i].name);
    }
}

Test(wire, null_is_empty_where_the_protocol_has_no_null) {
    kw_bytes text = {0}, bytes = {0};
    kw_wire wire = writer(NULL, false);
    kw_wire_string(&wire, &text);
    kw_wire_bytes(&wire, &bytes);
    cr_expect(wrote(BYTES("\0\0\0\0\0\0")) && !text.data && !bytes.data);

    wire = reader(BYTES("\xff\xff\xff\xff\xff\xff"), false);
    kw_wire_string(&wire, &text);
    kw_wire_bytes(&wire, &bytes);
    cr_expect(wire.status == KW_OK && wire.left == 0);
    cr_expect(text.data && text.size == 0 && bytes.data && bytes.size == 0);
}

Test(wire, a_string_is_written_up_to_32767_bytes) {
    static const uint8_t text[INT16_MAX + 1];
    for (int flexible = 0; flexible <= 1; flexible++) {
        kw_wire wire = writer(NULL, flexible);
        kw_wire_string(&wire, &(kw_bytes){text, INT16_MAX});
        cr_expect_eq(wire.status, KW_OK);
        kw_wire_string(&wire, &(kw_bytes){text, INT16_MAX + 1});
        cr_expect_eq(wire.status, KW_ERR_TOO_LARGE);
    }
}

Test(wire, a_count_must_fit_the_bytes_left_before_it_sizes_anything) {
    const struct {
        const char *name;
        bool flexible;
        kw_bytes input;
        size_t count;
        const char *fault;
    } cases[] = {
        {"empty", false, BYTES("\0\0\0\0"), 0, "none"},
        {"exact fit", false, BYTES("\0\0\0\1\0\0\0\7"), 1, "none"},
        {"one byte short", false, BYTES("\0\0\0\1\0\0\0"), 0, "an array runs past the end"},
        {"largest", false, BYTES("\x7f\xff\xff\xff\0\0\0\7"), 0, "an array runs past the end"},
        {"smallest", false, BYTES("\x80\0\0\0"), 0, "a length is negative"},
        {"null", false, BYTES("\xff\xff\xff\xff"), 0, "an array is null"},
        {"cut count", false, BYTES("\0\0\0"), 0, "a field runs past the end"},
        {"compact fit", true, BYTES("\2\0\0\0\7"), 1, "none"},
        {"compact largest", true, BYTES("\xff\xff\xff\xff\x0f\0\0\0\7"), 0, "an array runs past the end"},
        {"compact null", true, BYTES("\0"), 0, "an array is null"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_wire wire = reader(cases[i].input, cases[i].flexible);
        int32_t *items = NULL;
        size_t count = 0;
        kw_wire_i32_array(&wire, &items, &count);
        cr_expect_str_eq(fault_of(&wire), cases[i].fault, "%s: fault", cases[i].name);
        cr_expect_eq(count, cases[i].count, "%s: count", cases[i].name);
        cr_expect(count ? items[0] == 7 : !items && arena.held == 0, "%s: items", cases[i].name);
        kw_arena_deinit(&arena);
    }
}

Test(wire, a_full_arena_is_not_blamed_on_the_peer) {
    arena.limit = 0;
    kw_wire wire = reader(BYTES("\2\0\7"), true);
    int16_t *items = NULL;
    size_t count = 0;
    kw_wire_array(&wire, KW_ARRAY(items, count), i16_field);
    cr_expect(wire.status == KW_ERR_TOO_LARGE && !items && count == 0);
}

Test(wire, tags_are_read_within_their_size) {
    const struct {
        const char *name;
        kw_bytes input;
        int16_t value;
        const char *fault;
    } cases[] = {
        {"none", BYTES("\0"), -1, "none"},
        {"known", BYTES("\1\5\2\0\7"), 7, "none"},
        {"between unknown ones", BYTES("\3\1\3xyz\5\2\0\7\x80\1\0"), 7, "none"},
        {"of a later version", BYTES("\1\6\2\0\7"), -1, "none"},
        {"longer than known", BYTES("\1\5\3\0\7x"), 7, "none"},
        {"shorter than known", BYTES("\1\5\1\0\7"), 0, "a field runs past the end"},
        {"size past the end", BYTES("\1\4\3\0\7"), -1, "a field runs past the end"},
        {"twice", BYTES("\2\5\2\0\7\5\2\0\6"), 7, "tags are out of order"},
        {"absurd count", BYTES("\xff\xff\xff\xff\x0f\1\0"), -1, "a field runs past the end"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_wire wire = reader(cases[i].input, true);
        int16_t value = -1;
        kw_wire_tags(&wire, (kw_tag[]){{5, 0, false, i16_field, &value}, {6, 1, false, i16_field, &value}},
                     2);
        cr_expect_str_eq(fault_of(&wire), cases[i].fault, "%s: fault", cases[i].name);
        cr_expect_eq(value, cases[i].value, "%s: value", cases[i].name);
        cr_expect(wire.fault || wire.left == 0, "%s: bytes left", cases[i].name);
    }
}

static void struct_field(kw_wire *wire, void *value) {
    kw_wire_i16(wire, value);
    kw_wire_no_tags(wire);
}

Test(wire, an_unknown_tag_inside_a_tag_is_skipped) {
    kw_wire wire = reader(BYTES("\2\0\7\0\5\1\x09\2xy\1\2\0\6"), true);
    int16_t inner = 0, after = 0;
    kw_wire_tags(&wire, (kw_tag[]){{0, 0, false, struct_field, &inner}, {1, 0, false, i16_field, &after}}, 2);
    cr_expect(wire.status == KW_OK && wire.left == 0 && inner == 5 && after == 6);
}

Test(wire, only_tags_that_are_set_and_in_the_version_are_written) {
    int16_t value = 7;
    const kw_tag tags[] = {
        {0, 0, false, i16_field, &value},
        {1, 0, true, i16_field, &value},
        {2, 1, true, i16_field, &value},
    };
    kw_wire wire = writer(NULL, true);
    kw_wire_tags(&wire, tags, KW_COUNT_OF(tags));
    cr_expect(wrote(BYTES("\1\1\2\0\7")));
    wire = writer(NULL, false);
    kw_wire_tags(&wire, tags, KW_COUNT_OF(tags));
    cr_expect_eq(out.size, 0);
}

Test(wire, a_long_tag_gets_a_long_size_and_is_never_spliced) {
    static const uint8_t data[126] = {1, [125] = 2};
    kw_splices splices = {.items = &(kw_splice){0}, .capacity = 1};
    kw_bytes records = {data, sizeof data};
    kw_wire wire = writer(&splices, true);
    kw_wire_tags(&wire, &(kw_tag){3, 0, true, records_field, &records}, 1);
    cr_assert_eq(out.size, 4 + sizeof data);
    cr_expect_arr_eq(out.data, "\1\3\x7f\x7f\1", 5);

    static const uint8_t longer[127] = {1, [126] = 2};
    records = (kw_bytes){longer, sizeof longer};
    wire = writer(&splices, true);
    kw_wire_tags(&wire, &(kw_tag){3, 0, true, records_field, &records}, 1);
    cr_assert_eq(out.size, 6 + sizeof longer);
    cr_expect_arr_eq(out.data, "\1\3\x81\1\x80\1", 6);
    cr_expect_arr_eq(out.data + 6, longer, sizeof longer);
    cr_expect(splices.count == 0 && wire.splices == &splices);
}

Test(wire, records_are_spliced_until_the_list_is_full) {
    kw_bytes sets[] = {BYTES("one"), {0}, BYTES(""), BYTES("two"), BYTES("six")};
    kw_splice items[2];
    kw_splices splices = {.items = items, .capacity = KW_COUNT_OF(items)};
    kw_wire wire = writer(&splices, true);
    for (size_t i = 0; i < KW_COUNT_OF(sets); i++) kw_wire_records(&wire, &sets[i]);
    cr_expect(wrote(BYTES("\4\0\1\4\4six")));
    cr_assert(splices.count == 2 && wire.spliced == 6);
    cr_expect(items[0].at == 1 && items[0].bytes.data == sets[0].data && items[0].bytes.size == 3);
    cr_expect(items[1].at == 4 && items[1].bytes.data == sets[3].data && items[1].bytes.size == 3);
}

Test(wire, every_byte_of_a_uuid_counts) {
    cr_expect(kw_uuid_is_zero((kw_uuid){{0}}));
    for (size_t i = 0; i < sizeof(kw_uuid); i++) {
        kw_uuid id = {{0}};
        id.bytes[i] = 1;
        cr_expect(!kw_uuid_is_zero(id) && kw_uuid_equal(id, id));
    }
}
