#include "input/input_set_read.h"

#include "base/units.h"
#include "input/copies/captures.h"
#include "input/copies/duplicates.h"
#include "input/copies/rocprof_runs.h"
#include "input/reading/reading.h"
#include "metrics/read/entries_csv.h"
#include "metrics/read/scrape.h"
#include "trace/read/trtexec_layers.h"

static bool collect_log(struct reading *reading, struct stream *stream, struct error *err)
{
    struct mapped_file mapped;
    bool ok = mapped_file_load(&mapped, stream, err);
    if (ok &&
        !duplicates_skip_log(reading->document, &reading->logs, stream->path, mapped_file_bytes(&mapped))) {
        ok = mediapipe_collect(&reading->logs, stream->path, &mapped, err);
        if (ok)
            return true; /* the logs own the bytes now */
    }
    mapped_file_free(&mapped);
    return ok;
}

static bool read_scrape(struct reading *reading, struct stream *stream, struct error *err)
{
    if (!reading->input_options->takes_scrapes)
        return error_foreign(err, "a scrape of metrics; laptime report A B says what happened between two");
    struct scrape scrape = {0};
    if (!scrape_read(stream, &scrape, err)) {
        scrape_free(&scrape);
        return false;
    }
    array_for_each (warning, &scrape.warnings)
        document_warn(reading->document, "%s", *warning);
    scrape_interval_add(&reading->input_set->scrapes, &scrape);
    return true;
}

/* trtexec's profile is benchmark results, and its layers are operations too. */
static bool read_layers(struct reading *reading, struct stream *stream, size_t order, struct error *err)
{
    struct trace trace;
    reading_start_trace(reading, &trace);
    bool ok = stream_fill_all(stream, err);
    if (ok && trtexec_layers_read(stream_window(stream), &trace))
        ok = reading_use_trace(reading, &trace, stream->path, "trtexec", order,
                               reading_hold(reading, stream->path), err);
    trace_free(&trace);
    return ok;
}

static bool read_stream(struct reading *reading, const struct format *format, struct stream *stream,
                        const struct input *input, struct error *err)
{
    struct input_set *input_set = reading->input_set;
    if (format_has_spans(format))
        return reading_read_spans(reading, format, stream, (size_t)(input - input_set->inputs.files.items),
                                  reading_hold(reading, input->path), err);
    if (format->content == CONTENT_MEDIAPIPE)
        return collect_log(reading, stream, err);
    if (reading->input_options->visit)
        return error_foreign(err, "it has no spans (read as %s)", format->id->name);
    if (format->content == CONTENT_SCRAPE)
        return read_scrape(reading, stream, err);
    if (reading->input_options->takes_layers && text_is(format->id->name, "trtexec") &&
        !read_layers(reading, stream, (size_t)(input - input_set->inputs.files.items), err))
        return false;
    if (format->results)
        return results_read(format->results, stream, input->relative_path, &input_set->results, err);
    bool ok = entries_csv_read(stream, &input_set->entries, err);
    input_set->entries_file_count += ok;
    return ok;
}

static void read_input(struct reading *reading, size_t index)
{
    const struct input *input = &reading->input_set->inputs.files.items[index];
    const struct format *format = reading->format;
    struct stream stream;
    struct error err;
    bool ok = format_open_input(&stream, input, &format, &reading->progress, &err) &&
              read_stream(reading, format, &stream, input, &err);
    stream_close(&stream);
    reading_set_outcome(reading, index, ok, &err);
}

static void report_failure(struct reading *reading, const char *message)
{
    progress_clear(&reading->progress);
    if (reading->input_options->on_failure)
        reading->input_options->on_failure(message);
    reading->input_set->failure_count++;
}

/* The files of a folder that are in no known format. They share one warning. */
struct skipped {
    size_t count;
    const char *first; /* the message of the first */
};

static void count_outcome(struct reading *reading, const struct outcome *outcome, struct skipped *skipped)
{
    if (outcome->status == READ_DONE) {
        reading->input_set->read_count++;
    } else if (outcome->status == READ_FAILED) {
        report_failure(reading, outcome->message);
    } else if (outcome->status == READ_FOREIGN) {
        if (skipped->count == 0)
            skipped->first = outcome->message;
        skipped->count++;
    }
}

