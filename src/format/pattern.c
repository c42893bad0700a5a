#include "src/format/pattern.h"

#include "base/alloc.h"
#include "base/error.h"
#include "base/text.h"
#include "configured.h"

#ifdef KW_HAVE_PCRE2

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define MATCH_STEPS_MAX 1000000
#define MATCH_HEAP_MAX_KIB 1024

struct kw_pattern {
    const kw_allocator *allocator;
    pcre2_general_context *memory;
    pcre2_compile_context *compiler;
    pcre2_match_context *limits;
    pcre2_match_data *match;
    pcre2_code *code;
};

static void *allocate(size_t size, void *allocator) { return kw_alloc(allocator, size); }
static void release(void *memory, void *allocator) { kw_free(allocator, memory); }

static kw_status refuse(int code, kw_error *err) {
    if (code == PCRE2_ERROR_HEAP_FAILED || code == PCRE2_ERROR_NOMEMORY)
        return kw_error_nomem(err, "subscribePattern");
    PCRE2_UCHAR reason[256] = "";
    (void)pcre2_get_error_message(code, reason, sizeof reason);
    return kw_error_set(err, KW_ERR_CONFIG, "subscribePattern: %s", (const char *)reason);
}

static kw_status compile(kw_pattern *pattern, kw_bytes expression, kw_error *err) {
    pattern->memory = pcre2_general_context_create(allocate, release, (void *)pattern->allocator);
    if (!pattern->memory) return refuse(PCRE2_ERROR_NOMEMORY, err);
    pattern->compiler = pcre2_compile_context_create(pattern->memory);
    pattern->limits = pcre2_match_context_create(pattern->memory);
    pattern->match = pcre2_match_data_create(1, pattern->memory);
    if (!pattern->compiler || !pattern->limits || !pattern->match) return refuse(PCRE2_ERROR_NOMEMORY, err);
    pcre2_set_match_limit(pattern->limits, MATCH_STEPS_MAX);
    pcre2_set_heap_limit(pattern->limits, MATCH_HEAP_MAX_KIB);

    int code;
    PCRE2_SIZE at;
    pattern->code = pcre2_compile(expression.data, expression.size, 0, &code, &at, pattern->compiler);
    if (pattern->code) return KW_OK;
    kw_status status = refuse(code, err);
    if (status == KW_ERR_CONFIG)
        kw_error_append(err, " at byte %zu of '%.*s'; give a regular expression, such as ^orders-.*", at + 1,
                        KW_TEXT_ARG(expression));
    return status;
}

kw_status kw_pattern_new(const kw_allocator *allocator, kw_bytes expression, kw_pattern **out,
                         kw_error *err) {
    *out = NULL;
    kw_pattern *pattern = kw_calloc(allocator, 1, sizeof *pattern);
    if (!pattern) return refuse(PCRE2_ERROR_NOMEMORY, err);
    pattern->allocator = allocator;
    kw_status status = compile(pattern, expression, err);
    if (status == KW_OK) {
        *out = pattern;
    } else {
        kw_pattern_free(pattern);
    }
    return status;
}

kw_status kw_pattern_search(kw_pattern *pattern, const char *topic, bool *found, kw_error *err) {
    int code =
        pcre2_match(pattern->code, (PCRE2_SPTR)topic, strlen(topic), 0, 0, pattern->match, pattern->limits);
    *found = code >= 0;
    if (*found || code == PCRE2_ERROR_NOMATCH) return KW_OK;
    kw_status status = refuse(code, err);
    if (status == KW_ERR_CONFIG) kw_error_append(err, " on topic %s; simplify the expression", topic);
    return status;
}

void kw_pattern_free(kw_pattern *pattern) {
    if (!pattern) return;
    pcre2_code_free(pattern->code);
    pcre2_match_data_free(pattern->match);
    pcre2_match_context_free(pattern->limits);
    pcre2_compile_context_free(pattern->compiler);
    pcre2_general_context_free(pattern->memory);
    kw_free(pattern->allocator, pattern);
}

#else

static kw_status absent(kw_error *err) {
    return kw_error_set(err, KW_ERR_UNSUPPORTED,
                        "subscribePattern needs PCRE2, and this kwire was built --without-pcre2; "
                        "list the topics in subscribe, or build with PCRE2 installed");
}

kw_status kw_pattern_new(const kw_allocator *allocator, kw_bytes expression, kw_pattern **out,
                         kw_error *err) {
    (void)allocator;
    (void)expression;
    *out = NULL;
    return absent(err);
}

kw_status kw_pattern_search(kw_pattern *pattern, const char *topic, bool *found, kw_error *err) {
    (void)pattern;
    (void)topic;
    *found = false;
    return absent(err);
}

void kw_pattern_free(kw_pattern *pattern) { (void)pattern; }

#endif
