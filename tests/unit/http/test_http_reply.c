#include "net/http/http.h"
#include "net/http/reply.h"
#include "tests/unit/http/web.h"

#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"
#define BODY_MAX 16

/* Feeds `first` bytes, then the rest `step` at a time, and then the close. */
static kw_status parse(kw_http_parser *parser, kw_bytes wire, size_t first, size_t step, kw_error *err) {
    kw_status status = KW_AGAIN;
    for (size_t at = 0, size = first; status == KW_AGAIN && at < wire.size; at += size, size = step) {
        size = KW_MIN(size, wire.size - at);
        status = kw_http_parse(parser, &(kw_bytes){wire.data + at, size}, err);
    }
    return status == KW_AGAIN ? kw_http_parse_end(parser, err) : status;
}

Test(http_reply, reads_the_same_however_the_bytes_are_split) {
    static const struct {
        const char *wire;
        int result;       /* The HTTP status, or the error. */
        const char *text; /* The body, or part of the message. */
    } cases[] = {
        {OK "Content-Length: 5\r\n\r\nhello, and more", 200, "hello"},
        {OK "content-length:0\r\n\r\nx", 200, ""},
        {OK "Content-Length: 2\r\nContent-Length: 2\r\n\r\nab", 200, "ab"},
        {"HTTP/1.0 404\nA: b\n  folded\n\nuntil close", 404, "until close"},
        {"HTTP/1.1 100 Continue\r\nContent-Length: 1\r\n\r\nHTTP/1.1 103 H\r\n\r\n" OK "\r\nabc", 200, "abc"},
        {"HTTP/1.1 204 No Content\r\nContent-Length: 3\r\n\r\n", 204, ""},
        {CHUNKED "2;a=\"b\"\r\nhe\r\n00A \r\n0123456\r\n9\r\n0\r\nTrailer: t\r\n\r\n", 200, "he0123456\r\n9"},
        {OK "Content-Length: 99\r\nTransfer-Encoding: Chunked\r\n\r\n1\r\na\r\n0\r\n\r\n", 200, "a"},
        {OK "Content-Length: 16\r\n\r\n0123456789abcdef", 200, "0123456789abcdef"},
        {OK "\r\n0123456789abcdef", 200, "0123456789abcdef"},
        {OK "Content-Length: 17\r\n\r\n", KW_ERR_TOO_LARGE, "body is larger than 16"},
        {OK "\r\n0123456789abcdefg", KW_ERR_TOO_LARGE, "body"},
        {CHUNKED "8\r\n01234567\r\n9\r\n", KW_ERR_TOO_LARGE, "body"},
        {CHUNKED "10000000000000001\r\n", KW_ERR_TOO_LARGE, "body"},
        {"", KW_ERR_UNREACHABLE, "without a reply"},
        {OK, KW_ERR_UNREACHABLE, "middle"},
        {OK "Content-Length: 5\r\n\r\nhell", KW_ERR_UNREACHABLE, "middle"},
        {CHUNKED "1\r\na\r\n", KW_ERR_UNREACHABLE, "middle"},
        {"\x15\x03\x03", KW_ERR_PROTOCOL, "may speak TLS"},
        {"HTTP/2 200\r\n\r\n", KW_ERR_PROTOCOL, "status line"},
        {"HTTP/1.1 2000\r\n\r\n", KW_ERR_PROTOCOL, "status line"},
        {"HTTP/1.1 +20 x\r\n\r\n", KW_ERR_PROTOCOL, "status line"},
        {OK "no colon\r\n\r\n", KW_ERR_PROTOCOL, "colon"},
        {OK "Content-Length: -1\r\n\r\n", KW_ERR_PROTOCOL, "Content-Length"},
        {OK "Content-Length:\r\n\r\n", KW_ERR_PROTOCOL, "Content-Length"},
        {OK "Content-Length: 1\r\nContent-Length: 2\r\n\r\n", KW_ERR_PROTOCOL, "Content-Length"},
        {OK "Transfer-Encoding: gzip, chunked\r\n\r\n", KW_ERR_PROTOCOL, "Transfer-Encoding"},
        {CHUNKED "\r\n", KW_ERR_PROTOCOL, "no size"},
        {CHUNKED "0x1\r\n", KW_ERR_PROTOCOL, "no size"},
        {CHUNKED "1\r\nab\r\n", KW_ERR_PROTOCOL, "outruns"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_bytes wire = kw_bytes_of(cases[i].wire);
        for (size_t split = 0; split <= wire.size; split++) {
            kw_http_parser parser = kw_http_parser_make(NULL, BODY_MAX);
            kw_error err = {0};
            kw_status status = parse(&parser, wire, split, split ? wire.size : 1, &err);
            cr_assert_eq(status == KW_OK ? parser.status : status, cases[i].result, "row %zu, split %zu: %s",
                         i, split, err.message);
            if (status == KW_OK) cr_assert_str_eq(kw_buffer_text(&parser.body), cases[i].text, "row %zu", i);
            if (status != KW_OK) expect_holds(err.message, cases[i].text);
            kw_http_parser_deinit(&parser);
        }
    }
}

Test(http_reply, nothing_but_the_body_may_go_on_for_long) {
    static const struct {
        const char *start, *again;
    } cases[] = {
        {"HTTP/1.1 200 ", "O"},        {OK, "A: b\r\n"},    {"", "HTTP/1.1 100 Continue\r\n\r\n"},
        {CHUNKED "0\r\n", "A: b\r\n"}, {CHUNKED "1;", "x"}, {CHUNKED "1\r\na", "\r"},
    };
    for (size_t i = 0; i < KW_COUNT_OF(cases); i++) {
        kw_http_parser parser = kw_http_parser_make(NULL, KW_HTTP_REPLY_MAX);
        kw_bytes input = kw_bytes_of(cases[i].start);
        kw_status status = kw_http_parse(&parser, &input, NULL);
        size_t fed = 0;
        for (; status == KW_AGAIN && fed < 2 * KW_HTTP_HEAD_MAX; fed += strlen(cases[i].again)) {
            input = kw_bytes_of(cases[i].again);
            status = kw_http_parse(&parser, &input, NULL);
        }
        cr_expect_eq(status, KW_ERR_TOO_LARGE, "row %zu", i);
        cr_expect(fed > KW_HTTP_HEAD_MAX - 100 && fed < KW_HTTP_HEAD_MAX + 100, "row %zu: %zu", i, fed);
        kw_http_parser_deinit(&parser);
    }
}

Test(http_reply, the_reply_to_connect_ends_with_its_head) {
    kw_http_parser parser = kw_http_parser_make(NULL, BODY_MAX);
    parser.head_only = true;
    kw_bytes input = kw_bytes_of(OK "Content-Length: 9\r\n\r\nTLS");
    cr_expect_eq(kw_http_parse(&parser, &input, NULL), KW_OK);
    cr_expect_eq(input.size, 3);
    kw_http_parser_deinit(&parser);
}