/* Reads what the workers have left, and reports on every input in order. */
static void read_the_rest(struct reading *reading)
{
    struct skipped skipped = {0};
    for (size_t i = 0; i < reading->input_set->inputs.files.count; i++) {
        struct input *input = &reading->input_set->inputs.files.items[i];
        if (input->is_repeat)
            document_warn(reading->document, "%s was given more than once, and is read once", input->path);
        else if (!input->is_left_out && reading->outcomes[i].status == READ_PENDING)
            read_input(reading, i);
        input->is_skipped = reading->outcomes[i].status == READ_FOREIGN;
        count_outcome(reading, &reading->outcomes[i], &skipped);
    }
    array_for_each (outcome, &reading->elsewhere)
        count_outcome(reading, outcome, &skipped);
    if (skipped.count)
        document_warn(reading->document, "skipped %s file%s: %s%s", format_count(skipped.count).text,
                      plural(skipped.count), skipped.count > 1 ? "the first is " : "", skipped.first);
}

static void read_mediapipe_runs(struct reading *reading)
{
    size_t failure_count = 0;
    for (size_t run = 0; run < reading->logs.runs.count; run++) {
        struct trace trace;
        struct error err;
        buffer files = {0};
        reading_start_trace(reading, &trace);
        if (!mediapipe_read_run(&reading->logs, run, &trace, &files, &err) ||
            !reading_use_trace(reading, &trace, files.items, "mediapipe", run,
                               reading_hold(reading, files.items), &err)) {
            error_prefix(&err, "%s", files.items);
            report_failure(reading, err.message);
            failure_count++;
        }
        trace_free(&trace);
        array_free(&files);
    }
    /* The logs counted as read once they were collected. If none gave a run, that is taken back. */
    if (failure_count == reading->logs.runs.count)
        reading->input_set->read_count -= MIN(reading->logs.files.count, reading->input_set->read_count);
}

static void free_reading(struct reading *reading)
{
    progress_clear(&reading->progress);
    mediapipe_free(&reading->logs);
    array_for_each (held, &reading->held)
        summary_free(&held->summary);
    array_free(&reading->held);
    array_free(&reading->elsewhere);
    first_files_free(reading->visited);
    free(reading->outcomes);
}

bool input_set_find(struct input_set *input_set, const text_list *paths,
                    const struct input_options *input_options, struct document *document, struct error *err)
{
    array_for_each (path, paths) {
        if (!inputs_add(&input_set->inputs, *path, err))
            return false;
    }
    inputs_look_inside(&input_set->inputs, input_options_thread_count(input_options));
    input_set->first_path = paths->items[0];
    array_for_each (warning, &input_set->inputs.warnings)
        document_warn(document, "%s", *warning);
    captures_choose(&input_set->inputs, &document->warnings);
    rocprof_runs_choose(&input_set->inputs, &document->warnings);
    duplicates_leave_out(&input_set->inputs, &document->warnings);
    return true;
}

bool input_set_read(struct input_set *input_set, const struct input_options *input_options,
                    struct document *document, struct error *err)
{
    struct first_files visited = {0};
    struct reading reading = {input_set, input_options, .document = document, .visited = &visited,
                              .progress = progress_start(stderr)};
    if (input_options->format_name) {
        reading.format = format_named(input_options->format_name, err);
        if (!reading.format)
            return false;
    }
    reading.outcomes = memory_new(input_set->inputs.files.count, sizeof *reading.outcomes);
    bool ok = true;
    bool is_first = input_options->communicator.rank == 0;
    if (input_options->communicator.mpi)
        ok = reading_with_mpi(&reading, err);
    else if (!input_options->visit && input_set->inputs.files.count > 1)
        reading_in_parallel(&reading, 0, 1);
    if (ok && is_first) {
        reading.jobs_for_file = input_options_thread_count(input_options);
        read_the_rest(&reading);
        read_mediapipe_runs(&reading);
        ok = reading_count_once(&reading, err);
    }
    free_reading(&reading);
    if (!ok || !is_first)
        return ok;
    summary_sort_recordings(&input_set->summary);
    if (input_set->read_count + input_set->failure_count > 0)
        return true;
    const char *reason = "all its files are left out";
    if (document->warnings.count)
        reason = *array_last(&document->warnings);
    return error_set(err, "%s: nothing to read; %s", input_set->first_path, reason);
}

bool input_set_load(struct input_set *input_set, const text_list *paths,
                    const struct input_options *input_options, struct error *err)
{
    struct document notes = {0};
    bool ok = input_set_find(input_set, paths, input_options, &notes, err) &&
              input_set_read(input_set, input_options, &notes, err);
    document_free(&notes);
    return ok;
}
