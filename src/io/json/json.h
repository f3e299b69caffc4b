/* A cursor over JSON in memory, for traces of any size. It builds no tree and decodes only what is asked
 * for. It takes the invalid forms that profilers really write, and notes each as a quirk.
 *
 * The text must be padded as a stream's window is. A value that runs past the end fails like any other
 * fault; json_ran_out tells the caller to fetch more and parse that value again. */
#pragma once

#include "base/text.h"
#include "io/scan.h"

enum json_fault { JSON_FAULT_SYNTAX, JSON_FAULT_TOO_DEEP, JSON_FAULT_LONG_STRING };

enum json_quirk {
    JSON_QUIRK_BAD_BYTES,  /* invalid UTF-8 or a raw control byte in a string */
    JSON_QUIRK_BAD_ESCAPE, /* the string is then literal as a whole */
    JSON_QUIRK_BARE_VALUE, /* inf, nan, N/A or nothing at all, read as null */
    JSON_QUIRK_COUNT,
};

/* The cursor. json_start fills it. It borrows the text, and may be copied to read a value twice. */
struct json {
    const char *at; /* after a failure, the byte at fault */
    const char *end;
    int depth;                                 /* of the containers that the caller has entered */
    enum json_fault fault;                     /* why the last call failed */
    unsigned quirks;                           /* a bit for each that was met */
    const char *first_quirk[JSON_QUIRK_COUNT]; /* where each quirk was first met, if its bit is set */
};

/* A scalar as it stands in the input, without its quotes. `raw.bytes` is NULL for null or a container. */
struct json_text {
    struct slice raw;
    /* Plain text needs no decoding. Escaped text has escapes or bad bytes. Literal text has a bad escape, so
     * its backslashes stand for themselves. */
    enum { JSON_PLAIN, JSON_ESCAPED, JSON_LITERAL } form;
};

static inline void json_start(struct json *json, const char *at, const char *end, int depth)
{
    json->at = at;
    json->end = end;
    json->depth = depth;
    json->fault = JSON_FAULT_SYNTAX;
    json->quirks = 0;
}

static inline bool json_is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

static inline const char *json_skip_space(const char *at)
{
    /* Most tokens follow one space or none. Indentation is skipped a block at a time. */
    if (*at == ' ')
        at++;
    while ((unsigned char)*at <= ' ' && json_is_space(*at))
        at += 1 + __builtin_ctz(~scan_indentation(at + 1));
    return at;
}

/* Moves to the next token and returns its first byte, which is NUL at the end. */
static inline char json_peek(struct json *json)
{
    json->at = json_skip_space(json->at);
    return *json->at;
}

/* Consumes the next token if it is `c`. */
static inline bool json_take(struct json *json, char c)
{
    bool found = json_peek(json) == c;
    json->at += found;
    return found;
}

/* Whether the failure may come from the text ending too soon. */
static inline bool json_ran_out(const struct json *json)
{
    return json->fault == JSON_FAULT_SYNTAX && json->end - json->at <= (long)sizeof "-Infinity";
}

/* The end of the value at `at`, if it is a short whole number or a short string of printable ASCII, as nearly
 * all are. Otherwise NULL. */
static inline const char *json_end_of_simple(const char *at)
{
    if (*at != '"') {
        const char *end = at;
        while (is_digit(*end))
            end++;
        return end > at && (*end == ',' || *end == '}' || *end == '\n') ? end : NULL;
    }
    /* This bit ends the search after two blocks, with no branch for a string that is longer. */
    const uint32_t last_byte = 1U << (2 * SCAN_BYTES - 1);
    uint32_t stops = scan_string_stops(at + 1);
    if (!stops)
        stops = scan_string_stops(at + 1 + SCAN_BYTES) << SCAN_BYTES | last_byte;
    const char *stop = at + 1 + __builtin_ctz(stops);
    return *stop == '"' ? stop + 1 : NULL;
}

/* The general cases of json_skip and json_read_text, kept out of line so that those stay small. */
bool json_skip_slowly(struct json *json);
bool json_read_text_slowly(struct json *json, struct json_text *text);

/* Consumes one value of any type. False if that is not JSON. */
static inline bool json_skip(struct json *json)
{
    const char *end = json_end_of_simple(json->at);
    if (!end)
        return json_skip_slowly(json);
    json->at = end;
    return true;
}

/* Like json_skip, and stores where the value's text lies. */
static inline bool json_read_text(struct json *json, struct json_text *text)
{
    const char *start = json->at;
    const char *end = json_end_of_simple(start);
    if (!end)
        return json_read_text_slowly(json, text);
    bool is_quoted = *start == '"';
    *text = (struct json_text){slice_between(start + is_quoted, end - is_quoted), JSON_PLAIN};
    json->at = end;
    return true;
}

struct slice json_decode_slowly(struct json_text text, buffer *scratch);

/* The text as valid UTF-8: the input's own bytes where they will do, or else the contents of `scratch`.
 * An absent value is "". */
static inline struct slice json_decode(struct json_text text, buffer *scratch)
{
    if (text.raw.bytes && text.form == JSON_PLAIN)
        return text.raw;
    return json_decode_slowly(text, scratch);
}
