#include "io/json/streamed_json.h"

#include "base/input_limits.h"

static bool fail(struct streamed_json *document, const char *at, enum json_fault fault, bool ran_out)
{
    long long offset = stream_offset(document->stream, at);
    document->has_failed = true;
    if (fault == JSON_FAULT_TOO_DEEP)
        return error_set(document->err, "byte %lld: JSON is nested deeper than the limit of %d levels",
                         offset, LIMIT_DEPTH);
    if (fault == JSON_FAULT_LONG_STRING)
        return error_set(document->err, "byte %lld: a string is longer than the limit of %d MiB", offset,
                         LIMIT_STRING_BYTES / MIB);
    document->is_cut = ran_out;
    return error_set(document->err,
                     ran_out ? "the file is cut off at byte %lld" : "byte %lld: not valid JSON", offset);
}

static bool refill(struct streamed_json *document)
{
    document->has_failed = !stream_fill(document->stream, document->err);
    return !document->has_failed;
}

/* The first byte of the next token, or NUL after a fault. */
static char peek(struct streamed_json *document)
{
    struct stream *stream = document->stream;
    while (!document->has_failed) {
        stream->next = json_skip_space(stream->next);
        if (*stream->next)
            return *stream->next;
        if (stream->next != stream->end || stream->is_last)
            fail(document, stream->next, JSON_FAULT_SYNTAX, stream->next == stream->end);
        else
            refill(document);
    }
    return '\0';
}

bool streamed_json_parse(struct streamed_json *document, streamed_json_parser *parse, void *context)
{
    struct stream *stream = document->stream;
    while (peek(document)) {
        struct json json;
        json_start(&json, stream->next, stream->end, document->depth);
        bool ok = parse(&json, context);
        /* A number at the window's end may go on in the next. */
        bool ran_out = json_ran_out(&json);
        if (ok && (!ran_out || stream->is_last) && json.at > stream->next) {
            stream->next = json.at;
            return true;
        }
        if (!ran_out || stream->is_last)
            return fail(document, json.at, json.fault, ran_out);
        refill(document);
    }
    return false;
}

static bool parse_text(struct json *json, void *text)
{
    return json_read_text(json, text);
}

bool streamed_json_enter(struct streamed_json *document, char bracket)
{
    if (peek(document) != bracket) {
        streamed_json_skip(document);
        return false;
    }
    if (++document->depth > LIMIT_DEPTH)
        return fail(document, document->stream->next, JSON_FAULT_TOO_DEEP, false);
    document->stream->next++;
    return true;
}

static bool next_before(struct streamed_json *document, char closing)
{
    if (peek(document) == ',')
        document->stream->next++;
    if (peek(document) != closing)
        return !document->has_failed;
    document->stream->next++;
    document->depth--;
    return false;
}

bool streamed_json_next_item(struct streamed_json *document)
{
    return next_before(document, ']');
}

static bool parse_key(struct json *json, void *text)
{
    return *json->at == '"' && json_read_text(json, text) && json_take(json, ':');
}

bool streamed_json_next_member(struct streamed_json *document)
{
    struct json_text key;
    if (!next_before(document, '}') || !streamed_json_parse(document, parse_key, &key))
        return false;
    size_t size = key.raw.size < sizeof document->key ? key.raw.size : 0;
    memcpy(document->key, key.raw.bytes, size);
    document->key[size] = '\0';
    return true;
}

void streamed_json_skip(struct streamed_json *document)
{
    /* Each level that fails to fit costs a scan of the window, so only the outer ones are entered. */
    enum { MOST_ENTERED_LEVELS = 8 };
    struct stream *stream = document->stream;
    char first = peek(document);
    if ((first != '[' && first != '{') || document->depth >= MOST_ENTERED_LEVELS) {
        streamed_json_parse(document, parse_text, &(struct json_text){0});
        return;
    }
    struct json json;
    json_start(&json, stream->next, stream->end, document->depth);
    if (json_skip(&json)) {
        stream->next = json.at;
        return;
    }
    streamed_json_enter(document, first);
    while (first == '[' ? streamed_json_next_item(document) : streamed_json_next_member(document))
        streamed_json_skip(document);
}

struct slice streamed_json_text(struct streamed_json *document, buffer *scratch)
{
    struct json_text text = {0};
    if (!streamed_json_parse(document, parse_text, &text))
        return slice_of("");
    return json_decode(text, scratch);
}
