#include "history/history_read.h"

#include "base/units.h"
#include "compare/intact.h"
#include "compare/traces/compare_traces.h"
#include "history/commit_paths.h"
#include "input/input_set_read.h"
#include "io/folder.h"
#include "io/sink.h"
#include "results/read/action.h"

#include <sys/stat.h>
#include <unistd.h>

/* The state of one call of history_read. */
struct reader {
    struct history *history;
    const struct history_source *source;
    const struct format *format;   /* from --input-format, or NULL */
    struct file_identity new_file; /* zero without --check */
    struct progress progress;
    struct commit_paths paths;
    size_t skipped_count;
    const char *first_skipped; /* the path and the reason */
    size_t broken_count;
    const char *first_broken;
};

static struct commit *add_commit(struct reader *reader, const struct results *results, const char *path)
{
    return history_add(reader->history, results, path, reader->source->settings);
}

static bool read_action_data(struct reader *reader, struct stream *stream, struct error *err)
{
    json_object *suites = stream_fill_all(stream, err) ? action_data_parse(stream_window(stream), err) : NULL;
    bool ok = suites != NULL;
    json_tree_for_each(suite, suites)
    {
        for (size_t i = 0; ok && i < json_tree_length(json_tree_value(suite)); i++) {
            struct results results = {.environment = json_tree_key(suite)};
            results_begin_file(&results, false);
            ok = action_data_read_entry(json_tree_at(json_tree_value(suite), i), &results, err);
            if (ok)
                add_commit(reader, &results, stream->path);
            results_free(&results);
        }
    }
    json_object_put(suites);
    return ok;
}

/* A comparison with itself gives the rows that compare would judge: the step, its stages and so on. */
static bool add_traces(struct reader *reader, const struct input_set *input_set, const char *path,
                       struct error *err)
{
    frame_latencies latencies = {0};
    frame_latencies_read(&latencies, input_set, reader->source->input_options);
    struct comparison comparison = {0};
    const struct compare_settings settings = COMPARE_DEFAULTS;
    bool ok =
        compare_check_intact(&input_set->summary, err) &&
        compare_traces(&comparison, (const struct summary *[]){&input_set->summary, &input_set->summary},
                       (frame_latencies[]){latencies, latencies}, &settings, err);
    if (ok)
        add_commit(reader, &comparison.own_results[SIDE_REF], path)->trace_path =
            arena_strdup(&reader->history->arena, path);
    comparison_free(&comparison);
    array_free(&latencies);
    return ok;
}

/* For traces, and for a folder that holds one commit. */
static bool read_input_set(struct reader *reader, const char *path, struct error *err)
{
    struct input_set input_set = {.results.assumed_unit = reader->source->settings->assumed_unit};
    bool ok = input_set_load(&input_set, &(text_list){&path, 1}, reader->source->input_options, err);
    if (!ok && input_set.failure_count == 0)
        err->is_foreign = true;
    else if (input_set.failure_count)
        ok = error_set(err, "it could not be read in full");
    else if (input_set.results.file_count)
        add_commit(reader, &input_set.results, path);
    else if (input_set.summary.recordings.count)
        ok = add_traces(reader, &input_set, path, err);
    else
        ok = error_foreign(err, "no benchmark results or traces");
    input_set_free(&input_set);
    return ok;
}

static bool read_results(struct reader *reader, const struct format *format, struct stream *stream,
                         struct error *err)
{
    struct results results = {.assumed_unit = reader->source->settings->assumed_unit};
    bool ok = results_read(format->results, stream, NULL, &results, err);
    const char *machine = commit_paths_machine(&reader->paths, stream->path);
    if (machine && results.environment)
        results.environment = arena_printf(&results.arena, "%s/%s", machine, results.environment);
    else if (machine)
        results.environment = machine;
    if (ok)
        add_commit(reader, &results, stream->path);
    results_free(&results);
    return ok;
}

static bool read_file(struct reader *reader, const char *path, struct error *err)
{
    struct stream stream;
    const struct format *format = reader->format;
    bool ok = format_open(&stream, path, &format, NULL, err);
    if (ok && format->results == &action_data_reader)
        ok = read_action_data(reader, &stream, err);
    else if (ok && format->results)
        ok = read_results(reader, format, &stream, err);
    else if (ok && !reader->format && !format_is_evident(format, stream_window(&stream)) && format->trace &&
             slice_starts_with(slice_trim(stream_window(&stream)), "{") && stream.is_last)
        ok = error_foreign(err, "not in a format that laptime reads (--help lists them)");
    else if (ok && text_is(path, "-"))
        ok = error_set(err, "a trace is read twice, so it cannot come from a pipe");
    else if (ok)
        ok = read_input_set(reader, path, err);
    stream_close(&stream);
    return ok;
}

