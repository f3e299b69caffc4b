#include "analysis/summarize.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/reading.h"
#include "read/captures.h"
#include "read/metrics/scrape.h"
#include "read/twins.h"

#define FIELD(name) offsetof(struct scope_options, name)

const struct option_row scope_option_rows[] = {
    {"steps", 0, OPTION_LIST, FIELD(steps), "A-B,C", "only these steps, by number; 2- is all from step 2"},
    {"step-name", 0, OPTION_TEXT, FIELD(step_name), "NAME",
     "take the spans of this name, with * and ?, for the steps"},
    {"time", 0, OPTION_TEXT, FIELD(time), "A-B", "only this time from the first span's start, as in 1.5s-2s"},
    {"thread", 0, OPTION_LIST, FIELD(threads), "A,B",
     "only these threads, by id or name, and what they launched"},
    {"device", 0, OPTION_LIST, FIELD(devices), "A,B", "only these devices"},
    {0},
};

static void start_trace(const struct reading *reading, struct trace *trace)
{
    trace_init(trace);
    trace->wants_tree = reading->gathering->wants_tree;
    trace->keeps_all_shapes = reading->gathering->keeps_all_shapes;
}

static bool use_trace(const struct reading *reading, struct trace *trace, const char *file,
                      const char *format, size_t order, struct summary *into, struct error *err)
{
    const struct gathering *gathering = reading->gathering;
    if (!trace_check_strings(trace, err) || !scope_apply(&gathering->scope, trace, err))
        return false;
    if (gathering->visit)
        return gathering->visit(gathering->context, trace, file, err);
    struct summary summary = {0};
    buffer scope = {0};
    scope_describe(&gathering->scope, &scope);
    bool ok = summarize(trace, file, format, &summary, err);
    summary.recordings.items[0].scope = buffer_finish(&scope, &summary.arena);
    summary.recordings.items[0].order = (int64_t)order;
    ok = ok && summary_merge(into, &summary, err);
    summary_free(&summary);
    return ok;
}

