#include "io/json.h"

#include "base/input_limits.h"
#include "internal/escape.h"

#include <ctype.h>
#include <strings.h>
#include <utf8proc.h>

/* The scanners below take the first byte of a token and return the byte after it, or NULL on failure. */

static const char *fail(struct json *json, const char *at, enum json_fault fault)
{
    json->at = at;
    json->fault = fault;
    return NULL;
}

static void note_quirk(struct json *json, enum json_quirk quirk, const char *at)
{
    if (!(json->quirks & 1U << quirk))
        json->first_quirk[quirk] = at;
    json->quirks |= 1U << quirk;
}

static bool is_unicode_escape(const char *at)
{
    return at[0] == '\\' && at[1] == 'u' && isxdigit((unsigned char)at[2]) &&
           isxdigit((unsigned char)at[3]) && isxdigit((unsigned char)at[4]) && isxdigit((unsigned char)at[5]);
}

static inline const char *next_string_stop(const char *at)
{
    uint32_t stops;
    while ((stops = scan_string_stops(at)) == 0)
        at += SCAN_BYTES;
    return at + __builtin_ctz(stops);
}

/* Goes on from `at` in a string that is not all printable ASCII, or is very long. */
__attribute__((noinline)) static const char *scan_unusual_string(struct json *json, const char *at,
                                                                 struct json_text *text)
{
    for (; *at != '"' && at < json->end; at = next_string_stop(at)) {
        if (*at != '\\') {
            int32_t code = 0;
            size_t length = lap_utf8_decode(at, &code);
            if (code < ' ') {
                note_quirk(json, JSON_QUIRK_BAD_BYTES, at);
                text->form = MAX(text->form, JSON_ESCAPED);
            }
            at += length;
        } else if ((at[1] && strchr("\"\\/bfnrt", at[1])) || is_unicode_escape(at)) {
            text->form = MAX(text->form, JSON_ESCAPED);
            at += 2;
        } else {
            note_quirk(json, JSON_QUIRK_BAD_ESCAPE, at);
            text->form = JSON_LITERAL;
            at++;
        }
    }
    text->raw.size = (size_t)(at - text->raw.bytes);
    if (text->raw.size > LIMIT_STRING_BYTES)
        return fail(json, text->raw.bytes, JSON_FAULT_LONG_STRING);
    return at < json->end ? at + 1 : fail(json, json->end, JSON_FAULT_SYNTAX);
}

static inline const char *scan_string(struct json *json, const char *quote, struct json_text *text)
{
    const char *stop = next_string_stop(quote + 1);
    *text = (struct json_text){slice_between(quote + 1, stop), JSON_PLAIN};
    if (*stop == '"' && text->raw.size <= LIMIT_STRING_BYTES)
        return stop + 1;
    return scan_unusual_string(json, stop, text);
}

static inline const char *skip_digits(const char *at)
{
    while (is_digit(*at))
        at++;
    return at;
}

/* `at` is the first digit. */
static inline const char *scan_number(const char *at)
{
    at = skip_digits(at + 1);
    if (*at == '.' && is_digit(at[1]))
        at = skip_digits(at + 2);
    if ((*at | 0x20) == 'e') {
        const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
        if (is_digit(*digits))
            at = skip_digits(digits);
    }
    return at;
}

static bool follows_colon(const char *at)
{
    do
        at--;
    while (json_is_space(*at));
    return *at == ':';
}

/* Whatever is not a string, a container or an unsigned number. */
__attribute__((noinline)) static const char *scan_bare_word(struct json *json, const char *at, int depth,
                                                            bool *is_null)
{
    static const char *const words[] = {"null", "true", "false"};
    static const char *const bare_words[] = {"infinity", "inf", "nan", "n/a"};

    *is_null = *at == 'n';
    if (*at == '-' && is_digit(at[1]))
        return scan_number(at + 1);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_starts_with(at, words[i]))
            return at + strlen(words[i]);
    }

    *is_null = true;
    const char *word = at + (*at == '-' || *at == '+');
    for (size_t i = 0; i < COUNT_OF(bare_words); i++) {
        if (strncasecmp(word, bare_words[i], strlen(bare_words[i])) == 0) {
            note_quirk(json, JSON_QUIRK_BARE_VALUE, at);
            return word + strlen(bare_words[i]);
        }
    }
    if ((*at == ',' || *at == '}') && depth > 0 && follows_colon(at)) {
        note_quirk(json, JSON_QUIRK_BARE_VALUE, at);
        return at;
    }
    return fail(json, at, JSON_FAULT_SYNTAX);
}

