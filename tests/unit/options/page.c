/* Prints docs/options.md. `make options-page` runs it, and a test checks that the page is current. */
#include "base/option.h"

#include <stdio.h>

static const char introduction[] =
    "# Options\n\n"
    "<!-- Made from base/options.def by `make options-page`. -->\n\n"
    "The same names serve `kw_config_set`, flags and [option files](command-line.md#option-files). They "
    "ignore\n"
    "case, and dashes between words. An unknown name is an error. Values are trimmed, apart from "
    "`keyDelimiter`\n"
    "and `formatString`.\n\n"
    "| Kind | Values |\n|---|---|\n"
    "| boolean | `true` or `false`, in any case |\n"
    "| size | Bytes, or a whole number directly followed by `k`, `m` or `g` (powers of 1024) |\n"
    "| duration | Milliseconds, or a whole number directly followed by `us`, `ms`, `s`, `m`, `min`, `h` or "
    "`d` |\n";

static const char other_clients[] =
    "\n## Settings of other clients\n\n"
    "A properties file of the Java client or librdkafka can be reused as it is:\n\n"
    "- librdkafka's spellings of the settings above, such as `compression.codec` and `fetch.wait.max.ms`, "
    "are aliases.\n"
    "- A setting that would change results or security is refused with the reason: `auto.offset.reset`,\n"
    "  `enable.auto.commit`, serializers, interceptors, partitioners, TLS engines\n"
    "  and login classes.\n"
    "- The rest, such as `group.instance.id` and `session.timeout.ms`, are accepted. One warning lists them "
    "as having "
    "no\n"
    "  effect, together with any option above that does not apply to the command.\n";

static void print_escaped(const char *text) {
    for (; *text; text++) printf("%s%c", strchr("|\\[*<", *text) ? "\\" : "", *text);
}

static void print_kind(const kw_option *row) {
    static const char *const names[] = {"text", "boolean", "integer", "size", "duration"};
    if (row->type == KW_OPTION_CHOICE) {
        print_escaped(row->choices);
        return;
    }
    printf("%s", row->secret ? "secret text" : names[row->type]);
    if (row->type == KW_OPTION_TEXT || row->type == KW_OPTION_BOOL) return;
    printf(" from %" PRId64, row->min);
    if (row->max < INT32_MAX) printf(" to %" PRId64, row->max);
}

static void print_scopes(unsigned scopes) {
    static const char *const names[] = {"read", "stream", "write", "inspecting"};
    if (scopes == (1U << KW_COUNT_OF(names)) - 1) {
        printf("all");
        return;
    }
    for (unsigned i = 0; i < KW_COUNT_OF(names); i++)
        if (scopes >> i & 1) printf("%s%s", names[i], scopes >> i > 1 ? ", " : "");
}

static void print_table(const char *title, bool client_settings) {
    printf("\n## %s\n\n| Name | Kind | Default | Commands | Meaning |\n|---|---|---|---|---|\n", title);
    const kw_option *row;
    for (size_t i = 0; (row = kw_option_at(i)); i++) {
        if ((kw_option_after(row->name, KW_KAFKA_PREFIX) != NULL) != client_settings) continue;
        printf("| `%s` | ", row->name);
        print_kind(row);
        if (row->default_value)
            printf(" | `%s` | ", row->default_value);
        else
            printf(" | | ");
        print_scopes(row->scopes);
        printf(" | ");
        print_escaped(row->help);
        printf(" |\n");
    }
}

int main(void) {
    printf("%s", introduction);
    print_table("Connector options", false);
    print_table("Client settings", true);
    printf("%s", other_clients);
    return fflush(stdout) != 0;
}
