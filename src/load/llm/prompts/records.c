#include "load/llm/prompts/records.h"

#include "base/input_limits.h"
#include "load/llm/json_walk.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool hold_rest(struct records *records, struct error *err)
{
    if (!stream_fill_all(&records->stream, err))
        return false;
    records->held_start = records->stream.next;
    return true;
}

bool records_open(struct records *records, const char *path, struct error *err)
{
    struct stream *stream = &records->stream;
    *records = (struct records){.line = 1};
    if (!stream_open(stream, path, STREAM_WINDOW_BYTES, NULL, err))
        return false;
    if (memchr(stream->next, '\0', stream_window(stream).size))
        return error_set(err, "it is not text");
    bool is_pipe = stream->file_bytes == 0 || text_is(path, "-");
    return !(is_pipe || stream->is_last) || hold_rest(records, err);
}

bool records_rewind(struct records *records, struct error *err)
{
    if (records->held_start) {
        records->stream.next = records->held_start;
        records->line = 1;
        records->is_in_array = false;
        return true;
    }
    const char *path = records->stream.path;
    records_close(records);
    return records_open(records, path, err);
}

bool records_hold_whole(struct records *records, struct error *err)
{
    return records_rewind(records, err) && hold_rest(records, err);
}

struct record_place records_place(const struct records *records)
{
    return (struct record_place){stream_offset(&records->stream, records->record.text.bytes),
                                 records->record.line};
}

void records_seek(struct records *records, struct record_place place)
{
    records->stream.next = records->stream.window + (place.offset - records->stream.window_offset);
    records->line = place.line;
}

static size_t count_bytes(struct slice text, char byte)
{
    size_t count = 0;
    const char *end = text.bytes + text.size;
    for (const char *at = text.bytes; (at = memchr(at, byte, (size_t)(end - at))); at++)
        count++;
    return count;
}

static size_t count_line_ends(struct slice text)
{
    size_t count = count_bytes(text, '\n');
    return count ? count : count_bytes(text, '\r');
}

/* Passes one thing that may stand between records, and is false if there is none. Files that were joined have
 * a byte order mark, or an array, for each part. */
static bool pass_separator(struct records *records)
{
    struct stream *stream = &records->stream;
    const char *at = stream->next;
    if (slice_starts_with(stream_window(stream), BYTE_ORDER_MARK)) {
        stream->next += strlen(BYTE_ORDER_MARK);
        return true;
    }
    if (*at == (records->is_in_array ? ']' : '['))
        records->is_in_array = !records->is_in_array;
    else if (*at != ',' && !json_is_space(*at))
        return false;
    records->line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    stream->next++;
    return true;
}

static bool find_start(struct records *records, struct error *err)
{
    struct stream *stream = &records->stream;
    do {
        if (!stream->is_last && stream_window(stream).size < sizeof BYTE_ORDER_MARK &&
            !stream_fill(stream, err))
            return false;
    } while (pass_separator(records));
    return true;
}

struct scanner {
    struct json json;
    struct record *record;
};

static bool note_member(void *context, struct slice key)
{
    struct scanner *scanner = context;
    const char *start = scanner->json.at;
    if (!json_skip(&scanner->json) || scanner->json.at == start)
        return false;
    array_push(&scanner->record->members,
               (struct record_member){key, slice_between(start, scanner->json.at)});
    return true;
}

static bool refuse(const struct records *records, const struct json *json, struct error *err)
{
    size_t line = records->line;
    if (json->fault == JSON_FAULT_TOO_DEEP)
        return error_set(err, "line %zu: JSON is nested deeper than the limit of %d levels", line,
                         LIMIT_DEPTH);
    if (json->fault == JSON_FAULT_LONG_STRING)
        return error_set(err, "line %zu: a string is longer than the limit of %d MiB", line,
                         LIMIT_STRING_BYTES / MIB);
    if (json->at >= json->end)
        return error_set(err, "line %zu is not one JSON value; is the file cut off?", line);
    if (records->is_in_array)
        return error_set(err, "line %zu: bad JSON in the record that starts at line %zu",
                         line + count_line_ends(slice_between(records->stream.next, json->at)), line);
    return error_set(err, "line %zu is not one JSON value", line);
}

static bool read_record(struct records *records, struct error *err)
{
    struct stream *stream = &records->stream;
    struct scanner scanner = {.record = &records->record};
    struct json *json = &scanner.json;
    for (;;) {
        records->record.members.count = 0;
        json_start(json, stream->next, stream->end, 1);
        bool is_record = *json->at == '{' || *json->at == '"';
        if (is_record && json_walk_object(json, note_member, &scanner))
            break;
        if (stream->is_last || !json_ran_out(json))
            return refuse(records, json, err);
        if (!stream_fill(stream, err))
            return error_wrap(err, "line %zu", records->line);
    }
    records->record.text = slice_between(stream->next, json->at);
    records->record.line = records->line;
    records->line += count_line_ends(records->record.text);
    stream->next = json->at;
    return true;
}

bool records_next(struct records *records, const struct record **record, struct error *err)
{
    struct stream *stream = &records->stream;
    *record = NULL;
    if (!find_start(records, err))
        return false;
    if (stream->next < stream->end) {
        *record = &records->record;
        return read_record(records, err);
    }
    /* Nothing is left to fill, but this tells whether gzip data ended as it should. */
    if (!stream_fill_all(stream, err))
        return false;
    return !records->is_in_array ||
           error_set(err, "line %zu: the array is not closed; is the file cut off?", records->line);
}

void records_close(struct records *records)
{
    stream_close(&records->stream);
    array_free(&records->record.members);
}

struct slice record_get(const struct record *record, const char *key)
{
    array_for_each (member, &record->members) {
        if (slice_is(member->key, key) && !slice_is(member->value, "null"))
            return member->value;
    }
    return (struct slice){"", 0};
}

struct json record_cursor(struct slice value)
{
    struct json json;
    json_start(&json, value.bytes, value.bytes + value.size, 1);
    return json;
}

int64_t record_number(const struct record *record, const char *key, int decimals)
{
    struct slice value = record_get(record, key);
    if (value.size > 2 && value.bytes[0] == '"')
        value = (struct slice){value.bytes + 1, value.size - 2};
    int64_t number = value.size ? json_scale_number(value, decimals) : JSON_NO_NUMBER;
    return number == JSON_NO_NUMBER || number == JSON_HUGE_NUMBER ? NO_VALUE : number;
}
