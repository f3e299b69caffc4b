#include "io/json/json_buffer.h"

#include "internal/escape.h"

bool json_buffer_append_string(buffer *out, struct slice text)
{
    bool is_exact = true;
    buffer_append_text(out, "\"");
    for (size_t i = 0, length = 0; i < text.size; i += length) {
        char character[5] = {0};
        int32_t code = 0;
        memcpy(character, text.bytes + i, MIN(text.size - i, sizeof character - 1));
        length = lap_utf8_decode(character, &code);
        if (code == LAP_BAD_UTF8) {
            is_exact = false;
            buffer_append_text(out, "\\ufffd");
        } else if (code < ' ') {
            buffer_printf(out, "\\u%04x", code);
        } else if (code == '"' || code == '\\') {
            buffer_printf(out, "\\%c", code);
        } else {
            buffer_append(out, character, length);
        }
    }
    buffer_append_text(out, "\"");
    return is_exact;
}

static void append_bytes(void *target, const char *bytes, size_t size)
{
    buffer_append(target, bytes, size);
}

static void append_string(void *target, const char *text)
{
    json_buffer_append_string(target, slice_of(text));
}

struct lap_json json_buffer_writer(buffer *out)
{
    return (struct lap_json){.target = out, .write = append_bytes, .write_string = append_string};
}

bool json_buffer_string(struct lap_json *json, struct slice bytes)
{
    lap_json_begin_raw(json);
    return json_buffer_append_string(json->target, bytes);
}
