/* laptime report: where the time went. */
#include "cli/report/report.h"

#include "cli/bundle.h"
#include "cli/verbs.h"
#include "input/copies/duplicates.h"
#include "input/overwrite.h"
#include "io/sink.h"
#include "report/charts/timeline_chart.h"
#include "report/warnings.h"
#include "results/copies.h"
#include "summary/summary_file.h"

#include <math.h>
#include <sys/stat.h>

/* Sets a bit for each layer that is named, or every bit if none is. */
static bool parse_layers(const text_list *names, unsigned *layers, struct error *err)
{
    *layers = names->count ? 0 : ~0U;
    array_for_each (name, names) {
        struct spelling spelling = {.typed = *name};
        enum layer layer = 0;
        for (; layer < LAYER_COUNT && !text_is(*name, layer_name(layer)); layer++)
            spelling_offer(&spelling, layer_name(layer));
        if (layer == LAYER_COUNT)
            return error_set(err, "no layer \"%s\"; %s", *name,
                             spelling_hint(&spelling, "--view ops --cols layer,name shows them").text);
        *layers |= 1U << layer;
    }
    return true;
}

static bool is_xla(const struct report *report)
{
    return text_is(report->output.format.name, "xla");
}

static bool is_folded(const struct report *report)
{
    return text_is(report->output.format.name, "folded");
}

static bool is_mediapipe(const struct report *report)
{
    return text_is(report->output.format.name, "mediapipe");
}

static bool check_views(const struct report *report, struct error *err)
{
    static const char *const xla_views[] = {"categories", "ops", "none", NULL};
    text_list known = {0};
    for (const struct view *view = views; view->name; view++)
        array_push(&known, view->name);
    for_each (view, replay_view_names, REPLAY_VIEW_COUNT)
        array_push(&known, view->name);
    array_push(&known, "benchmarks");
    array_push(&known, "metrics");
    if (report->view.is_for_people)
        array_push(&known, "overview");
    array_push(&known, NULL);
    bool ok = output_check_views(&report->output, &report->options.output,
                                 is_xla(report) ? xla_views : known.items, err);
    array_free(&known);
    return ok;
}

static void choose_view_options(struct report *report)
{
    const struct output_options *options = &report->options.output;
    report->view.is_for_people = report->output.format.is_for_people;
    report->view.shows_all = options->shows_all;
    report->view.keeps_full_names = options->keeps_full_names;
    report->view.has_choices = output_has_choices(options);
}

/* Whether the output, or the bundle, will need the parts of a summary that are made only for this view. */
static bool is_wanted(const struct report *report, const char *view)
{
    return report->options.bundle_folder || text_list_has(&report->options.output.views, view);
}

/* Some parts of a summary cost time or memory, and are made only for the output that shows them. */
static bool choose_parts(struct report *report, struct error *err)
{
    const struct report_options *options = &report->options;
    const text_list *asked = &options->output.views;
    struct summary_parts *parts = &report->input_options.parts;
    parts->tree = is_folded(report) || report->output.format.draws || is_wanted(report, "tree");
    parts->predictions = true;
    parts->dependencies = options->what_ifs.count > 0;
    for_each (view, replay_view_names, REPLAY_VIEW_COUNT)
        parts->dependencies |= text_list_has(asked, view->name);
    if (parts->dependencies && (options->uses_mpi || !report->output.format.render))
        return error_set(err, "--what-if and the critical path do not work with %s%s",
                         options->uses_mpi ? "--enable-mpi" : "--format ",
                         options->uses_mpi ? "" : report->output.format.name);
    array_for_each (text, &options->peaks) {
        if (!peaks_parse(&parts->peaks, *text, err))
            return false;
    }
    array_for_each (text, &options->what_ifs) {
        array_push(&report->what_ifs, (struct what_if){0});
        if (!changes_parse(&report->document.arena, *text, array_last(&report->what_ifs), err))
            return false;
    }
    return true;
}

static bool apply_options(struct report *report, struct error *err)
{
    struct report_options *options = &report->options;
    options->output.is_relayed = options->uses_mpi;
    options->output.reads_results = true;
    if (!output_open(&report->output, &options->output, (const char *[]){"xla", "mediapipe", "folded", NULL},
                     err) ||
        !scope_parse(&report->input_options.scope, &options->scope, err))
        return false;
    choose_view_options(report);
    report->input_options.takes_scrapes = true;
    report->input_options.takes_layers = true;
    report->input_options.jobs = options->jobs;
    report->input_options.on_failure = output_note;
    report->input_options.format_name = options->input_format;
    report->input_options.keeps_all_shapes = is_wanted(report, "shapes");
    if (!choose_parts(report, err))
        return false;
    if (is_folded(report) && options->output.views.count)
        return error_set(
            err, "--format folded writes the tree, so --view does not apply; --layer picks the layer");
    if (options->is_compact && !is_mediapipe(report))
        return error_set(err, "--compact needs --format mediapipe");
    if (is_mediapipe(report) && options->output.views.count)
        return error_set(err, "--format mediapipe has one table, so --view does not apply");
    return parse_layers(&options->layers, &report->view.layers, err) &&
           (is_mediapipe(report) || check_views(report, err));
}

static bool check_save_path(const struct report *report, struct error *err)
{
    const char *path = report->options.save_path;
    if (path && report->output.path && sink_would_replace(path, report->output.path))
        return error_set(err, "--save and -o name the same file");
    struct stat file;
    if (path && (slice_ends_with(slice_of(path), "/") || (stat(path, &file) == 0 && S_ISDIR(file.st_mode))))
        return error_set(
            err, "%s is a folder, and --save writes one file, the summary; record keeps traces in --traces",
            path);
    return overwrite_check(path, 0, err);
}

