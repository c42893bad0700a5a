#include "src/connector/query_id.h"

#include "base/error.h"
#include "net/system.h"

static const char form[KW_QUERY_ID_SIZE] = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx"; /* RFC 9562, version 4 */
static const char digits[] = "0123456789abcdefABCDEF";

kw_status kw_query_id_draw(const kw_config *config, char out[KW_QUERY_ID_SIZE], kw_error *err) {
    const kw_system *system = kw_system_of(config);
    uint8_t random[KW_QUERY_ID_SIZE];
    int result = system->random(system->context, random, sizeof random);
    if (result < 0) return kw_error_set(err, KW_ERR_SYSTEM, "cannot draw a query id: %s", strerror(-result));
    memcpy(out, form, sizeof form);
    for (size_t i = 0; i < sizeof form; i++) {
        if (form[i] == 'x') out[i] = digits[random[i] % 16];
        if (form[i] == 'y') out[i] = digits[8 + random[i] % 4];
    }
    return KW_OK;
}

bool kw_query_id_take(kw_bytes text, char out[KW_QUERY_ID_SIZE]) {
    if (text.size != sizeof form - 1) return false;
    for (size_t i = 0; i < text.size; i++)
        if (form[i] == '-' ? text.data[i] != '-' : !memchr(digits, text.data[i], sizeof digits - 1))
            return false;
    memcpy(out, text.data, text.size);
    out[text.size] = '\0';
    return true;
}
