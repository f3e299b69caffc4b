#include "io/json/json.h"

#include "base/input_limits.h"
#include "internal/escape.h"
#include "io/json/json_escape.h"

#include <strings.h>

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

static inline const char *next_string_stop(const char *at)
{
    uint32_t stops = scan_string_stops(at);
    while (stops == 0) {
        at += SCAN_BYTES;
        stops = scan_string_stops(at);
    }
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
        } else if ((at[1] && strchr("\"\\/bfnrt", at[1])) || json_is_unicode_escape(at)) {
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
    if (at >= json->end)
        return fail(json, json->end, JSON_FAULT_SYNTAX);
    return at + 1;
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
    if (*at != '"')
        return fail(json, at, JSON_FAULT_SYNTAX);
    at = scan_string(json, at, &key);
    if (!at)
        return NULL;
    at = json_skip_space(at);
    if (*at != ':')
        return fail(json, at, JSON_FAULT_SYNTAX);
    return json_skip_space(at + 1);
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
        if (closer == '}') {
            at = scan_key(json, at);
            if (!at)
                return NULL;
        }
        at = scan_value(json, at, depth);
        if (!at)
            return NULL;
        /* A comma nearly always follows at once, so spaces are looked for only when it does not. */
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
    const char *end = NULL;
    if (is_digit(*start))
        end = scan_number(start);
    else if (is_absent)
        end = scan_container(json, start, json->depth + 1);
    else
        end = scan_bare_word(json, start, json->depth, &is_absent);
    *text = (struct json_text){.form = JSON_PLAIN};
    if (end && !is_absent)
        text->raw = slice_between(start, end);
    return move_to(json, end);
}
