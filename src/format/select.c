#include "src/format/select.h"

#include "base/error.h"
#include "base/text.h"
#include "base/utf8.h"

#define SPACES " \t\r\n"

const char *kw_column_name(kw_column column) {
    static const char *const names[KW_COLUMN_COUNT] = {"key",    "value",     "topic",         "partition",
                                                       "offset", "timestamp", "timestampType", "headers"};
    return names[column];
}

static const char *skip_spaces(const char *at) { return at + strspn(at, SPACES); }

/* As in Spark's SQL, backquotes hold any name, and two of them stand for one. */
static kw_status take_name(const char **text, char out[KW_SELECT_NAME_MAX + 1], kw_error *err) {
    const char *at = *text;
    bool quoted = *at == '`';
    size_t size = 0;
    for (at += quoted; quoted ? *at != '`' || *++at == '`' : !strchr(SPACES ",", *at); at++) {
        if (!*at) return kw_error_set(err, KW_ERR_CONFIG, "a backquote is not closed");
        if (size == KW_SELECT_NAME_MAX)
            return kw_error_set(err, KW_ERR_CONFIG, "a name is longer than %d bytes", KW_SELECT_NAME_MAX);
        out[size++] = *at;
    }
    out[size] = '\0';
    if (size == 0)
        return kw_error_set(err, KW_ERR_CONFIG, "a name is missing; write, say, key,value AS body");
    if (!kw_utf8_valid(kw_bytes_of(out))) return kw_error_set(err, KW_ERR_CONFIG, "a name is not UTF-8");
    if (!quoted && strchr("'\"", out[0]))
        return kw_error_set(err, KW_ERR_CONFIG, "a name is quoted with backquotes, as in `my name`");
    *text = skip_spaces(at);
    return KW_OK;
}

static kw_status find_column(const char *name, kw_column *out, kw_error *err) {
    kw_bytes rest = kw_bytes_of(name), head;
    (void)kw_text_split(&rest, '.', &head);
    for (*out = 0; *out < KW_COLUMN_COUNT; ++*out)
        if (kw_text_is(kw_bytes_of(name), kw_column_name(*out))) return KW_OK;
    if (kw_text_is(head, "key") || kw_text_is(head, "value"))
        return kw_error_set(
            err, KW_ERR_CONFIG,
            "%s needs decoded keys and values, which this version of kwire lacks; select %.*s "
            "whole",
            name, KW_TEXT_ARG(head));
    return kw_error_set(err, KW_ERR_CONFIG,
                        "unknown column \"%s\"; there are key, value, topic, partition, offset, timestamp, "
                        "timestampType, headers and *",
                        name);
}

static bool takes_name(const kw_selected *column, const char *name) {
    kw_bytes rest = kw_bytes_of(name);
    if (!kw_text_take(&rest, column->name)) return false;
    return rest.size == 0 ||
           (column->source <= KW_COLUMN_VALUE && kw_bytes_equal(rest, kw_bytes_of(KW_ENCODING_SUFFIX)));
}

/* `column` is named after its source unless it has a name. */
static kw_status add(kw_selection *selection, kw_selected column, kw_error *err) {
    const char *own = kw_column_name(column.source);
    if (!column.name[0]) memcpy(column.name, own, strlen(own) + 1);
    if (selection->count == KW_SELECT_MAX)
        return kw_error_set(err, KW_ERR_CONFIG, "there are more than %d columns", KW_SELECT_MAX);
    for (size_t i = 0; i < selection->count; i++) {
        const kw_selected *other = &selection->items[i];
        bool taken = takes_name(other, column.name);
        if (taken || takes_name(&column, other->name))
            return kw_error_set(err, KW_ERR_CONFIG,
                                "the name \"%s\" is repeated%s; leave one out, or rename it with AS",
                                taken ? column.name : other->name,
                                strcmp(column.name, other->name) ? " by the field that marks base64" : "");
    }
    selection->items[selection->count++] = column;
    return KW_OK;
}

static kw_status add_all(kw_selection *selection, bool headers, kw_error *err) {
    kw_status status = KW_OK;
    for (kw_column c = 0; status == KW_OK && c < (headers ? KW_COLUMN_COUNT : KW_COLUMN_HEADERS); c++)
        status = add(selection, (kw_selected){.source = c, .implied = true}, err);
    return status;
}

static kw_status take_item(const char **text, bool headers, kw_selection *selection, kw_error *err) {
    char name[KW_SELECT_NAME_MAX + 1];
    kw_status status = take_name(text, name, err);
    if (status != KW_OK) return status;
    if (strcmp(name, "*") == 0) return add_all(selection, headers, err);

    kw_selected column = {0};
    status = find_column(name, &column.source, err);
    if (status != KW_OK) return status;
    if (kw_text_is((kw_bytes){(const uint8_t *)*text, strcspn(*text, SPACES "`,")}, "as")) {
        *text = skip_spaces(*text + strlen("as"));
        status = take_name(text, column.name, err);
    }
    return status == KW_OK ? add(selection, column, err) : status;
}

static kw_status take_items(const char *text, bool headers, kw_selection *selection, kw_error *err) {
    for (;; text++) {
        text = skip_spaces(text);
        kw_status status = take_item(&text, headers, selection, err);
        if (status != KW_OK || !*text) return status;
        if (*text != ',')
            return kw_error_set(err, KW_ERR_CONFIG,
                                "expected a comma before \"%.40s\"; rename as in value AS `my name`", text);
    }
}

static kw_status check_headers(const kw_config *config, const kw_selection *selection, kw_error *err) {
    bool selected = false, included = kw_config_number(config, KW_OPT_INCLUDE_HEADERS);
    for (size_t i = 0; i < selection->count; i++) selected |= selection->items[i].source == KW_COLUMN_HEADERS;
    if (selected && !included)
        return kw_error_set(err, KW_ERR_CONFIG, "includeHeaders=false drops the column headers");
    if (included && !selected)
        kw_log(&config->logger, KW_LOG_WARNING,
               "includeHeaders has no effect, since select leaves headers out");
    return KW_OK;
}

kw_status kw_selection_parse(const kw_config *config, bool headers, kw_selection *out, kw_error *err) {
    const char *text = kw_config_text(config, KW_OPT_SELECT);
    bool told = kw_config_given(config, KW_OPT_INCLUDE_HEADERS);
    if (told) headers = kw_config_number(config, KW_OPT_INCLUDE_HEADERS);
    out->count = 0;
    kw_status status = take_items(text ? text : "*", headers, out, err);
    if (status == KW_OK && told) status = check_headers(config, out, err);
    if (status != KW_OK) kw_error_prefix(err, "select: ");
    return status;
}
