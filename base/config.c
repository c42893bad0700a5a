#include "base/config.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/option.h"
#include "base/text.h"

#include <stdio.h>

static kw_option_id id_of(const kw_option *row) { return (kw_option_id)(row - kw_option_at(0)); }

static void release_text(kw_config *config, kw_option_id id) {
    char *text = config->values[id].text;
    if (text) explicit_bzero(text, strlen(text));
    kw_free(config->allocator, text);
    config->values[id].text = NULL;
}

void kw_config_reset(kw_config *config, kw_option_id id) {
    const kw_option *row = kw_option_at(id);
    release_text(config, id);
    config->values[id].number = 0;
    if (!row->default_value) return;
    kw_status status =
        kw_option_parse(row, kw_bytes_of(row->default_value), &config->values[id].number, NULL);
    assert(status == KW_OK);
    (void)status;
}

kw_status kw_config_new(const kw_allocator *allocator, kw_config **out, kw_error *err) {
    *out = NULL;
    if (allocator && (allocator->size < sizeof *allocator || !allocator->allocate || !allocator->reallocate ||
                      !allocator->release))
        return kw_error_set(err, KW_ERR_USAGE, "a kw_allocator needs its size and all three functions");
    kw_config *config = kw_calloc(allocator, 1, sizeof *config);
    if (!config) return kw_error_nomem(err, "the options");
    config->allocator = allocator;
    config->logger = kw_logger_default();
    for (kw_option_id id = 0; id < KW_OPT_COUNT; id++) kw_config_reset(config, id);
    *out = config;
    return KW_OK;
}

void kw_config_free(kw_config *config) {
    if (!config) return;
    for (kw_option_id id = 0; id < KW_OPT_COUNT; id++) release_text(config, id);
    kw_free(config->allocator, config);
}

kw_status kw_config_copy(const kw_config *config, kw_config **out, kw_error *err) {
    *out = NULL;
    kw_config *copy = kw_alloc(config->allocator, sizeof *copy);
    if (!copy) return kw_error_nomem(err, "the options");
    *copy = *config;
    bool complete = true;
    for (kw_option_id id = 0; id < KW_OPT_COUNT; id++) {
        if (!config->values[id].text) continue;
        copy->values[id].text = kw_text_copy(config->allocator, kw_bytes_of(config->values[id].text));
        if (!copy->values[id].text) complete = false;
    }
    if (!complete) {
        kw_config_free(copy);
        return kw_error_nomem(err, "the options");
    }
    *out = copy;
    return KW_OK;
}

static kw_status set_row(kw_config *config, kw_option_meaning meaning, const char *value, const char *shown,
                         kw_error *err) {
    const kw_option *row = meaning.row;
    kw_option_id id = id_of(row);
    if (!value) {
        kw_config_reset(config, id);
        return KW_OK;
    }
    kw_bytes text = kw_bytes_of(value);
    if (id != KW_OPT_KEY_DELIMITER && id != KW_OPT_FORMAT_STRING) text = kw_text_trim(text);
    if (meaning.zero && kw_text_is(text, "0")) text = kw_bytes_of(meaning.zero);

    kw_option_value fresh;
    if (kw_option_parse(row, text, &fresh.number, err) != KW_OK) {
        kw_error_prefix(err, "%s cannot be \"%.100s\": ", row->name, row->secret ? "(secret)" : shown);
        return KW_ERR_CONFIG;
    }
    fresh.text = kw_text_copy(config->allocator, text);
    if (!fresh.text) return kw_error_nomem(err, row->name);
    release_text(config, id);
    config->values[id] = fresh;
    return KW_OK;
}

/* The value is never shown: many of these are passwords. */
static kw_status refuse(const char *name, kw_option_meaning meaning, const char *value, kw_error *err) {
    if (!value) return KW_OK;
    if (!meaning.allowed)
        return kw_error_set(err, KW_ERR_CONFIG, "%.100s cannot be set: %s", name, meaning.refusal);
    if (kw_text_is(kw_text_trim(kw_bytes_of(value)), meaning.allowed)) return KW_OK;
    return kw_error_set(err, KW_ERR_CONFIG, "%.100s can only be %s: %s", name, meaning.allowed,
                        meaning.refusal);
}

kw_status kw_config_set_shown(kw_config *config, const char *name, const char *value, const char *shown,
                              kw_error *err) {
    if (!name) return kw_error_set(err, KW_ERR_USAGE, "an option's name cannot be NULL");
    kw_option_meaning meaning = kw_option_resolve(name);
    if (meaning.row) return set_row(config, meaning, value, shown, err);
    if (meaning.refusal) return refuse(name, meaning, value, err);
    if (!meaning.idle) return kw_option_unknown(name, err);
    config->idle_given[meaning.idle_index] = value != NULL;
    return KW_OK;
}

kw_status kw_config_set(kw_config *config, const char *name, const char *value, kw_error *err) {
    return kw_config_set_shown(config, name, value, value, err);
}

const char *kw_config_get(const kw_config *config, const char *name) {
    const kw_option *row = kw_option_find(name);
    return row ? config->values[id_of(row)].text : NULL;
}

void kw_config_set_log(kw_config *config, kw_log_level level, kw_log_fn *log, void *context) {
    config->logger = (kw_logger){.write = log, .context = context, .level = level};
}

void kw_config_set_system(kw_config *config, const kw_system *system) { config->system = system; }

static void list_name(char *list, size_t capacity, const char *prefix, const char *name) {
    size_t used = strlen(list);
    (void)snprintf(list + used, capacity - used, "%s%s%s", used ? ", " : "", prefix, name);
}

void kw_config_warn_unused(const kw_config *config, unsigned scopes) {
    char list[2000] = "";
    for (kw_option_id id = 0; id < KW_OPT_COUNT; id++)
        if (kw_config_given(config, id) && !(kw_option_at(id)->scopes & scopes))
            list_name(list, sizeof list, "", kw_option_name(id));
    for (size_t i = 0; kw_option_idle_at(i); i++)
        if (config->idle_given[i]) list_name(list, sizeof list, KW_KAFKA_PREFIX, kw_option_idle_at(i));
    if (*list) kw_log(&config->logger, KW_LOG_WARNING, "these options have no effect here: %s", list);
}