/* The spans are gone, so a summary takes no choice but the one that it was saved with. */
static bool read_summary(const struct reading *reading, struct stream *stream, size_t order,
                         struct summary *into, struct error *err)
{
    struct summary summary = {0};
    buffer scope = {0};
    scope_describe(&reading->gathering->scope, &scope);
    bool ok = reading->gathering->visit ? error_foreign(err, "a summary has no spans")
                                        : format_read_summary(stream, (int64_t)order, &summary, err);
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

bool reading_read_spans(const struct reading *reading, const struct format *format, struct stream *stream,
                        size_t order, struct summary *into, struct error *err)
{
    if (format->is_summary)
        return read_summary(reading, stream, order, into, err);
    struct trace trace;
    start_trace(reading, &trace);
    bool ok = format->read_trace(stream, &trace, err) &&
              use_trace(reading, &trace, stream->path, format->name, order, into, err);
    trace_free(&trace);
    return ok;
}

void reading_note(struct reading *reading, size_t index, bool ok, const struct error *err)
{
    const struct input *input = &reading->haul->inputs.files.items[index];
    reading->outcomes[index] =
        ok ? (struct outcome){"", FATE_READ}
           : (struct outcome){arena_printf(&reading->document->arena, "%s: %s",
                                           text_is(input->path, "-") ? "standard input" : input->path,
                                           err->message),
                              input->relative_path && err->is_foreign ? FATE_FOREIGN : FATE_FAILED};
}

static bool collect_log(struct reading *reading, struct stream *stream, struct error *err)
{
    const char *twin = NULL;
    bool ok = mediapipe_collect(&reading->logs, stream, &twin, err);
    if (twin)
        document_warn(reading->document, "%s has the same bytes as %s, and is read once", stream->path, twin);
    return ok;
}

static bool read_scrape(struct reading *reading, struct stream *stream, struct error *err)
{
    if (!reading->gathering->takes_scrapes)
        return error_foreign(err, "a scrape of metrics; laptime report A B says what happened between two");
    struct scrape scrape = {0};
    if (!scrape_read(stream, &scrape, err)) {
        scrape_free(&scrape);
        return false;
    }
    array_for_each (warning, &scrape.warnings)
        document_warn(reading->document, "%s", *warning);
    array_push(&reading->haul->scrapes, scrape);
    return true;
}

static bool read_stream(struct reading *reading, const struct format *format, struct stream *stream,
                        const struct input *input, struct error *err)
{
    struct haul *haul = reading->haul;
    if (format_has_spans(format))
        return reading_read_spans(reading, format, stream, (size_t)(input - haul->inputs.files.items),
                                  &haul->summary, err);
    if (format->is_mediapipe)
        return collect_log(reading, stream, err);
    if (reading->gathering->visit)
        return error_foreign(err, "it has no spans (read as %s)", format->name);
    if (format->is_scrape)
        return read_scrape(reading, stream, err);
    if (format_has_results(format))
        return format_read_results(format, stream, input->relative_path, &haul->results, err);
    bool ok = format->read_entries(stream, &haul->entries, err);
    haul->entries_file_count += ok;
    return ok;
}

static void read_input(struct reading *reading, size_t index)
{
    const struct input *input = &reading->haul->inputs.files.items[index];
    const struct format *format = reading->format;
    struct stream stream;
    struct error err;
    bool ok = format_open(&stream, input->path, &format, &reading->progress, &err) &&
              read_stream(reading, format, &stream, input, &err);
    stream_close(&stream);
    reading_note(reading, index, ok, &err);
}

static void report_failure(struct reading *reading, const char *message)
{
    progress_clear(&reading->progress);
    output_note(message);
    reading->haul->failure_count++;
}

struct skipped {
    size_t count;
    const char *first;
};

static void take_in(struct reading *reading, const struct outcome *outcome, struct skipped *skipped)
{
    reading->haul->read_count += outcome->fate == FATE_READ;
    if (outcome->fate == FATE_FOREIGN && skipped->count++ == 0)
        skipped->first = outcome->message;
    if (outcome->fate == FATE_FAILED)
        report_failure(reading, outcome->message);
}

static void read_the_rest(struct reading *reading)
{
    struct skipped skipped = {0};
    for (size_t i = 0; i < reading->haul->inputs.files.count; i++) {
        struct input *input = &reading->haul->inputs.files.items[i];
        if (input->is_repeat)
            document_warn(reading->document, "%s was given more than once, and is read once", input->path);
        else if (!input->is_left_out && reading->outcomes[i].fate == FATE_UNREAD)
            read_input(reading, i);
        input->is_skipped = reading->outcomes[i].fate == FATE_FOREIGN;
        take_in(reading, &reading->outcomes[i], &skipped);
    }
    array_for_each (outcome, &reading->elsewhere)
        take_in(reading, outcome, &skipped);
    if (skipped.count)
        document_warn(reading->document, "skipped %s file%s: %s%s", format_count(skipped.count).text,
                      plural(skipped.count), skipped.count > 1 ? "the first is " : "", skipped.first);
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
            !use_trace(reading, &trace, files.items, "mediapipe", run, &reading->haul->summary, &err)) {
            error_prefix(&err, "%s", files.items);
            report_failure(reading, err.message);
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
    twins_leave_out(&haul->inputs, &document->warnings);
    return true;
}

bool haul_read(struct haul *haul, const struct gathering *gathering, struct document *document,
               struct error *err)
{
    struct reading reading = {haul, gathering, .document = document, .progress = progress_start(stderr)};
    if (gathering->format_name && !(reading.format = format_named(gathering->format_name, err)))
        return false;
    reading.outcomes = memory_new(haul->inputs.files.count, sizeof *reading.outcomes);
    bool ok = !gathering->team.mpi || reading_with_team(&reading, err), is_first = gathering->team.rank == 0;
    if (!gathering->team.mpi && !gathering->visit && haul->inputs.files.count > 1)
        reading_in_parallel(&reading, 0, 1);
    if (ok && is_first) {
        read_the_rest(&reading);
        read_runs(&reading);
    }
    progress_clear(&reading.progress);
    mediapipe_free(&reading.logs);
    array_free(&reading.elsewhere);
    free(reading.outcomes);
    if (!ok || !is_first)
        return ok;
    summary_sort_recordings(&haul->summary);
    if (haul->read_count + haul->failure_count == 0)
        return error_set(err, "%s: nothing to read; %s", haul->first_path,
                         document->warnings.count ? *array_last(&document->warnings)
                                                  : "all its files are left out");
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
    array_for_each (scrape, &haul->scrapes)
        scrape_free(scrape);
    array_free(&haul->scrapes);
}
