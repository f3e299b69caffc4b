/* Each event is parsed within the window; one that runs past the window's end is parsed again after a refill.
 * Each state before DONE has a function that reads on and returns the next. */
#include "trace/read/chrome/reader.h"

#include "trace/read/chrome/header.h"
#include "trace/read/chrome/repair.h"

/* What a search keeps of one window, so that it finds a pattern that straddles two. */
enum { SEARCH_OVERLAP_BYTES = 256 };

static void note_damage(struct chrome_reading *reader, enum damage_kind kind, const char *at)
{
    damage_note(&reader->trace->damage, kind, stream_offset(reader->stream, at));
}

static struct json *start_cursor(struct chrome_reading *reader, int depth)
{
    json_start(&reader->json, reader->stream->next, reader->stream->end, depth);
    return &reader->json;
}

/* Moves to the next token, which may be the end of the file. */
static inline bool skip_space(struct chrome_reading *reader)
{
    struct stream *stream = reader->stream;
    for (;;) {
        stream->next = json_skip_space(stream->next);
        if (stream->next != stream->end || stream->is_last)
            return true;
        if (!stream_fill(stream, reader->err))
            return false;
    }
}

static enum chrome_state refill(struct chrome_reading *reader, enum chrome_state then)
{
    if (!stream_fill(reader->stream, reader->err))
        return FAILED;
    return then;
}

static enum chrome_state fail_at_limit(struct chrome_reading *reader)
{
    long long offset = stream_offset(reader->stream, reader->json.at);
    if (reader->json.fault == JSON_FAULT_TOO_DEEP)
        error_format(reader->err, "byte %lld: JSON is nested deeper than the limit of %d levels", offset,
                     LIMIT_DEPTH);
    else
        error_format(reader->err, "byte %lld: a string is longer than the limit of %d MiB", offset,
                     LIMIT_STRING_BYTES / MIB);
    return FAILED;
}

/* The file ends too soon. If damaged gzip data is the cause, finish() counts that instead. */
static enum chrome_state cut_off(struct chrome_reading *reader)
{
    if (inflater_ending(reader->stream->inflater) == INPUT_WHOLE)
        note_damage(reader, DAMAGE_CUT, reader->stream->end);
    return DONE;
}

static enum chrome_state start_resync(struct chrome_reading *reader, const char *at)
{
    note_damage(reader, DAMAGE_OUTSIDE_EVENTS, at);
    return RESYNCING;
}

static inline enum chrome_state accept_event(struct chrome_reading *reader, const struct chrome_event *event,
                                             const char *next)
{
    static const enum damage_kind damage_of[JSON_QUIRK_COUNT] = {
        [JSON_QUIRK_BAD_BYTES] = DAMAGE_BAD_BYTES,
        [JSON_QUIRK_BAD_ESCAPE] = DAMAGE_BAD_ESCAPE,
        [JSON_QUIRK_BARE_VALUE] = DAMAGE_BARE_VALUE,
    };
    for (unsigned quirk = 0; reader->json.quirks && quirk < JSON_QUIRK_COUNT; quirk++) {
        if (reader->json.quirks & 1U << quirk)
            note_damage(reader, damage_of[quirk], reader->json.first_quirk[quirk]);
    }
    int64_t offset = stream_offset(reader->stream, reader->stream->next);
    reader->stream->next = next;
    if (!chrome_spans_add(&reader->spans, event, offset, reader->err))
        return FAILED;
    return AT_EVENT;
}

/* How many arrays and objects enclose an event. */
static int event_depth(const struct chrome_reading *reader)
{
    return reader->is_bare_array ? 1 : 2;
}

