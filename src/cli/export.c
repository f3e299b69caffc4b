/* laptime export: writes every span of some traces, for a viewer or a query engine. */
#include "analysis/summarize.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/scope_flags.h"
#include "cli/verbs.h"
#include "export/spans.h"
#include "input/input_set_read.h"
#include "input/overwrite.h"
#include "io/sink.h"
#include "report/warnings.h"
#include "trace/kinds/kinds.h"
#include "trace/steps/steps.h"

#include <unistd.h>

struct export_options {
    const char *path;
    const char *format;
    const char *input_format;
    struct scope_options scope;
};

#define FIELD(name) offsetof(struct export_options, name)

static const struct option_row rows[] = {
    {"output", 'o', OPTION_TEXT, FIELD(path), "FILE",
     "write here; the extension picks the format, and .gz after it compresses"},
    {"format", 0, OPTION_TEXT, FIELD(format), "NAME",
     "json (a Chrome trace, the default), perfetto, sqlite, csv or jsonl"},
    {"input-format", 0, OPTION_TEXT, FIELD(input_format), "NAME",
     "such as chrome or xplane, instead of judging by content"},
    {0},
};

static const struct option_group groups[] = {
    {"Options", rows, 0},
    {"Part of a trace", scope_option_rows, FIELD(scope)},
    {0},
};

static const struct span_format *const formats[] = {&spans_as_chrome, &spans_as_perfetto, &spans_as_sqlite,
                                                    &spans_as_csv, &spans_as_json_lines};

/* One run of the command. export_main owns it. */
struct job {
    struct export_options options;
    const struct span_format *format;
    struct input_options input_options;
    struct input_set input_set;
    struct document document; /* holds the warnings, and no table */
    struct span_writer writer;
    struct summary damage; /* each recording with only its damage and warnings */
    int64_t span_count;
    bool has_failed;      /* writing has failed, as opposed to reading an input */
    struct error failure; /* why writing failed */
};

static void write_help(FILE *out)
{
    fputs("Usage: laptime export [OPTION]... FILE... -o OUT\n"
          "Write every span of any trace, for Perfetto, DuckDB or Spark. Damage is repaired, and metadata\n"
          "that laptime does not know is left behind.\n\n"
          "Examples:\n"
          "  laptime export logdir/ -o trace.pftrace                 a JAX profile, for Perfetto\n"
          "  laptime export huge.json.gz --steps 10-12 -o small.json three steps that a viewer can open\n"
          "  laptime export run.sqlite -o spans.csv                  one row for each span\n",
          out);
    options_write_help(groups, NULL, out);
}

static bool is_compressed(const char *path)
{
    return path && text_matches("*.gz", path);
}

/* As span_format lists it, with a dot before and a space after. */
static const char *wanted_extension(struct arena *arena, const char *format_name, const char *path)
{
    if (format_name && text_is(format_name, "chrome"))
        return ".json ";
    if (format_name)
        return arena_printf(arena, ".%s ", format_name);
    if (!path)
        return ".json ";
    size_t length = strlen(path);
    if (is_compressed(path))
        length -= strlen(".gz");
    const char *dot = memrchr(path, '.', length);
    if (!dot || strchr(dot, '/'))
        return ".json ";
    return arena_printf(arena, "%.*s ", (int)(path + length - dot), dot);
}

static bool choose_format(struct job *job, const char *path, struct error *err)
{
    const char *name = job->options.format;
    const char *extension = wanted_extension(&job->document.arena, name, path);
    struct spelling spelling = {.typed = name ? name : ""};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        job->format = formats[i];
        if (strcasestr(formats[i]->extensions, extension))
            return true;
        spelling_offer(&spelling, formats[i]->name);
    }
    if (name)
        return error_set(err, "no format \"%s\"; %s", name,
                         spelling_hint(&spelling, "--help lists them").text);
    return error_set(
        err,
        "%s: no format has that extension; use .json, .pftrace, .sqlite, .csv or .jsonl, or give --format",
        path);
}

struct step_finder {
    const struct trace *trace;
    struct step_index index;
};

static int64_t step_of(void *context, const struct track *track, const struct span *span)
{
    struct step_finder *finder = context;
    uint32_t step = steps_find(&finder->index, finder->trace, track, span);
    if (step == NO_STEP)
        return NO_VALUE;
    return finder->index.steps.items[step].number;
}

