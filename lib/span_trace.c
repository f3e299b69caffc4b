/* Spans as a Chrome trace. Those that do not nest on their thread are async events, which viewers give a
 * track of their own. */
#include "internal/escape.h"
#include "internal/file.h"
#include "internal/memory_stream.h"
#include "internal/spans.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Beyond this a double, and so JavaScript, loses digits. */
#define LARGEST_EXACT (UINT64_C(1) << 53)

static int by_thread_and_start(const void *left, const void *right)
{
    const struct lap_ended_span *a = left, *b = right;
    if (a->span.thread_ != b->span.thread_)
        return a->span.thread_ < b->span.thread_ ? -1 : 1;
    if (a->span.start_ns_ != b->span.start_ns_)
        return a->span.start_ns_ < b->span.start_ns_ ? -1 : 1;
    return (a->end_ns < b->end_ns) - (a->end_ns > b->end_ns);
}

/* Of two spans that cross, as the requests of an event loop do, both become async. */
static bool mark_crossing(struct lap_ended_span *spans, size_t count)
{
    size_t *open = malloc((count + 1) * sizeof *open), depth = 0;
    for (size_t i = 0; open && i < count; i++) {
        if (spans[i].is_async)
            continue;
        for (; depth > 0; depth--) {
            struct lap_ended_span *top = &spans[open[depth - 1]];
            bool is_over =
                top->span.thread_ != spans[i].span.thread_ || top->end_ns <= spans[i].span.start_ns_;
            if (!is_over && top->end_ns >= spans[i].end_ns)
                break;
            if (!is_over)
                top->is_async = spans[i].is_async = true;
        }
        open[depth++] = i;
    }
    bool ok = open != NULL;
    free(open);
    return ok;
}

static void write_time(FILE *out, const char *key, int64_t ns)
{
    fprintf(out, ",\"%s\":%" PRId64 ".%03d", key, ns / 1000, (int)(ns % 1000));
}

static void start_event(FILE *out, char phase, const struct lap_ended_span *ended, long process, size_t index)
{
    fprintf(out, ",\n{\"ph\":\"%c\",\"cat\":\"%s\",\"name\":", phase,
            ended->is_async ? "laptime_async" : "laptime");
    lap_write_json_string(out, ended->span.name_);
    fprintf(out, ",\"pid\":%ld,\"tid\":%" PRIu32, process, ended->span.thread_);
    if (ended->is_async)
        fprintf(out, ",\"id\":%zu", index);
    write_time(out, "ts", phase == 'e' ? ended->end_ns : ended->span.start_ns_);
}

static void write_span(FILE *out, const struct lap_ended_span *ended, long process, size_t index)
{
    const lap_span *span = &ended->span;
    const char *separator = "";
    start_event(out, ended->is_async ? 'b' : 'X', ended, process, index);
    write_time(out, "dur", ended->end_ns - span->start_ns_);
    fputs(",\"args\":{", out);
    if (span->parts_ & LAP_SPAN_HAS_REQUEST_) {
        fprintf(out, span->request_ > LARGEST_EXACT ? "\"request\":\"%" PRIu64 "\"" : "\"request\":%" PRIu64,
                span->request_);
        separator = ",";
    }
    for (uint32_t i = 0; i < (span->parts_ & LAP_SPAN_COUNT_MASK_); i++, separator = ",") {
        fputs(separator, out);
        lap_write_json_string(out, span->keys_[i]);
        fprintf(out, ":%" PRId64, span->numbers_[i]);
    }
    fputs("}}", out);
    if (ended->is_async) {
        start_event(out, 'e', ended, process, index);
        fputc('}', out);
    }
}

static void write_trace(FILE *out, const struct lap_span_snapshot *snapshot)
{
    long process = getpid();
    fprintf(out,
            "{\"laptime\":{\"producer\":\"liblaptime\",\"dropped\":%" PRIu64
            "},\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
            "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%ld,\"args\":{\"name\":",
            snapshot->dropped, process);
    lap_write_json_string(out, program_invocation_short_name);
    fputs("}}", out);
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        fprintf(out,
                ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%ld,\"tid\":%" PRIu32
                ",\"args\":{\"name\":",
                process, snapshot->threads[i].id);
        lap_write_json_string(out, snapshot->threads[i].text);
        fputs("}}", out);
    }
    for (size_t i = 0; i < snapshot->span_count; i++)
        write_span(out, &snapshot->spans[i], process, i);
    fputs("\n]}\n", out);
}

lap_status lap_spans_render(char **text, size_t *size)
{
    struct lap_span_snapshot snapshot;
    *text = NULL;
    bool ok = lap_spans_snapshot(&snapshot);
    if (ok && snapshot.span_count)
        qsort(snapshot.spans, snapshot.span_count, sizeof *snapshot.spans, by_thread_and_start);
    FILE *out =
        ok && mark_crossing(snapshot.spans, snapshot.span_count) ? lap_open_memory_stream(text, size) : NULL;
    if (out) {
        write_trace(out, &snapshot);
        lap_close_memory_stream(out, text);
    }
    free(snapshot.spans);
    free(snapshot.threads);
    return *text ? LAP_OK : LAP_ERROR_MEMORY;
}

lap_status lap_spans_write(const char *path)
{
    char *text = NULL;
    size_t size = 0;
    lap_status status = path ? lap_spans_render(&text, &size) : LAP_ERROR_ARGUMENT;
    return status == LAP_OK ? lap_file_take(path, text, size) : status;
}

static char exit_path[PATH_MAX];
static pid_t first_process;

/* A forked child must not replace its parent's trace, so it adds its id to the name. */
static void write_at_exit(void)
{
    char path[PATH_MAX + 32];
    const char *mark = strstr(exit_path, "%p");
    if (mark)
        snprintf(path, sizeof path, "%.*s%ld%s", (int)(mark - exit_path), exit_path, (long)getpid(),
                 mark + 2);
    else
        snprintf(path, sizeof path, "%s.%ld", exit_path, (long)getpid());
    lap_spans_write(mark || getpid() != first_process ? path : exit_path);
}

void lap_spans_obey_environment(void)
{
    const char *path = secure_getenv("LAPTIME_SPANS"), *last = secure_getenv("LAPTIME_SPANS_LAST");
    char folder[PATH_MAX] = "";
    /* The program may change its folder before it ends. */
    if (!path || !*path || (*path != '/' && !getcwd(folder, sizeof folder)) ||
        snprintf(exit_path, sizeof exit_path, "%s%s%s", folder, *folder ? "/" : "", path) >=
            (int)sizeof exit_path)
        return;
    first_process = getpid();
    if (lap_spans_start(&(lap_spans_options){last ? strtoul(last, NULL, 10) : 0, last != NULL}) == LAP_OK ||
        lap_spans_start(NULL) == LAP_OK)
        atexit(write_at_exit);
}