/* The damaged event runs from the start of the window to `next`. */
static enum chrome_state repair_or_drop(struct chrome_reading *reader, const char *next)
{
    struct stream *stream = reader->stream;
    struct json *json = start_cursor(reader, event_depth(reader));
    struct chrome_repair repair;
    struct chrome_event event;
    if (!chrome_repair_event(reader->parser, json, slice_between(stream->next, next), &repair, &event)) {
        note_damage(reader, DAMAGE_DROPPED_EVENT, stream->next);
        stream->next = next;
        return AT_EVENT;
    }
    if (repair.literal_name.bytes)
        note_damage(reader, DAMAGE_QUOTE_IN_NAME, repair.literal_name.bytes);
    /* Whether the cursor has passed the space before a value depends on the gaps that the parser has learnt.
     */
    if (repair.stops_at_args)
        note_damage(reader, DAMAGE_BROKEN_ARGS, json_skip_space(json->at));
    return accept_event(reader, &event, next);
}

/* The window starts with something that is not an event. */
static enum chrome_state recover(struct chrome_reading *reader)
{
    struct stream *stream = reader->stream;
    struct json *json = start_cursor(reader, event_depth(reader));
    if (*stream->next != '{' && json_skip(json) && json_take(json, ',') && json_peek(json) == '{') {
        note_damage(reader, DAMAGE_DROPPED_EVENT, stream->next);
        stream->next = json->at;
        return AT_EVENT;
    }

    const char *next = chrome_find_next_event(stream_window(stream));
    if (!next && !stream->is_last) {
        if (stream_window(stream).size <= (size_t)2 * LIMIT_STRING_BYTES)
            return refill(reader, AT_EVENT);
        note_damage(reader, DAMAGE_DROPPED_EVENT, stream->next);
        return RESYNCING;
    }
    if (!next)
        next = chrome_find_array_end(stream_window(stream));
    if (!next)
        return cut_off(reader);
    return repair_or_drop(reader, next);
}

static enum chrome_state read_event(struct chrome_reading *reader)
{
    struct stream *stream = reader->stream;
    if (*stream->next == ',') {
        stream->next++;
        return AT_EVENT;
    }
    if (*stream->next == ']') {
        stream->next++;
        return reader->is_bare_array ? AFTER_DOCUMENT : AFTER_MEMBER;
    }
    if (stream->next == stream->end)
        return reader->is_bare_array ? DONE : cut_off(reader); /* a bare array may lack its bracket */

    struct json *json = start_cursor(reader, event_depth(reader));
    struct chrome_event event;
    if (chrome_parse_event(reader->parser, json, NULL, &event)) {
        char follower = json_peek(json);
        if (follower == ',' || follower == ']' || (json->at == json->end && stream->is_last))
            return accept_event(reader, &event, json->at + (follower == ','));
        /* A whole event with rubbish after it still counts. But if it has no pid and a quote follows, an
         * unescaped quote in its name closed it early. */
        bool is_closed_early = follower == '"' && !event.head.pid.raw.bytes;
        if (json->at != json->end && !is_closed_early && event.start_ns != JSON_NO_NUMBER) {
            if (follower == '{' || follower == '}')
                note_damage(reader, DAMAGE_OUTSIDE_EVENTS, json->at);
            return accept_event(reader, &event, json->at);
        }
    }
    if (json->fault != JSON_FAULT_SYNTAX)
        return fail_at_limit(reader);
    if (json_ran_out(json) && !stream->is_last)
        return refill(reader, AT_EVENT);
    return recover(reader);
}

static enum chrome_state enter_array(struct chrome_reading *reader, const char *inside)
{
    reader->stream->next = inside;
    reader->has_array = true;
    return AT_EVENT;
}

static enum chrome_state read_member(struct chrome_reading *reader)
{
    struct json *json = start_cursor(reader, 1);
    struct json_text key;
    if (*json->at == '"' && json_read_text(json, &key) && json_take(json, ':')) {
        bool is_events = slice_is(key.raw, "traceEvents");
        if (is_events && json_take(json, '['))
            return enter_array(reader, json->at);
        /* A number at the window's end may go on in the next. */
        if (chrome_header_read(json, key.raw, reader->trace) &&
            (!json_ran_out(json) || reader->stream->is_last)) {
            if (json->quirks)
                note_damage(reader, DAMAGE_OUTSIDE_EVENTS, reader->stream->next);
            reader->stream->next = json->at;
            return AFTER_MEMBER;
        }
    }
    if (json->fault != JSON_FAULT_SYNTAX)
        return fail_at_limit(reader);
    if (json_ran_out(json) && !reader->stream->is_last)
        return refill(reader, AT_MEMBER);
    if (json->at == json->end)
        return cut_off(reader);
    return start_resync(reader, json->at);
}