/* A failure to write is kept in the job. Returned, it would be blamed on the input file. */
static bool add_trace(void *context, struct trace *trace, const char *file, struct error *err)
{
    /* The export would have a sound checksum, or none, and so hide the fault. */
    if (trace->damage.kinds[DAMAGE_CORRUPT_COMPRESSION].count)
        return error_set(
            err, "the compressed data is corrupt, so any figure may be wrong; to export it regardless: "
                 "gzip -dc FILE | laptime export - (or zstd -dc)");
    struct job *job = context;
    struct step_finder finder = {trace};
    steps_index(trace, &finder.index);
    enum kind *kinds = kinds_classify(trace);
    struct labelled_trace labelled = {file, trace, kinds, step_of, &finder};
    if (!job->has_failed)
        job->has_failed = !job->format->add(&job->writer, &labelled, &job->failure);
    job->writer.trace_count++;
    job->span_count += trace->span_count;
    summarize_header(trace, file, "", &job->damage);
    free(kinds);
    steps_free(&finder.index);
    return true;
}

static bool write_spans(struct job *job, struct sink *sink, struct error *err)
{
    job->writer = (struct span_writer){sink->out, sink_temporary_path(sink)};
    size_t input_count = 0;
    array_for_each (input, &job->input_set.inputs.files)
        input_count += !input->is_left_out && !input->is_repeat;
    job->writer.has_several = input_count > 1;
    if (job->format->needs_path && (!job->writer.path || is_compressed(sink->path)))
        return error_set(err, "%s needs a plain file: give -o FILE.%s", job->format->name, job->format->name);

    job->has_failed = !job->format->begin(&job->writer, &job->failure);
    bool ok = job->has_failed || input_set_read(&job->input_set, &job->input_options, &job->document, err);
    struct error ignored; /* the first failure is the one to report */
    if (!job->format->end(&job->writer, job->has_failed ? &ignored : &job->failure) || job->has_failed)
        return error_set(err, "%s: %s", sink->path ? sink->path : "standard output", job->failure.message);
    return ok;
}

/* `path` is NULL for standard output. */
static void report_export(struct job *job, const char *path)
{
    bool has_traces = job->writer.trace_count > 0;
    warnings_add_damage(&job->document, &job->damage);
    if (has_traces && job->input_set.failure_count)
        document_warn(&job->document, "%zu file%s could not be read; the export holds the rest",
                      job->input_set.failure_count, plural(job->input_set.failure_count));
    output_warn(&job->document);
    if (has_traces && path && isatty(STDERR_FILENO))
        output_note(arena_printf(&job->document.arena, "wrote %s span%s to %s",
                                 format_count((uint64_t)job->span_count).text,
                                 plural((size_t)job->span_count), path));
}

static bool run(struct job *job, const text_list *paths, struct error *err)
{
    const struct export_options *options = &job->options;
    const char *path = options->path;
    if (path && text_is(path, "-"))
        path = NULL;
    if (paths->count == 0)
        return error_set(err, "export needs a file, a folder or -; see laptime export --help");
    if (!options->path && isatty(STDOUT_FILENO))
        return error_set(err, "export needs -o FILE, or a pipe");
    job->input_options =
        (struct input_options){options->input_format, .keeps_all_shapes = true, .visit = add_trace,
                               .on_failure = output_note, .context = job};
    struct sink sink;
    if (!choose_format(job, path, err) || !scope_parse(&job->input_options.scope, &options->scope, err) ||
        !input_set_find(&job->input_set, paths, &job->input_options, &job->document, err) ||
        !input_set_protect(&job->input_set, path, err) || !overwrite_check(path, 0, err) ||
        !sink_open(&sink, path, is_compressed(path), err))
        return false;

    bool is_written = write_spans(job, &sink, err);
    if (is_written && job->input_set.failure_count && job->writer.trace_count > 0)
        is_written = sink_allow_partial(path, err);
    bool is_closed = sink_close(&sink, is_written && job->writer.trace_count > 0, err);
    if (!is_written || !is_closed)
        return false;
    report_export(job, path);
    return true;
}

int export_main(int argc, char **argv)
{
    struct job job = {0};
    struct command_line line = {0};
    struct error err;
    bool ok = options_parse(groups, &job.options, argc, argv, &line, &err);
    if (ok && line.wants_help)
        write_help(stdout);
    else if (ok)
        ok = run(&job, &line.operands, &err);
    enum exit_status status = EXIT_DONE;
    if (!ok)
        status = output_error(&err);
    else if (job.input_set.failure_count)
        status = EXIT_BAD_INPUT;

    summary_free(&job.damage);
    document_free(&job.document);
    input_set_free(&job.input_set);
    scope_free(&job.input_options.scope);
    options_free(groups, &job.options, &line);
    return (int)status;
}
