#include "internal/escape.h"

#include "internal/memory_stream.h"

#include <stdlib.h>
#include <string.h>

size_t lap_utf8_decode(const char *text, int32_t *code)
{
    const unsigned char *bytes = (const unsigned char *)text;
    unsigned lead = bytes[0];
    *code = lead < 0x80 ? (int32_t)lead : LAP_BAD_UTF8;
    if (lead < 0xc2 || lead > 0xf4)
        return 1;

    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
    unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    unsigned value = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf) {
        if (bytes[i] < low || bytes[i] > high)
            return i;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    *code = (int32_t)value;
    return length;
}

int32_t lap_next_character(const char **text)
{
    int32_t code = 0;
    bool is_nul = (*text)[0] == LAP_NUL_UTF8[0] && (*text)[1] == LAP_NUL_UTF8[1];
    *text += is_nul ? 2 : lap_utf8_decode(*text, &code);
    return code;
}

/* Whether a terminal would act on the character, or reorder text for it, rather than show it. */
static bool is_control(int32_t code)
{
    return (code >= 0 && code < 0x20) || (code >= 0x7f && code < 0xa0) ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

void lap_write_printable_character(FILE *out, const char **text)
{
    const char *start = *text;
    int32_t code = lap_next_character(text);
    if (code == LAP_BAD_UTF8)
        fputs(LAP_REPLACEMENT_UTF8, out);
    else if (!is_control(code))
        fwrite(start, 1, (size_t)(*text - start), out);
    else if (code == '\n' || code == '\t' || code == '\r')
        fputs(code == '\n' ? "\\n" : code == '\t' ? "\\t" : "\\r", out);
    else
        fprintf(out, code < 0x100 ? "\\x%02x" : "\\u%04x", (unsigned)code);
}

/* Writes the leading run of printable ASCII, quotes and backslashes aside, in one call. */
static const char *write_plain_run(FILE *out, const char *text)
{
    const char *end = text;
    while (*end >= ' ' && *end <= '~' && *end != '"' && *end != '\\')
        end++;
    fwrite(text, 1, (size_t)(end - text), out);
    return end;
}

void lap_write_printable(FILE *out, const char *text)
{
    while (*(text = write_plain_run(out, text)))
        lap_write_printable_character(out, &text);
}

char *lap_printable_copy(const char *text)
{
    char *copy = NULL;
    FILE *out = lap_open_memory_stream(&copy, NULL);
    if (!out)
        return NULL;
    lap_write_printable(out, text);
    lap_close_memory_stream(out, &copy);
    return copy;
}

void lap_write_json_string(FILE *out, const char *text)
{
    fputc('"', out);
    while (*(text = write_plain_run(out, text))) {
        const char *next = text;
        int32_t code = lap_next_character(&next);
        if (code == '"' || code == '\\')
            fprintf(out, "\\%c", (char)code);
        else if (is_control(code))
            fprintf(out, "\\u%04x", (unsigned)code);
        else
            lap_write_printable_character(out, &text);
        text = next;
    }
    fputc('"', out);
}