static enum chrome_state read_after_member(struct chrome_reading *reader)
{
    struct stream *stream = reader->stream;
    if (*stream->next == ',') {
        stream->next++;
        return AT_MEMBER;
    }
    if (*stream->next == '}') {
        stream->next++;
        return AFTER_DOCUMENT;
    }
    if (stream->next == stream->end)
        return cut_off(reader);
    return start_resync(reader, stream->next);
}

static enum chrome_state read_after_document(struct chrome_reading *reader)
{
    const char *rest = reader->stream->next;
    if (rest == reader->stream->end)
        return DONE;
    start_resync(reader, rest);
    /* A second trace would overlap the first. Anything else may be the rest of this one. */
    bool is_another = *rest == '[' || (*rest == '{' && !reader->is_bare_array);
    return reader->has_array && is_another ? DONE : RESYNCING;
}

/* Looks for the event array or, in case damage closed that early, for another event. */
static enum chrome_state resync(struct chrome_reading *reader)
{
    struct stream *stream = reader->stream;
    struct slice window = stream_window(stream);
    const char *found;
    if (!reader->has_array)
        found = chrome_find_event_array(window);
    else if (chrome_looks_like_event(stream->next))
        found = stream->next;
    else
        found = chrome_find_next_event(window);
    if (found)
        return enter_array(reader, found);
    stream->next = stream->end - MIN(window.size, SEARCH_OVERLAP_BYTES);
    if (stream->is_last)
        return DONE;
    return refill(reader, RESYNCING);
}

static enum chrome_state read_start(struct chrome_reading *reader)
{
    struct stream *stream = reader->stream;
    if (!skip_space(reader))
        return FAILED;
    const char *first = json_skip_space(stream->next + 1);
    /* A log line above the trace can start with a bracket too. */
    reader->is_bare_array = *stream->next == '[' && (*first == '{' || *first == ']' || first == stream->end);
    if (reader->is_bare_array)
        return enter_array(reader, first);
    if (*stream->next != '{')
        return start_resync(reader, stream->next);
    stream->next++;
    return AT_MEMBER;
}

void chrome_reader_start(struct chrome_reading *reader)
{
    reader->state = read_start(reader);
}

/* Nearly all the time is spent here. */
static enum chrome_state read_events(struct chrome_reading *reader, int64_t offset)
{
    enum chrome_state state = AT_EVENT;
    while (state == AT_EVENT) {
        if (!skip_space(reader))
            return FAILED;
        if (stream_offset(reader->stream, reader->stream->next) >= offset)
            break;
        state = read_event(reader);
    }
    return state;
}

void chrome_reader_advance(struct chrome_reading *reader, int64_t offset, bool stays_in_events)
{
    static enum chrome_state (*const steps[])(struct chrome_reading *) = {
        [AT_MEMBER] = read_member,
        [AFTER_MEMBER] = read_after_member,
        [RESYNCING] = resync,
        [AFTER_DOCUMENT] = read_after_document,
    };
    while (reader->state < DONE) {
        if (reader->state != AT_EVENT) {
            reader->state = skip_space(reader) ? steps[reader->state](reader) : FAILED;
            continue;
        }
        reader->state = read_events(reader, offset);
        if (reader->state == AT_EVENT || stays_in_events)
            return;
    }
}

void chrome_reader_init(struct chrome_reading *reader, struct stream *stream, struct trace *trace,
                        struct error *err, struct chrome_parser *parser)
{
    *reader =
        (struct chrome_reading){stream, trace, err, parser, .spans = {.trace = trace, .labels.trace = trace}};
}

void chrome_reader_free(struct chrome_reading *reader)
{
    chrome_spans_free(&reader->spans);
}
