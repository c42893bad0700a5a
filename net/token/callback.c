/* Tokens from the caller's kw_token_fn. */
#include "base/error.h"
#include "net/token/oauth.h"

static kw_status issue(kw_errand *errand, kw_credential *out, kw_error *err) {
    if (errand->rehearsal) return KW_AGAIN;
    kw_token token = {.size = sizeof token};
    kw_error why = {0};
    kw_status status = errand->config->token_callback(errand->config->token_context, &token, &why);
    if (status == KW_AGAIN) return status;
    if (status != KW_OK) {
        why.message[sizeof why.message - 1] = '\0';
        kw_status meaning =
            status == KW_ERR_UNREACHABLE || status == KW_ERR_TIMEOUT ? KW_ERR_UNREACHABLE : KW_ERR_AUTH;
        return kw_error_set(err, meaning, "the token callback failed: %s",
                            *why.message ? why.message : kw_status_name(status));
    }
    if (!token.value || !*token.value)
        return kw_error_set(err, KW_ERR_AUTH, "the token callback returned KW_OK without a token");
    *out = (kw_credential){
        .token = kw_errand_text(errand, kw_bytes_of(token.value)),
        .extensions = token.extensions ? kw_errand_text(errand, kw_bytes_of(token.extensions)) : NULL,
        .expires_ms = token.expires_ms,
        .source = "the token callback",
    };
    return KW_OK;
}

const kw_issuer kw_callback_issuer = {.uses = "", .issue = issue};
