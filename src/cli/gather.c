#include "cli/gather.h"

#include "analysis/summarize.h"
#include "base/units.h"
#include "cli/output.h"
#include "read/captures.h"
#include "read/trace/mediapipe.h"

#define FIELD(name) offsetof(struct scope_options, name)

const struct option_row scope_option_rows[] = {
    {"steps", 0, OPTION_LIST, FIELD(steps), "A-B,C", "only these steps, by number; 2- is all from step 2"},
    {"time", 0, OPTION_TEXT, FIELD(time), "A-B", "only this time from the first span's start, as in 1.5s-2s"},
    {"thread", 0, OPTION_LIST, FIELD(threads), "A,B",
     "only these threads, by id or name, and what they launched"},
    {"device", 0, OPTION_LIST, FIELD(devices), "A,B", "only these devices"},
    {0},
};

struct reading {
    struct haul *haul;
    const struct gathering *gathering;
    const struct format *format; /* or NULL */
    struct document *document;
    struct progress progress;
    struct mediapipe_logs logs;
};

static void start_trace(const struct reading *reading, struct trace *trace)
{
    trace_init(trace);
    trace->keeps_all_shapes = reading->gathering->keeps_all_shapes;
}

static bool use_trace(struct reading *reading, struct trace *trace, const char *file, const char *format,
                      struct error *err)
{
    const struct gathering *gathering = reading->gathering;
    if (!scope_apply(&gathering->scope, trace, err))
        return false;
    if (gathering->visit)
        return gathering->visit(gathering->context, trace, file, err);
    struct summary summary = {0};
    bool ok = summarize(trace, file, format, &summary, err) &&
              summary_merge(&reading->haul->summary, &summary, err);
    summary_free(&summary);
    return ok;
}

static bool read_trace(struct reading *reading, const struct format *format, struct stream *stream,
                       struct error *err)
{
    struct trace trace;
    start_trace(reading, &trace);
    bool ok = format->read_trace(stream, &trace, err) &&
              use_trace(reading, &trace, stream->path, format->name, err);
    trace_free(&trace);
    return ok;
}

static bool collect_log(struct reading *reading, struct stream *stream, struct error *err)
{
    const char *twin = NULL;
    bool ok = mediapipe_collect(&reading->logs, stream, &twin, err);
    if (twin)
        document_warn(reading->document, "%s has the same bytes as %s, and is read once", stream->path, twin);
    return ok;
}

static bool read_stream(struct reading *reading, const struct format *format, struct stream *stream,
                        const struct input *input, struct error *err)
{
    struct haul *haul = reading->haul;
    if (format->read_trace)
        return read_trace(reading, format, stream, err);
    if (format->is_mediapipe)
        return collect_log(reading, stream, err);
    if (reading->gathering->visit)
        return error_foreign(err, "it has no spans (read as %s)", format->name);
    if (format_has_results(format))
        return format_read_results(format, stream, input->relative_path, &haul->results, err);
    bool ok = format->read_entries(stream, &haul->entries, err);
    haul->entries_file_count += ok;
    return ok;
}

static bool read_input(struct reading *reading, const struct input *input, struct error *err)
{
    struct stream stream;
    const struct format *format = reading->format;
    bool ok = format_open(&stream, input->path, &format, &reading->progress, err) &&
              read_stream(reading, format, &stream, input, err);
    stream_close(&stream);
    reading->haul->read_count += ok;
    return ok || error_wrap(err, "%s", text_is(input->path, "-") ? "standard input" : input->path);
}

static void report_failure(struct reading *reading, const struct error *err)
{
    progress_clear(&reading->progress);
    output_error(err);
    reading->haul->failure_count++;
}

static void read_inputs(struct reading *reading)
{
    struct document *document = reading->document;
    const char *first_skipped = NULL;
    size_t skipped_count = 0;
    array_for_each (input, &reading->haul->inputs.files) {
        struct error err;
        if (input->is_repeat) {
            document_warn(document, "%s was given more than once, and is read once", input->path);
        } else if (!input->is_left_out && !read_input(reading, input, &err)) {
            input->is_skipped = input->relative_path && err.is_foreign;
            if (input->is_skipped && skipped_count++ == 0)
                first_skipped = arena_strdup(&document->arena, err.message);
            if (!input->is_skipped)
                report_failure(reading, &err);
        }
    }
    if (skipped_count)
        document_warn(document, "skipped %s file%s: %s%s", format_count(skipped_count).text,
                      plural(skipped_count), skipped_count > 1 ? "the first is " : "", first_skipped);
}

static void read_runs(struct reading *reading)
{
    size_t failure_count = 0;
    for (size_t run = 0; run < reading->logs.runs.count; run++) {
        struct trace trace;
        struct error err;
        buffer files = {0};
        start_trace(reading, &trace);
        if (!mediapipe_read_run(&reading->logs, run, &trace, &files, &err) ||
            !use_trace(reading, &trace, files.items, "mediapipe", &err)) {
            error_prefix(&err, "%s", files.items);
            report_failure(reading, &err);
            failure_count++;
        }
        trace_free(&trace);
        array_free(&files);
    }
    if (failure_count == reading->logs.runs.count)
        reading->haul->read_count -= MIN(reading->logs.files.count, reading->haul->read_count);
}

bool haul_find(struct haul *haul, const text_list *paths, struct document *document, struct error *err)
{
    array_for_each (path, paths) {
        if (!inputs_add(&haul->inputs, *path, err))
            return false;
    }
    haul->first_path = paths->items[0];
    captures_choose(&haul->inputs, &document->warnings);
    return true;
}

bool haul_read(struct haul *haul, const struct gathering *gathering, struct document *document,
               struct error *err)
{
    struct reading reading = {haul, gathering, .document = document, .progress = progress_start(stderr)};
    if (gathering->format_name && !(reading.format = format_named(gathering->format_name, err)))
        return false;
    read_inputs(&reading);
    read_runs(&reading);
    progress_clear(&reading.progress);
    mediapipe_free(&reading.logs);
    summary_sort_recordings(&haul->summary);
    if (haul->read_count + haul->failure_count == 0)
        return error_set(err, "%s: nothing to read; %s", haul->first_path, *array_last(&document->warnings));
    return true;
}

bool haul_protect(const struct haul *haul, const char *path, struct error *err)
{
    return !path || !inputs_include(&haul->inputs, path) ||
           error_set(err, "%s is an input, and is not overwritten", path);
}

void haul_free(struct haul *haul)
{
    inputs_free(&haul->inputs);
    summary_free(&haul->summary);
    results_free(&haul->results);
    entries_free(&haul->entries);
}