static bool read_commit(struct reader *reader, const char *path, struct error *err)
{
    if (progress_is_due(&reader->progress))
        progress_draw(&reader->progress, "%zu commits; reading %s", reader->history->commits.count, path);
    bool ok = folder_exists(path) ? read_input_set(reader, path, err) : read_file(reader, path, err);
    if (!ok && !text_starts_with(err->message, arena_printf(&reader->history->arena, "%s: ", path)))
        error_prefix(err, "%s", path);
    return ok;
}

/* One run that died years ago must not stop every later gate, so a broken file in a folder is only a gap. */
static void read_commit_of_folder(struct reader *reader, const char *path)
{
    struct error fault = {0};
    static const char *const kept_by_asv[] = {"*/machine.json", "*/benchmarks.json"};
    if (read_commit(reader, path, &fault) ||
        (fault.is_foreign && text_matches_any(kept_by_asv, COUNT_OF(kept_by_asv), path)))
        return;
    size_t *count = fault.is_foreign ? &reader->skipped_count : &reader->broken_count;
    const char **first = fault.is_foreign ? &reader->first_skipped : &reader->first_broken;
    if ((*count)++ == 0)
        *first = arena_strdup(&reader->history->arena, fault.message);
}

static struct file_identity identity_at(const char *path)
{
    struct stat status;
    if (!path || stat(path, &status) != 0)
        return (struct file_identity){0};
    return (struct file_identity){status.st_dev, status.st_ino};
}

/* The new run may have been put beside the old ones already. */
static bool is_new_run(const struct reader *reader, const char *path)
{
    struct file_identity identity = identity_at(path);
    return identity.inode && memcmp(&identity, &reader->new_file, sizeof identity) == 0;
}

static bool read_past(struct reader *reader, struct inputs *inputs, struct error *err)
{
    const char *last = "";
    commit_paths_find(&reader->paths, inputs);
    array_for_each (input, &inputs->files) {
        const char *path = reader->paths.by_input.items[input - inputs->files.items];
        size_t count = reader->history->commits.count;
        if (text_is(path, last) || input->is_repeat || is_new_run(reader, path))
            continue;
        last = path;
        if (input->relative_path)
            read_commit_of_folder(reader, path);
        else if (!read_commit(reader, path, err))
            return false;
        if (reader->history->commits.count > count &&
            !sink_protect(reader->source->output_path, input->path, "an input", err))
            return false;
    }
    return true;
}

static void warn_of_gaps(const struct reader *reader, size_t count, const char *what, const char *first)
{
    if (count)
        document_warn(reader->source->document, "skipped %s %sfile%s: %s%s", format_count(count).text, what,
                      plural(count), count > 1 ? "the first is " : "", first);
}

static bool read_new_run(struct reader *reader, const char *path, struct error *err)
{
    struct history *history = reader->history;
    if (!read_commit(reader, path, err) || !sink_protect(reader->source->output_path, path, "an input", err))
        return false;
    if (history->commits.count != history->past_count + 1)
        return error_set(err, "%s: --check takes one run, and this holds %zu", path,
                         history->commits.count - history->past_count);
    return true;
}

bool history_read(struct history *history, const text_list *paths, const char *new_path,
                  const struct history_source *source, struct error *err)
{
    struct reader reader = {history, source, .new_file = identity_at(new_path),
                            .progress = progress_start(stderr)};
    const char *format_name = source->input_options->format_name;
    if (format_name)
        reader.format = format_named(format_name, err);
    struct inputs inputs = {0};
    bool ok = !format_name || reader.format;
    for (size_t i = 0; ok && i < paths->count; i++) {
        /* The first run that is checked has an empty folder for its past. */
        bool may_be_empty = new_path && folder_exists(paths->items[i]);
        size_t before = inputs.files.count;
        ok = inputs_add(&inputs, paths->items[i], err) ||
             (may_be_empty && inputs.files.count == before && access(paths->items[i], R_OK | X_OK) == 0);
    }
    if (ok)
        inputs_look_inside(&inputs, input_options_thread_count(source->input_options));
    ok = ok && read_past(&reader, &inputs, err);
    inputs_free(&inputs);
    history_close_past(history);
    if (ok && history->past_count == 0 && (reader.first_broken || reader.first_skipped))
        ok = error_set(err, "nothing to read; %s",
                       reader.first_broken ? reader.first_broken : reader.first_skipped);
    ok = ok && (!new_path || read_new_run(&reader, new_path, err));
    progress_clear(&reader.progress);
    commit_paths_free(&reader.paths);
    warn_of_gaps(&reader, reader.skipped_count, "", reader.first_skipped);
    warn_of_gaps(&reader, reader.broken_count, "broken ", reader.first_broken);
    history_finish(history, source->settings);
    return ok;
}
