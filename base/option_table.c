/* The rows of options.def, and finding one by name. */
#include "base/option.h"
#include "base/text.h"

#define TEXT .type = KW_OPTION_TEXT
#define SECRET .type = KW_OPTION_TEXT, .secret = true
#define BOOL .type = KW_OPTION_BOOL
#define INT(low, high) .type = KW_OPTION_INT, .min = (low), .max = (high)
#define SIZE(low, high) .type = KW_OPTION_SIZE, .min = (low), .max = (high)
#define DURATION(low, high) .type = KW_OPTION_DURATION, .min = (low), .max = (high)
#define CHOICE(list) .type = KW_OPTION_CHOICE, .choices = (list)

enum {
    READ = KW_SCOPE_READ,
    STREAM = KW_SCOPE_STREAM,
    WRITE = KW_SCOPE_WRITE,
    INSPECT = KW_SCOPE_INSPECT,
    SOURCE = READ | STREAM,
    ALL = SOURCE | WRITE | INSPECT,
};

static const kw_option rows[KW_OPT_COUNT] = {
#define OPTION(id, name_, kind, default_, scopes_, help_) \
    {.name = (name_), kind, .default_value = (default_), .scopes = (scopes_), .help = (help_)},
#include "base/options.def"
#undef OPTION
};

const kw_option *kw_option_at(size_t index) { return index < KW_OPT_COUNT ? &rows[index] : NULL; }

const char *kw_option_after(const char *name, const char *prefix) {
    for (const char *start = name; *prefix; name++, prefix++) {
        if (*name == '-' && name != start) name++;
        if (kw_text_lower(*name) != kw_text_lower(*prefix)) return NULL;
    }
    return name;
}

bool kw_option_same(const char *name, const char *other) {
    const char *rest = kw_option_after(name, other);
    return rest && !*rest;
}

static kw_option_meaning resolve(const char *name) {
    for (size_t i = 0; i < KW_OPT_COUNT; i++)
        if (kw_option_same(name, rows[i].name)) return (kw_option_meaning){.row = &rows[i]};
    /* Databricks' SQL drops the prefix. */
    if (kw_option_same(name, "serviceCredential"))
        return (kw_option_meaning){.row = &rows[KW_OPT_SERVICE_CREDENTIAL]};
    if (kw_option_same(name, "serviceCredential.scope"))
        return (kw_option_meaning){.row = &rows[KW_OPT_SERVICE_CREDENTIAL_SCOPE]};
    const char *setting = kw_option_after(name, KW_KAFKA_PREFIX);
    return setting ? kw_option_foreign(setting) : (kw_option_meaning){0};
}

kw_option_meaning kw_option_resolve(const char *name) {
    const char *twin = kw_option_after(name, KW_SINK_PREFIX);
    if (!twin || !kw_option_after(twin, KW_KAFKA_PREFIX)) return resolve(name);
    kw_option_meaning meaning = resolve(twin);
    meaning.for_sink = true;
    return meaning;
}

const kw_option *kw_option_find(const char *name) { return name ? kw_option_resolve(name).row : NULL; }
