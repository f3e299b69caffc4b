#include "input/reading/reading.h"

#include "analysis/summarize.h"
#include "input/profiler_cost.h"
#include "trace/fingerprint.h"
#include "trace/scope/apply.h"
#include "trace/spans/launches.h"

void reading_start_trace(const struct reading *reading, struct trace *trace)
{
    trace_init(trace);
    trace->jobs = reading->jobs_for_file;
    /* Threads that were asked for are used however small the file is. */
    trace->least_part_bytes = reading->input_options->jobs ? 256 : 4 * MIB;
    trace->keeps_all_shapes = reading->input_options->keeps_all_shapes;
}

bool reading_use_trace(const struct reading *reading, struct trace *trace, const char *file,
                       const char *format, size_t order, struct summary *into, struct error *err)
{
    const struct input_options *input_options = reading->input_options;
    /* Only readers add operations, and the index of them is a tenth of what a name costs. */
    pool_free(&trace->op_keys);
    /* It is taken before the scope applies, so that a part is known beside its whole. */
    int64_t fingerprint = trace_fingerprint(trace);
    if (input_options->visit && duplicates_skip_trace(reading->document, reading->visited, fingerprint, file))
        return true;
    if (launches_lack_work(trace))
        damage_note(&trace->damage, DAMAGE_NO_DEVICE_WORK, NO_VALUE);
    if (!trace_check_strings(trace, err) || !scope_apply(&input_options->scope, trace, err))
        return false;
    if (input_options->visit)
        return input_options->visit(input_options->context, trace, file, err);
    struct summary summary = {0};
    buffer scope = {0};
    scope_describe(&input_options->scope, &scope);
    bool ok = summarize(trace, &input_options->parts, file, format, &summary, err);
    summary.recordings.items[0].scope = buffer_finish(&scope, &summary.arena);
    summary.recordings.items[0].order = (int64_t)order;
    summary.recordings.items[0].fingerprint = fingerprint;
    ok = ok && summary_merge(into, &summary, err);
    summary_free(&summary);
    return ok;
}

/* The spans are gone, so a summary takes no choice but the one that it was saved with. */
static bool read_summary(const struct reading *reading, struct stream *stream, size_t order,
                         struct summary *into, struct error *err)
{
    if (reading->input_options->visit)
        return error_foreign(err, "a summary has no spans");
    struct summary summary = {0};
    buffer scope = {0};
    scope_describe(&reading->input_options->scope, &scope);
    bool ok = format_read_summary(stream, (int64_t)order, &summary, err);
    array_for_each (recording, &summary.recordings) {
        if (ok && scope.count && !text_is(recording->scope, scope.items))
            ok = error_set(err,
                           "a summary has no spans, so %s cannot apply; give it when you save the summary",
                           scope.items);
    }
    ok = ok && summary_merge(into, &summary, err);
    summary_free(&summary);
    array_free(&scope);
    return ok;
}

/* Adds the other files of a trace that has several. */
static bool read_parts(const struct reading *reading, const struct format *format, size_t first,
                       struct trace *trace, struct error *err)
{
    const struct input *inputs = reading->input_set->inputs.files.items;
    for (size_t next = inputs[first].next_part; next; next = inputs[next - 1].next_part) {
        struct stream stream;
        bool ok = input_open(&inputs[next - 1], &stream, STREAM_WINDOW_BYTES, NULL, err) &&
                  format->trace->read(&stream, trace, err);
        stream_close(&stream);
        if (!ok)
            return error_wrap(err, "%s", inputs[next - 1].path);
    }
    return true;
}

bool reading_read_spans(const struct reading *reading, const struct format *format, struct stream *stream,
                        size_t order, struct summary *into, struct error *err)
{
    if (format->content == CONTENT_SUMMARY)
        return read_summary(reading, stream, order, into, err);
    struct trace trace;
    reading_start_trace(reading, &trace);
    profiler_cost_read(stream->path, &trace);
    bool ok = format->trace->read(stream, &trace, err) && read_parts(reading, format, order, &trace, err) &&
              reading_use_trace(reading, &trace, stream->path, format->id->name, order, into, err);
    trace_free(&trace);
    return ok;
}

void reading_set_outcome(struct reading *reading, size_t index, bool ok, const struct error *err)
{
    const struct input *input = &reading->input_set->inputs.files.items[index];
    struct outcome *outcome = &reading->outcomes[index];
    if (ok) {
        *outcome = (struct outcome){"", READ_DONE};
        return;
    }
    const char *name = text_is(input->path, "-") ? "standard input" : input->path;
    outcome->message = arena_printf(&reading->document->arena, "%s: %s", name, err->message);
    outcome->status = input->relative_path && err->is_foreign ? READ_FOREIGN : READ_FAILED;
}
