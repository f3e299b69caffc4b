#include "cli/gather.h"

#include "analysis/summarize.h"
#include "base/units.h"
#include "cli/output.h"

static bool read_trace(struct haul *haul, const struct format *format, struct stream *stream,
                       struct error *err)
{
    struct trace trace;
    struct summary summary = {0};
    trace_init(&trace);
    bool ok = format->read_trace(stream, &trace, err) &&
              summarize(&trace, stream->path, format->name, &summary, err) &&
              summary_merge(&haul->summary, &summary, err);
    summary_free(&summary);
    trace_free(&trace);
    return ok;
}

static bool read_stream(struct haul *haul, const struct format *format, struct stream *stream,
                        const struct input *input, struct error *err)
{
    if (format_has_results(format))
        return format_read_results(format, stream, input->relative_path, &haul->results, err);
    if (format->read_trace)
        return read_trace(haul, format, stream, err);
    bool ok = format->read_entries(stream, &haul->entries, err);
    haul->entries_file_count += ok;
    return ok;
}

static bool read_input(struct haul *haul, const struct input *input, const struct format *format,
                       struct progress *progress, struct error *err)
{
    struct stream stream;
    bool ok = format_open(&stream, input->path, &format, progress, err) &&
              read_stream(haul, format, &stream, input, err);
    stream_close(&stream);
    haul->read_count += ok;
    return ok || error_wrap(err, "%s", text_is(input->path, "-") ? "standard input" : input->path);
}

static void read_inputs(struct haul *haul, const struct format *format, struct document *document)
{
    struct progress progress = progress_start(stderr);
    const char *first_skipped = NULL;
    size_t skipped_count = 0;
    array_for_each (input, &haul->inputs.files) {
        struct error err;
        if (input->is_repeat) {
            document_warn(document, "%s was given more than once, and is read once", input->path);
        } else if (!read_input(haul, input, format, &progress, &err)) {
            input->is_skipped = input->relative_path && err.is_foreign;
            if (input->is_skipped && skipped_count++ == 0)
                first_skipped = arena_strdup(&document->arena, err.message);
            if (!input->is_skipped) {
                progress_clear(&progress);
                output_error(&err);
                haul->failure_count++;
            }
        }
    }
    progress_clear(&progress);
    if (skipped_count)
        document_warn(document, "skipped %s file%s: %s%s", format_count(skipped_count).text,
                      plural(skipped_count), skipped_count > 1 ? "the first is " : "", first_skipped);
}

bool gather(struct haul *haul, const text_list *paths, const char *format_name, struct document *document,
            struct error *err)
{
    const struct format *format = format_name ? format_named(format_name, err) : NULL;
    if (format_name && !format)
        return false;
    array_for_each (path, paths) {
        if (!inputs_add(&haul->inputs, *path, err))
            return false;
    }
    read_inputs(haul, format, document);
    summary_sort_recordings(&haul->summary);
    if (haul->read_count + haul->failure_count == 0)
        return error_set(err, "%s: nothing to read; %s", paths->items[0], *array_last(&document->warnings));
    return true;
}

void haul_free(struct haul *haul)
{
    inputs_free(&haul->inputs);
    summary_free(&haul->summary);
    results_free(&haul->results);
    entries_free(&haul->entries);
}
