#include "src/format/template.h"

#include "base/error.h"
#include "src/format/layout.h"

#define LITERAL '%'

static void add_step(kw_template *template, char token, uint8_t byte) {
    kw_buffer_append(&template->steps, (uint8_t[]){(uint8_t)token, byte}, 2);
    template->has_headers |= token == 'h';
}

static kw_status finish(const kw_template *template, kw_error *err) {
    return template->steps.status == KW_OK ? KW_OK : kw_error_nomem(err, "the row format");
}

kw_status kw_template_compile(kw_template *template, const char *text, kw_error *err) {
    if (!*text)
        return kw_error_set(
            err, KW_ERR_CONFIG,
            "formatString is empty: give one such as '%%k %%s\\n', or print nothing with --to noop");
    while (*text) {
        if (*text != '%') {
            uint8_t byte;
            kw_status status = kw_layout_take_byte(&text, KW_OPT_FORMAT_STRING, &byte, err);
            if (status != KW_OK) return status;
            add_step(template, LITERAL, byte);
        } else if (text[1] && strchr("sSRkKtpoTh%", text[1])) {
            add_step(template, text[1], text[1] == '%' ? '%' : 0);
            text += 2;
        } else {
            return kw_error_set(
                err, KW_ERR_CONFIG, "formatString: unknown token '%.2s'; use %s", text,
                "%s value, %S its size, %R its size in binary, %k key, %K its size, %t topic, "
                "%p partition, %o offset, %T timestamp, %h headers, or %% for a percent sign");
        }
    }
    return finish(template, err);
}

kw_status kw_template_lines(kw_template *template, kw_bytes delimiter, kw_error *err) {
    if (delimiter.size) add_step(template, 'k', 0);
    for (size_t i = 0; i < delimiter.size; i++) add_step(template, LITERAL, delimiter.data[i]);
    add_step(template, 's', 0);
    add_step(template, LITERAL, '\n');
    return finish(template, err);
}

static int64_t size_of(kw_bytes field) { return field.data ? (int64_t)field.size : -1; }

static void put_big_endian(kw_output *out, uint32_t value) {
    uint8_t bytes[] = {(uint8_t)(value >> 24), (uint8_t)(value >> 16), (uint8_t)(value >> 8), (uint8_t)value};
    kw_output_put(out, bytes, sizeof bytes);
}

static void put_headers(kw_output *out, kw_bytes rest) {
    const char *separator = "";
    for (kw_header header; kw_header_next(&rest, &header); separator = ",") {
        kw_output_text(out, separator);
        kw_output_bytes(out, header.key);
        kw_output_text(out, "=");
        kw_output_bytes(out, header.value.data ? header.value : kw_bytes_of("NULL"));
    }
}

void kw_template_row(const kw_template *template, const kw_records *records, const kw_record *record,
                     kw_output *out) {
    for (const uint8_t *step = template->steps.data, *end = step + template->steps.size; step < end;
         step += 2) {
        switch (step[0]) {
        case 's': kw_output_bytes(out, record->value); break;
        case 'S': kw_output_integer(out, size_of(record->value)); break;
        case 'R': put_big_endian(out, (uint32_t)size_of(record->value)); break;
        case 'k': kw_output_bytes(out, record->key); break;
        case 'K': kw_output_integer(out, size_of(record->key)); break;
        case 't': kw_output_text(out, records->topic); break;
        case 'p': kw_output_integer(out, records->partition); break;
        case 'o': kw_output_integer(out, record->offset); break;
        case 'T': kw_output_integer(out, record->timestamp); break;
        case 'h': put_headers(out, record->headers); break;
        default: kw_output_put(out, &step[1], 1); break;
        }
    }
}
