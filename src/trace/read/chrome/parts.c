#include "trace/read/chrome/parts.h"

#include "base/parallel.h"
#include "base/units.h"
#include "trace/read/chrome/join.h"
#include "trace/read/chrome/repair.h"

#include <pthread.h>
#include <unistd.h>

enum { LARGEST_PART_BYTES = 8 * MIB, SEARCHED_BYTES = 16 * 1024 };

struct part {
    int64_t start; /* of its first event */
    int64_t end;   /* where its reader stopped */
    struct trace trace;
    struct error err;
    struct chrome_reading reader;
    bool is_ready;
};

struct parts {
    struct chrome_reading *reader;               /* of the whole */
    struct stream *whole;                        /* the stream that it had */
    struct stream rest;                          /* the one that it has once it has skipped a part */
    ARRAY(struct part) list;                     /* the first is read by `reader` itself */
    pthread_mutex_t lock;                        /* guards `is_ready` and all below */
    ARRAY(struct chrome_parser *) spare_parsers; /* which have learnt from earlier parts */
    size_t joined;
    bool is_joining;
    bool is_over; /* no later part is of use */
};

/* The first place from there on that looks like an event's start, or NO_VALUE if none is near. */
static int64_t find_cut(int fd, int64_t offset)
{
    char *text = memory_new(SEARCHED_BYTES + STREAM_PADDING + 1, 1);
    ssize_t size = pread(fd, text, SEARCHED_BYTES, offset);
    const char *event = chrome_find_next_event((struct slice){text, (size_t)MAX(size, 0)});
    int64_t cut = event ? offset + (event - text) : NO_VALUE;
    free(text);
    return cut;
}

/* Parts shrink towards the end, so that the threads finish together. */
static void list_parts(struct parts *parts)
{
    const struct trace *trace = parts->reader->trace;
    const struct stream *stream = parts->whole;
    int64_t offset = stream_offset(stream, stream->next);
    array_push(&parts->list, (struct part){offset});
    for (;;) {
        int64_t share = (stream->file_bytes - offset) / (int64_t)(4 * trace->jobs);
        offset += MAX(MIN(share, LARGEST_PART_BYTES), trace->least_part_bytes);
        if (stream->file_bytes - offset < trace->least_part_bytes)
            return;
        int64_t cut = find_cut(stream->plain_fd, offset);
        if (cut != NO_VALUE) {
            array_push(&parts->list, (struct part){cut});
            offset = cut;
        }
    }
}

static int64_t end_of(const struct parts *parts, size_t index)
{
    return index + 1 < parts->list.count ? parts->list.items[index + 1].start : INT64_MAX;
}

static void read_part(const struct parts *parts, struct part *part, struct chrome_parser *parser)
{
    struct stream stream;
    trace_init(&part->trace);
    part->trace.keeps_all_shapes = parts->reader->trace->keeps_all_shapes;
    chrome_reader_init(&part->reader, &stream, &part->trace, &part->err, parser);
    part->reader.state = FAILED;
    if (stream_open_rest(&stream, parts->whole, part->start, &part->err)) {
        part->reader.state = AT_EVENT;
        part->reader.has_array = true;
        part->reader.is_bare_array = parts->reader->is_bare_array;
        chrome_reader_advance(&part->reader, end_of(parts, (size_t)(part - parts->list.items)), true);
        part->end = stream_offset(&stream, stream.next);
    }
    stream_close(&stream);
    part->reader.stream = NULL;
    part->reader.parser = NULL;
}

/* A part that failed is read again by the whole's reader, which then gives the error. */
static void join_part(struct parts *parts, struct part *part)
{
    struct chrome_reading *reader = parts->reader;
    if (reader->state != AT_EVENT || stream_offset(reader->stream, reader->stream->next) != part->start ||
        part->reader.state == FAILED || !chrome_spans_can_join(&reader->spans, &part->reader.spans))
        return;
    stream_close(&parts->rest);
    reader->stream = &parts->rest;
    reader->state = part->reader.state;
    if (!chrome_spans_join(&reader->spans, &part->reader.spans, reader->err) ||
        !stream_open_rest(&parts->rest, parts->whole, part->end, reader->err))
        reader->state = FAILED;
    if (progress_is_due(parts->whole->progress))
        progress_draw(parts->whole->progress, "%3.0f%%  %s read  %s",
                      100 * fraction_of(part->end, parts->whole->file_bytes), format_bytes(part->end).text,
                      parts->whole->path);
}

static void take_part(struct parts *parts, size_t index)
{
    struct part *part = &parts->list.items[index];
    if (part->reader.trace) {
        join_part(parts, part);
        chrome_reader_free(&part->reader);
        trace_free(&part->trace);
    }
    chrome_reader_advance(parts->reader, end_of(parts, index), false);
}

static struct chrome_parser *take_parser(struct parts *parts)
{
    if (parts->spare_parsers.count)
        return parts->spare_parsers.items[--parts->spare_parsers.count];
    struct chrome_parser *parser = memory_new(1, sizeof *parser);
    chrome_parser_init(parser);
    return parser;
}

/* Whichever thread finishes the part that is next in order joins it, and those after it that are ready. */
static void run_part(void *context, size_t index)
{
    struct parts *parts = context;
    pthread_mutex_lock(&parts->lock);
    struct chrome_parser *parser = index > 0 && !parts->is_over ? take_parser(parts) : NULL;
    pthread_mutex_unlock(&parts->lock);
    if (parser)
        read_part(parts, &parts->list.items[index], parser);

    pthread_mutex_lock(&parts->lock);
    if (parser)
        array_push(&parts->spare_parsers, parser);
    parts->list.items[index].is_ready = true;
    while (!parts->is_joining && parts->joined < parts->list.count &&
           parts->list.items[parts->joined].is_ready) {
        size_t next = parts->joined++;
        parts->is_joining = true;
        pthread_mutex_unlock(&parts->lock);
        take_part(parts, next);
        pthread_mutex_lock(&parts->lock);
        parts->is_joining = false;
        parts->is_over = parts->reader->state >= DONE || parts->reader->spans.exported_tracks.count > 0;
    }
    pthread_mutex_unlock(&parts->lock);
}

void chrome_parts_read(struct chrome_reading *reader)
{
    struct parts parts = {reader, reader->stream, .lock = PTHREAD_MUTEX_INITIALIZER};
    /* Up to the first event, which tells how deep the others lie. */
    chrome_reader_advance(reader, 0, false);
    bool is_plain = reader->stream->plain_fd >= 0 && !reader->stream->is_utf16;
    if (reader->state == AT_EVENT && reader->trace->jobs > 1 && is_plain) {
        list_parts(&parts);
        parallel_for(reader->trace->jobs, parts.list.count, run_part, &parts);
    }
    chrome_reader_advance(reader, INT64_MAX, false);
    reader->stream = parts.whole;
    stream_close(&parts.rest);
    array_for_each (parser, &parts.spare_parsers) {
        chrome_parser_free(*parser);
        free(*parser);
    }
    array_free(&parts.spare_parsers);
    array_free(&parts.list);
}
