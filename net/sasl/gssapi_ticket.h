/*
 * Kerberos tickets, from MIT's GSS-API library, loaded at run time. libgsasl takes whatever ticket the
 * thread's default cache holds and never says why there is none, so the ticket is fetched here beforehand.
 */
#ifndef KW_NET_SASL_GSSAPI_TICKET_H
#define KW_NET_SASL_GSSAPI_TICKET_H

#include "base/util.h"

/* The library that <gsasl.h> describes. */
#define KW_GSASL_FILE (GSASL_VERSION_MAJOR < 2 ? "libgsasl.so.7" : "libgsasl.so.18")

/* Where tickets come from. NULL leaves the choice to Kerberos and its environment. */
typedef struct kw_kerberos {
    const char *service, *principal, *keytab, *cache;
} kw_kerberos;

/*
 * Opens a library that then stays loaded, and fills `table` with a pointer for each of the `count` names.
 * `package` is what to install if it is missing. The handle needs no closing.
 */
KW_MUST_USE kw_status kw_load_library(const char *file, const char *package, const char *const *names,
                                      size_t count, void *table, void **handle, kw_error *err);

/* Finds out whether Kerberos is installed, and is what the library with the handle `gsasl` calls. */
KW_MUST_USE kw_status kw_kerberos_check(void *gsasl, kw_error *err);

/*
 * Makes `cache` the default of this thread alone, until kw_kerberos_leave(), and sees to it that it holds a
 * ticket for the service on `host`. Writes whose it is to `client`. It may block on the KDC, and returns
 * KW_ERR_UNREACHABLE if none answers. kw_kerberos_leave() is due even after a failure.
 */
KW_MUST_USE kw_status kw_kerberos_enter(const kw_kerberos *kerberos, const char *host, char *client,
                                        size_t client_size, kw_error *err);
void kw_kerberos_leave(void);

#endif
