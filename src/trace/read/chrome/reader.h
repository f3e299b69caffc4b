/* The state of reading one Chrome trace, or one part of it. chrome.c has the steps, and chrome/parts.c runs
 * them on several threads. */
#pragma once

#include "io/stream.h"
#include "trace/read/chrome/spans.h"

/* What the reader expects next. */
enum chrome_state {
    AT_MEMBER,      /* of the top-level object */
    AFTER_MEMBER,   /* a comma or the closing brace is next */
    AT_EVENT,       /* or at the closing bracket */
    AFTER_DOCUMENT, /* only white space may follow */
    RESYNCING,      /* after bad JSON outside the events: searching for more events */
    DONE,
    FAILED,
};

/* It borrows the stream, the trace, the error and the parser. */
struct chrome_reading {
    struct stream *stream;
    struct trace *trace;
    struct error *err;
    struct chrome_parser *parser;
    enum chrome_state state;
    struct json json;
    struct chrome_spans spans;
    bool is_bare_array; /* the file is only the array of events, with no object around it */
    bool has_array;     /* the array of events has been found */
};

void chrome_reader_init(struct chrome_reading *reader, struct stream *stream, struct trace *trace,
                        struct error *err, struct chrome_parser *parser);
void chrome_reader_free(struct chrome_reading *reader);

/* Reads what comes before the first member or event. */
void chrome_reader_start(struct chrome_reading *reader);

/* Reads on to the first place from that byte on where an event is expected, or else to the end. With
 * `stays_in_events` it also stops where the events do. */
void chrome_reader_advance(struct chrome_reading *reader, int64_t offset, bool stays_in_events);