static const char *scan_container(struct json *json, const char *at, int depth);

static inline const char *scan_value(struct json *json, const char *at, int depth)
{
    struct json_text text;
    bool is_null;
    if (*at == '"')
        return scan_string(json, at, &text);
    if (is_digit(*at))
        return scan_number(at);
    if (*at == '[' || *at == '{')
        return scan_container(json, at, depth + 1);
    return scan_bare_word(json, at, depth, &is_null);
}

static const char *scan_key(struct json *json, const char *at)
{
    struct json_text key;
    at = *at == '"' ? scan_string(json, at, &key) : fail(json, at, JSON_FAULT_SYNTAX);
    if (!at)
        return NULL;
    at = json_skip_space(at);
    return *at == ':' ? json_skip_space(at + 1) : fail(json, at, JSON_FAULT_SYNTAX);
}

static const char *scan_container(struct json *json, const char *at, int depth)
{
    if (depth > LIMIT_DEPTH)
        return fail(json, at, JSON_FAULT_TOO_DEEP);
    char closer = *at == '[' ? ']' : '}';
    at = json_skip_space(at + 1);
    if (*at == closer)
        return at + 1;
    for (;;) {
        if (closer == '}' && (at = scan_key(json, at)) == NULL)
            return NULL;
        if ((at = scan_value(json, at, depth)) == NULL)
            return NULL;
        if (*at != ',') {
            at = json_skip_space(at);
            if (*at != ',')
                return *at == closer ? at + 1 : fail(json, at, JSON_FAULT_SYNTAX);
        }
        at = json_skip_space(at + 1);
    }
}

static inline bool move_to(struct json *json, const char *at)
{
    if (at)
        json->at = at;
    return at != NULL;
}

bool json_skip_slowly(struct json *json)
{
    return move_to(json, scan_value(json, json_skip_space(json->at), json->depth));
}

bool json_read_text_slowly(struct json *json, struct json_text *text)
{
    const char *start = json_skip_space(json->at);
    if (*start == '"')
        return move_to(json, scan_string(json, start, text));

    bool is_absent = *start == '[' || *start == '{';
    const char *end = is_digit(*start) ? scan_number(start)
                      : is_absent      ? scan_container(json, start, json->depth + 1)
                                       : scan_bare_word(json, start, json->depth, &is_absent);
    *text = (struct json_text){end && !is_absent ? slice_between(start, end) : (struct slice){0}, JSON_PLAIN};
    return move_to(json, end);
}

static int32_t read_code_unit(const char **at)
{
    char digits[5] = {0};
    memcpy(digits, *at + 2, 4);
    *at += sizeof "\\u0000" - 1;
    return (int32_t)strtol(digits, NULL, 16);
}

static int32_t read_escape(const char **at)
{
    if (!is_unicode_escape(*at)) {
        static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
        char letter = (*at)[1];
        const char *known = strchr(letters, letter);
        *at += 2;
        return known ? controls[known - letters] : letter;
    }
    int32_t code = read_code_unit(at);
    if (code < 0xd800 || code > 0xdfff)
        return code;
    const char *after_pair = *at;
    int32_t low = code < 0xdc00 && is_unicode_escape(*at) ? read_code_unit(&after_pair) : 0;
    if (low < 0xdc00 || low > 0xdfff)
        return LAP_BAD_UTF8;
    *at = after_pair;
    return 0x10000 + (code - 0xd800) * 0x400 + (low - 0xdc00);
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
