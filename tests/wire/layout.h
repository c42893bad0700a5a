/* The message structs described field by field, so that tests can fill in and print any of them by name. */
#ifndef KW_TESTS_WIRE_LAYOUT_H
#define KW_TESTS_WIRE_LAYOUT_H

#include "proto/api.h"

typedef enum { IS_BOOL, IS_I8, IS_I16, IS_I32, IS_I64, IS_UUID, IS_BYTES, IS_STRUCT } layout_kind;

/* A list of these ends with a NULL name. Its order means nothing. */
typedef struct layout_field {
    const char *name;
    layout_kind kind; /* For an array, of its items, as are `size` and `members`. */
    bool is_array, nullable;
    size_t size, offset;
    const struct layout_field *members;
    size_t count_offset, null_offset;
} layout_field;

typedef struct {
    const kw_api *api;
    const layout_field *request, *response;
} layout;

/* Ends with a NULL api. */
extern const layout layouts[];

/* Of a field that is no array, or of one item. */
static inline void layout_set_integer(const layout_field *field, void *value, int64_t number) {
    if (field->kind == IS_BOOL) *(bool *)value = number != 0;
    if (field->kind == IS_I8) *(int8_t *)value = (int8_t)number;
    if (field->kind == IS_I16) *(int16_t *)value = (int16_t)number;
    if (field->kind == IS_I32) *(int32_t *)value = (int32_t)number;
    if (field->kind == IS_I64) *(int64_t *)value = number;
}

static inline void layout_set_array(const layout_field *field, char *owner, void *items, size_t count) {
    memcpy(owner + field->offset, &items, sizeof items);
    memcpy(owner + field->count_offset, &count, sizeof count);
}

#endif