bool report_prepare(struct report *report, struct error *err)
{
    return apply_options(report, err) && check_save_path(report, err) &&
           bundle_prepare(report->options.bundle_folder, err);
}

static bool save(const struct report *report, struct error *err)
{
    const char *path = report->options.save_path;
    if (report->input_set.summary.recordings.count == 0)
        return error_set(err, "--save needs traces");
    /* A baseline that lacks a rank must not pass for a whole one. */
    if (report->input_set.failure_count)
        return error_set(err, "%s is not written, since not every input could be read", path);
    return summary_save(&report->input_set.summary, path, err);
}

static bool write_report(struct report *report, struct error *err)
{
    if (report->input_set.entries_file_count || is_xla(report))
        return report_write_xla(report, err);
    if (is_mediapipe(report))
        return report_write_mediapipe(report, err);
    if (is_folded(report))
        return report_write_folded(report, err);
    return report_write_tables(report, err);
}

static bool render_for_bundle(void *verb, const struct output_options *options, struct output *output,
                              struct document *document, struct error *err)
{
    struct report form = *(struct report *)verb;
    form.options.output = *options;
    form.output = *output;
    form.document = *document;
    choose_view_options(&form);
    bool ok = write_report(&form, err);
    *document = form.document;
    return ok;
}

/* `warnings` are those of the inputs, without any that the main output has added. */
static bool write_bundle(struct report *report, const text_list *warnings, struct error *err)
{
    text_list others = {0};
    for (const struct view *view = views; report->input_set.summary.recordings.count && view->name; view++) {
        if (report->output.format.render != render_json || !document_table(&report->document, view->name))
            array_push(&others, view->name);
    }
    for (size_t i = 0; report->input_options.parts.dependencies && i < REPLAY_VIEW_COUNT; i++)
        array_push(&others, replay_view_names[i].name);
    bool ok = bundle_write(report->options.bundle_folder, &report->options.output, &others, warnings,
                           render_for_bundle, report, err);
    array_free(&others);
    return ok;
}

bool report_run(struct report *report, text_list *paths, struct error *err)
{
    struct input_set *input_set = &report->input_set;
    array_for_each (path, &report->options.log_files)
        array_push(paths, *path);
    if (paths->count == 0)
        return error_set(err, "report needs a file, a folder or -; see laptime report --help");
    if (!report_prepare(report, err) ||
        (report->options.uses_mpi && !communicator_join(&report->input_options.communicator, err)) ||
        !input_set_find(input_set, paths, &report->input_options, &report->document, err))
        return false;
    if (report->output.format.draws || report->options.bundle_folder)
        report->input_options.parts.timeline_slices =
            timeline_chart_slices_for(input_set->inputs.files.count);
    if (!input_set_read(input_set, &report->input_options, &report->document, err))
        return false;
    /* Only the first MPI process writes. If nothing was read, each failure has been reported. */
    if (report->input_options.communicator.rank > 0 || input_set->read_count == 0)
        return true;
    if (!input_set_protect(input_set, report->output.path, err) ||
        !input_set_protect(input_set, report->options.save_path, err) ||
        (input_set->failure_count && !sink_allow_partial(report->output.path, err)))
        return false;
    results_drop_copies(&input_set->results);
    input_set->summary.given_peaks = report->input_options.parts.peaks;

    if (input_set->scrapes.count == input_set->read_count && !report->output.format.render)
        return error_set(err, "--format %s does not apply to a scrape of metrics",
                         report->output.format.name);
    if (input_set->failure_count)
        document_warn(&report->document, "%zu file%s could not be read; this report covers the rest",
                      input_set->failure_count, plural(input_set->failure_count));
    warnings_add_damage(&report->document, &input_set->summary);
    duplicates_warn_of_copies(&report->document, &input_set->summary);
    warnings_add(&report->document, &input_set->summary);
    size_t warning_count = report->document.warnings.count;
    if (!write_report(report, err) ||
        !write_bundle(report, &(text_list){report->document.warnings.items, warning_count}, err))
        return false;

    /* The summary comes first, so that a closed pipe does not cost it. If it fails, the report is still
     * written. */
    struct error unsaved;
    bool is_saved = !report->options.save_path || save(report, &unsaved);
    if (!output_commit(&report->output, &report->document, err))
        return false;
    if (!is_saved)
        return error_set(err, "%s", unsaved.message);
    return true;
}

void report_free(struct report *report)
{
    document_free(&report->document);
    array_free(&report->what_ifs);
    input_set_free(&report->input_set);
    scope_free(&report->input_options.scope);
    output_free(&report->output);
}

int report_main(int argc, char **argv)
{
    struct report report = {.options.xla.total = NAN};
    struct command_line line = {0};
    struct error err;
    bool ok = options_parse(report_option_groups, &report.options, argc, argv, &line, &err);
    if (ok && line.wants_help)
        report_options_write_help(stdout);
    else if (ok)
        ok = report_run(&report, &line.operands, &err);
    enum exit_status status = EXIT_DONE;
    if (!ok)
        status = output_error(&err);
    else if (report.input_set.failure_count)
        status = EXIT_BAD_INPUT;

    communicator_leave(&report.input_options.communicator, !report.input_set.has_exchanged, (int)status);
    report_free(&report);
    options_free(report_option_groups, &report.options, &line);
    return (int)status;
}
