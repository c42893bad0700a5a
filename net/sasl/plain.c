/* PLAIN (RFC 4616), without normalisation, as Kafka has it. */
#include "base/error.h"
#include "net/sasl/password.h"

/* Some brokers follow a success with bytes, which mean nothing. */
static kw_status step(kw_exchange *x, kw_bytes answer, kw_error *err) {
    (void)answer, (void)err;
    if (x->steps > 0) return KW_OK;
    kw_buffer_printf(&x->out, "%c%s%c%s", 0, x->login->username, 0, x->login->password);
    return KW_AGAIN;
}

static void explain(const kw_exchange *x, kw_bytes reason, kw_error *err) {
    (void)reason;
    kw_error_append(err, "; either the user \"%.100s\" or the password is wrong", x->login->username);
    if (strncmp(x->login->password, "Endpoint=sb://", strlen("Endpoint=sb://")) == 0 &&
        strcmp(x->login->username, "$ConnectionString") != 0)
        kw_error_append(err, "; with a connection string the user is the literal $ConnectionString");
    kw_password_hint(x->login, err);
}

const kw_mechanism kw_plain = {
    .name = "PLAIN", .uses = KW_PASSWORD_USES, .check = kw_password_find, .step = step, .explain = explain};
