/* Google's application default credentials, in the wrapping that Managed Kafka wants. */
#include "base/error.h"
#include "base/text.h"
#include "net/cloud/cloud.h"
#include "net/cloud/support.h"
#include "net/token/oauth.h"

#define KEY_VARIABLE "GOOGLE_APPLICATION_CREDENTIALS"
#define GCLOUD_FILE "application_default_credentials.json"

kw_status kw_google_wrap(kw_errand *errand, const char *email, kw_credential *access, kw_error *err) {
    email = kw_cloud_env(errand, KW_GOOGLE_PRINCIPAL, email);
    if (!email || !*email)
        return kw_error_set(err, KW_ERR_CONFIG,
                            "%s does not tell its e-mail address; set " KW_GOOGLE_PRINCIPAL, access->source);
    if (!access->expires_ms)
        return kw_error_set(err, KW_ERR_AUTH, "the token of %s has no expiry", access->source);
    const char *header = "{\"typ\":\"JWT\",\"alg\":\"GOOG_OAUTH2_TOKEN\"}";
    const char *claims = kw_errand_printf(
        errand, "{\"exp\":%" PRId64 ",\"iat\":%" PRId64 ",\"iss\":\"Google\",\"scope\":\"kafka\",\"sub\":%s}",
        access->expires_ms / 1000, errand->wall_ms / 1000, kw_errand_quote(errand, email));
    access->token = kw_errand_printf(errand, "%s.%s.%s", kw_errand_base64url(errand, kw_bytes_of(header)),
                                     kw_errand_base64url(errand, kw_bytes_of(claims)),
                                     kw_errand_base64url(errand, kw_bytes_of(access->token)));
    return KW_OK;
}

typedef struct {
    kw_errand *errand;
    const char *path;
    kw_bytes json;
    const char *missing; /* A field that was needed and is not there. */
} key_file;

static const char *need(key_file *file, const char *name) {
    const char *value = kw_errand_json(file->errand, file->json, name);
    if (!value) file->missing = name;
    return value ? value : "";
}

static kw_status check(const key_file *file, kw_error *err) {
    if (!file->missing) return KW_OK;
    return kw_error_set(err, KW_ERR_CONFIG, "%s is not a Google credentials file: it has no \"%s\"",
                        file->path, file->missing);
}

/* Posts `form` to the file's token endpoint. A user's address comes in the ID token of the reply. */
static kw_status redeem(const key_file *file, const char *url, const char *form, const char *email,
                        kw_credential *out, kw_error *err) {
    kw_errand *errand = file->errand;
    kw_http_request request = {
        .method = "POST",
        .url = url,
        .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
        .body = kw_bytes_of(form),
    };
    kw_bytes reply;
    kw_status status = kw_errand_fetch(errand, &request, &reply, err);
    if (status == KW_OK) status = kw_oauth_read(errand, reply, out, err);
    if (status == KW_ERR_AUTH) kw_error_prefix(err, "the Google account in %s got no token: ", file->path);
    if (status != KW_OK) return status;
    const char *id_token = kw_errand_json(errand, reply, "id_token");
    if (!email && id_token) email = kw_jwt_claim(errand, id_token, "email");
    out->source = kw_errand_printf(errand, "the Google account in %s", file->path);
    return kw_google_wrap(errand, email, out, err);
}

static kw_status from_service_account(key_file *file, const char *url, kw_credential *out, kw_error *err) {
    kw_errand *errand = file->errand;
    const char *email = need(file, "client_email"), *key = need(file, "private_key");
    const char *key_id = kw_errand_json(errand, file->json, "private_key_id");
    kw_status status = check(file, err);
    if (status != KW_OK) return status;

    int64_t now = errand->wall_ms / 1000;
    const char *header =
        kw_errand_printf(errand, "{\"typ\":\"JWT\",\"alg\":\"RS256\"%s%s}", key_id ? ",\"kid\":" : "",
                         key_id ? kw_errand_quote(errand, key_id) : "");
    const char *claims = kw_errand_printf(
        errand,
        "{\"iss\":%s,\"aud\":%s,\"scope\":\"" KW_GOOGLE_SCOPE "\",\"iat\":%" PRId64 ",\"exp\":%" PRId64 "}",
        kw_errand_quote(errand, email), kw_errand_quote(errand, url), now, now + 3600);
    const char *assertion;
    status = kw_jwt_sign(errand, KW_RS256, kw_bytes_of(key), NULL, header, claims, &assertion, err);
    if (status != KW_OK) {
        kw_error_prefix(err, "the private_key in %s: ", file->path);
        return status;
    }
    const char *grant = kw_errand_escape(errand, "urn:ietf:params:oauth:grant-type:jwt-bearer");
    return redeem(file, url, kw_errand_printf(errand, "grant_type=%s&assertion=%s", grant, assertion), email,
                  out, err);
}

