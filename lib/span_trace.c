/* Spans as a Chrome trace. Those that do not nest on their thread are async events, which viewers give a
 * track of their own. */
#include "internal/file.h"
#include "internal/json_writer.h"
#include "internal/memory_stream.h"
#include "internal/platform.h"
#include "internal/spans.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

/* Beyond this a double, and so JavaScript, loses digits. */
#define LARGEST_EXACT (UINT64_C(1) << 53)

/* Of spans that start together the longer comes first, so a parent precedes its children. */
static int by_thread_and_start(const void *left, const void *right)
{
    const struct lap_ended_span *a = left, *b = right;
    if (a->span.thread_ != b->span.thread_)
        return a->span.thread_ < b->span.thread_ ? -1 : 1;
    if (a->span.start_ns_ != b->span.start_ns_)
        return a->span.start_ns_ < b->span.start_ns_ ? -1 : 1;
    return (a->end_ns < b->end_ns) - (a->end_ns > b->end_ns);
}

/* Of two spans that cross, as the requests of an event loop do, both become async. False if memory ran out.
 */
static bool mark_crossing(struct lap_ended_span *spans, size_t count)
{
    size_t *open = malloc((count + 1) * sizeof *open); /* a stack of indexes, innermost last */
    if (!open)
        return false;
    size_t depth = 0;
    for (size_t i = 0; i < count; i++) {
        if (spans[i].is_async)
            continue;
        for (; depth > 0; depth--) {
            struct lap_ended_span *top = &spans[open[depth - 1]];
            if (top->span.thread_ != spans[i].span.thread_ || top->end_ns <= spans[i].span.start_ns_)
                continue;
            if (top->end_ns >= spans[i].end_ns)
                break;
            top->is_async = true;
            spans[i].is_async = true;
        }
        open[depth++] = i;
    }
    free(open);
    return true;
}

static void write_time(struct lap_json *json, const char *key, int64_t ns)
{
    lap_json_key(json, key);
    lap_json_thousandths(json, ns);
}

/* `id` pairs the two events of an async span. */
static void begin_event(struct lap_json *json, const char *phase, const struct lap_ended_span *ended,
                        long process, size_t id)
{
    lap_json_begin_object(json);
    lap_json_string_member(json, "ph", phase);
    lap_json_string_member(json, "cat", ended->is_async ? "laptime_async" : "laptime");
    lap_json_string_member(json, "name", ended->span.name_);
    lap_json_int_member(json, "pid", process);
    lap_json_uint_member(json, "tid", ended->span.thread_);
    if (ended->is_async)
        lap_json_uint_member(json, "id", id);
}

static void write_request_id(struct lap_json *json, uint64_t request)
{
    if (request <= LARGEST_EXACT) {
        lap_json_uint_member(json, "request", request);
        return;
    }
    char digits[sizeof "18446744073709551615"];
    snprintf(digits, sizeof digits, "%" PRIu64, request);
    lap_json_string_member(json, "request", digits);
}

static void write_args(struct lap_json *json, const lap_span *span)
{
    lap_json_begin_object_member(json, "args");
    if (span->parts_ & LAP_SPAN_HAS_REQUEST_)
        write_request_id(json, span->request_);
    for (uint32_t i = 0; i < (span->parts_ & LAP_SPAN_COUNT_MASK_); i++) {
        lap_json_escaped_key(json, span->keys_[i]);
        lap_json_int(json, span->numbers_[i]);
    }
    lap_json_end_object(json);
}

static void write_span(struct lap_json *json, const struct lap_ended_span *ended, long process, size_t id)
{
    const lap_span *span = &ended->span;
    begin_event(json, ended->is_async ? "b" : "X", ended, process, id);
    write_time(json, "ts", span->start_ns_);
    write_time(json, "dur", ended->end_ns - span->start_ns_);
    write_args(json, span);
    lap_json_end_object(json);
    if (ended->is_async) {
        begin_event(json, "e", ended, process, id);
        write_time(json, "ts", ended->end_ns);
        lap_json_end_object(json);
    }
}

static void begin_name_event(struct lap_json *json, const char *kind, long process)
{
    lap_json_begin_object(json);
    lap_json_string_member(json, "ph", "M");
    lap_json_string_member(json, "name", kind);
    lap_json_int_member(json, "pid", process);
}

static void end_name_event(struct lap_json *json, const char *name)
{
    lap_json_begin_object_member(json, "args");
    lap_json_string_member(json, "name", name);
    lap_json_end_object(json);
    lap_json_end_object(json);
}

static void write_events(struct lap_json *json, const struct lap_span_snapshot *snapshot)
{
    long process = getpid();
    begin_name_event(json, "process_name", process);
    end_name_event(json, lap_platform_program_name());
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        begin_name_event(json, "thread_name", process);
        lap_json_uint_member(json, "tid", snapshot->threads[i].id);
        end_name_event(json, snapshot->threads[i].text);
    }
    for (size_t i = 0; i < snapshot->span_count; i++)
        write_span(json, &snapshot->spans[i], process, i);
}

static void write_trace(FILE *out, const struct lap_span_snapshot *snapshot)
{
    struct lap_json json = lap_json_to_file(out);
    lap_json_begin_object(&json);
    lap_json_begin_object_member(&json, "laptime");
    lap_json_string_member(&json, "producer", "liblaptime");
    lap_json_uint_member(&json, "dropped", snapshot->dropped);
    lap_json_end_object(&json);
    lap_json_string_member(&json, "displayTimeUnit", "ns");
    lap_json_begin_array_member(&json, "traceEvents");
    lap_json_set_layout(&json, LAP_JSON_LINES);
    write_events(&json, snapshot);
    lap_json_end_array(&json);
    lap_json_end_object(&json);
    fputc('\n', out);
}

/* Leaves `*text` NULL if memory runs out. */
static void render_snapshot(struct lap_span_snapshot *snapshot, char **text, size_t *size)
{
    if (snapshot->span_count)
        qsort(snapshot->spans, snapshot->span_count, sizeof *snapshot->spans, by_thread_and_start);
    if (!mark_crossing(snapshot->spans, snapshot->span_count))
        return;
    FILE *out = lap_open_memory_stream(text, size);
    if (!out)
        return;
    write_trace(out, snapshot);
    lap_close_memory_stream(out, text);
}

lap_status lap_spans_render(char **text, size_t *size)
{
    struct lap_span_snapshot snapshot;
    *text = NULL;
    if (lap_spans_snapshot(&snapshot))
        render_snapshot(&snapshot, text, size);
    free(snapshot.spans);
    free(snapshot.threads);
    return *text ? LAP_OK : LAP_ERROR_MEMORY;
}

lap_status lap_spans_write(const char *path)
{
    if (!path)
        return LAP_ERROR_ARGUMENT;
    char *text = NULL;
    size_t size = 0;
    lap_status status = lap_spans_render(&text, &size);
    if (status != LAP_OK)
        return status;
    return lap_file_take(path, text, size);
}
