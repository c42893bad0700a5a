/* A JAAS entry, read as Java reads it. */
#ifndef KW_NET_TOKEN_JAAS_H
#define KW_NET_TOKEN_JAAS_H

#include "base/arena.h"

typedef struct kw_jaas_option {
    const char *name, *value;
} kw_jaas_option;

/* Zeroed, it stands for no entry. */
typedef struct kw_jaas {
    const char *module;
    kw_jaas_option *options; /* No name stands twice. */
    size_t count;
} kw_jaas;

/*
 * Reads the one entry in `text`; or, given a `section`, the one in that section of a JAAS file. Its strings
 * are in `arena`. KW_ERR_CONFIG gives a position, and never any of the text.
 */
KW_MUST_USE kw_status kw_jaas_parse(kw_bytes text, const char *section, kw_arena *arena, kw_jaas *out,
                                    kw_error *err);

/* NULL if it is absent. */
static inline const char *kw_jaas_get(const kw_jaas *jaas, const char *name) {
    for (size_t i = 0; i < jaas->count; i++)
        if (strcmp(jaas->options[i].name, name) == 0) return jaas->options[i].value;
    return NULL;
}

/* A class's name without the prefixes that Databricks shades it under. */
const char *kw_class_unshaded(const char *name);

#endif
