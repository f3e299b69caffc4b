/* Turns a string that the JSON cursor has scanned into valid UTF-8. */
#include "internal/escape.h"
#include "io/json/json.h"
#include "io/json/json_escape.h"

#include <utf8proc.h>

/* UTF-16 writes a character from FIRST_PAIRED up as a high surrogate and then a low one. */
enum {
    FIRST_HIGH = 0xd800,
    FIRST_LOW = 0xdc00,
    LAST_LOW = 0xdfff,
    FIRST_PAIRED = 0x10000,
    LOW_COUNT = 0x400
};

static int32_t read_code_unit(const char **at)
{
    char digits[5] = {0};
    memcpy(digits, *at + 2, 4);
    *at += sizeof "\\u0000" - 1;
    return (int32_t)strtol(digits, NULL, 16);
}

static int32_t read_escape(const char **at)
{
    if (!json_is_unicode_escape(*at)) {
        static const char letters[] = "bfnrt";
        static const char controls[] = "\b\f\n\r\t";
        char letter = (*at)[1];
        const char *known = strchr(letters, letter);
        *at += 2;
        return known ? controls[known - letters] : letter;
    }
    int32_t code = read_code_unit(at);
    if (code < FIRST_HIGH || code > LAST_LOW)
        return code;
    if (code >= FIRST_LOW || !json_is_unicode_escape(*at))
        return LAP_BAD_UTF8;
    const char *after_pair = *at;
    int32_t low = read_code_unit(&after_pair);
    if (low < FIRST_LOW || low > LAST_LOW)
        return LAP_BAD_UTF8;
    *at = after_pair;
    return FIRST_PAIRED + (code - FIRST_HIGH) * LOW_COUNT + (low - FIRST_LOW);
}

struct slice json_decode_slowly(struct json_text text, buffer *scratch)
{
    if (!text.raw.bytes)
        return slice_of("");
    scratch->count = 0;
    for (const char *at = text.raw.bytes; at < text.raw.bytes + text.raw.size;) {
        int32_t code = 0;
        if (*at == '\\' && text.form == JSON_ESCAPED)
            code = read_escape(&at);
        else
            at += lap_utf8_decode(at, &code);

        utf8proc_uint8_t bytes[4];
        if (code > 0)
            buffer_append(scratch, (char *)bytes, (size_t)utf8proc_encode_char(code, bytes));
        else
            buffer_append_text(scratch, code == 0 ? LAP_NUL_UTF8 : LAP_REPLACEMENT_UTF8);
    }
    return (struct slice){buffer_text(scratch), scratch->count};
}