static kw_status from_user(key_file *file, const char *url, kw_credential *out, kw_error *err) {
    static const char *const fields[] = {"client_id", "client_secret", "refresh_token"};
    const char *form = "grant_type=refresh_token";
    for (size_t i = 0; i < KW_COUNT_OF(fields); i++)
        form = kw_errand_printf(file->errand, "%s&%s=%s", form, fields[i],
                                kw_errand_escape(file->errand, need(file, fields[i])));
    kw_status status = check(file, err);
    return status == KW_OK ? redeem(file, url, form, NULL, out, err) : status;
}

static kw_status from_file(key_file *file, kw_credential *out, kw_error *err) {
    const char *type = need(file, "type"), *url = kw_errand_json(file->errand, file->json, "token_uri");
    if (!url) url = "https://oauth2.googleapis.com/token";
    if (file->missing) return check(file, err);
    if (strcmp(type, "service_account") == 0) return from_service_account(file, url, out, err);
    if (strcmp(type, "authorized_user") == 0) return from_user(file, url, out, err);
    return kw_error_set(
        err, KW_ERR_CONFIG,
        "%s holds credentials of the type %.64s, but kwire takes service_account and authorized_user",
        file->path, type);
}

static kw_status from_metadata(kw_errand *errand, kw_credential *out, kw_error *err) {
    const char *host = kw_cloud_env(errand, "GCE_METADATA_HOST", "metadata.google.internal");
    const char *account = kw_errand_printf(errand, "%s/computeMetadata/v1/instance/service-accounts/default",
                                           kw_cloud_url(errand, "http://", host));
    kw_http_request request = {
        .method = "GET",
        .url = kw_errand_printf(errand, "%s/email", account),
        .headers = {{"Metadata-Flavor", "Google"}},
        .direct = true,
    };
    kw_bytes email, reply;
    kw_status status = kw_cloud_probe(errand, request, &email, err);
    request.url = kw_errand_printf(errand, "%s/token", account);
    if (status == KW_OK) status = kw_errand_fetch(errand, &request, &reply, err);
    if (status == KW_OK) status = kw_oauth_read(errand, reply, out, err);
    if (status != KW_OK) return status;
    out->source = "the machine's Google service account";
    return kw_google_wrap(errand, kw_errand_text(errand, kw_text_trim(email)), out, err);
}

static kw_status issue(kw_errand *errand, kw_credential *out, kw_error *err) {
    key_file file = {.errand = errand, .path = kw_errand_env(errand, KEY_VARIABLE)};
    kw_status status;
    if (file.path) {
        status = kw_errand_file(errand, KEY_VARIABLE, file.path, &file.json, err);
        return status == KW_OK ? from_file(&file, out, err) : status;
    }
    const char *folder = kw_cloud_env(errand, "CLOUDSDK_CONFIG", kw_cloud_home(errand, ".config/gcloud"));
    if (folder) file.path = kw_errand_printf(errand, "%s/" GCLOUD_FILE, folder);
    status = kw_cloud_optional_file(errand, "gcloud's credentials", file.path, &file.json, err);
    if (status != KW_OK) return status;
    if (file.json.data) return from_file(&file, out, err);

    status = from_metadata(errand, out, err);
    if (status == KW_ERR_AUTH)
        kw_error_prefix(err,
                        "found no Google credentials: " KEY_VARIABLE " is not set; there is no %s; "
                        "the metadata server gave none: ",
                        file.path ? file.path : GCLOUD_FILE);
    return status;
}

const kw_issuer kw_google_issuer = {.uses = "", .issue = issue};
