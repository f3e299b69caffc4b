/* laptime compare: did the change really make it slower? */
#include "cli/compare/compare.h"

#include "base/interrupt.h"
#include "cli/bundle.h"
#include "cli/compare/record_compare.h"
#include "cli/verbs.h"
#include "compare/intact.h"
#include "compare/run/run_folder.h"
#include "compare/run/shell.h"
#include "compare/traces/compare_traces.h"
#include "input/input_set_read.h"
#include "io/sink.h"
#include "report/warnings.h"
#include "results/copies.h"
#include "summary/summary_file.h"

#include <sys/stat.h>

/* --run saw each of its runs happen, so they are separate however alike they are. */
static bool are_saved_runs(const struct compare *compare, const struct input_set *input_set)
{
    array_for_each (input, &input_set->inputs.files) {
        if (!run_folder_is_run(input->path))
            return false;
    }
    return compare->options.settings.is_paired;
}

static bool read_side(struct compare *compare, enum side side, struct error *err)
{
    struct input_set *input_set = &compare->input_sets[side];
    const text_list *paths = &compare->options.files[side];
    input_set->results.assumed_unit = compare->options.settings.assumed_unit;
    if (!input_set_find(input_set, paths, &compare->input_options, &compare->document, err) ||
        !compare_check_archives(&input_set->inputs, err) ||
        !input_set_read(input_set, &compare->input_options, &compare->document, err))
        return false;
    if (input_set->failure_count)
        return error_set(err, "nothing is compared, since %s could not be read in full", side_name(side));
    if (input_set->results.file_count + input_set->summary.recordings.count == 0)
        return error_set(err, "%s: no benchmark results or traces", paths->items[0]);
    if (input_set->results.file_count && input_set->read_count > input_set->results.file_count)
        document_warn(&compare->document,
                      "%s also holds files that are not benchmark results; they are not compared",
                      side_name(side));
    if (!are_saved_runs(compare, input_set))
        results_drop_copies(&input_set->results);
    return compare_check_intact(&input_set->summary, err) &&
           input_set_protect(input_set, compare->output.path, err);
}

static bool compare_summaries(struct compare *compare, struct error *err)
{
    const struct summary *sides[] = {&compare->input_sets[SIDE_REF].summary,
                                     &compare->input_sets[SIDE_CMP].summary};
    for (enum side side = SIDE_REF; side < SIDE_COUNT; side++) {
        if (compare->input_sets[side].results.file_count)
            return error_set(err, "%s holds benchmark results and %s traces, which cannot be compared",
                             side_name(side), side_name(!side));
    }
    warnings_add_damage(&compare->document, sides[SIDE_REF]);
    warnings_add_damage(&compare->document, sides[SIDE_CMP]);
    frame_latencies latencies[SIDE_COUNT] = {0};
    for (enum side side = SIDE_REF; side < SIDE_COUNT; side++)
        frame_latencies_read(&latencies[side], &compare->input_sets[side], &compare->input_options);
    bool ok = compare_traces(&compare->comparison, sides, latencies, &compare->options.settings, err);
    array_free(&latencies[SIDE_REF]);
    array_free(&latencies[SIDE_CMP]);
    return ok;
}

/* For --run: a saved run is the summary of the traces that its command wrote. */
static bool save_summary(void *context, const char *traces, const char *path, struct error *err)
{
    struct compare *compare = context;
    struct input_set input_set = {0};
    bool ok = input_set_load(&input_set, &(text_list){&traces, 1}, &compare->input_options, err);
    if (ok && (input_set.failure_count || input_set.summary.recordings.count == 0))
        ok = error_set(err, "%s: not a readable trace", traces);
    ok = ok && compare_check_intact(&input_set.summary, err) && summary_save(&input_set.summary, path, err);
    input_set_free(&input_set);
    return ok;
}

/* A program, or several words that name no file. */
static bool is_like_command(const char *operand)
{
    struct stat file;
    if (stat(operand, &file) != 0)
        return strchr(operand, ' ') != NULL;
    return S_ISREG(file.st_mode) && file.st_mode & S_IXUSR;
}

static bool compare_files(struct compare *compare, struct error *err)
{
    if (!read_side(compare, SIDE_REF, err) || !read_side(compare, SIDE_CMP, err)) {
        if (!compare->input_sets[SIDE_REF].read_count &&
            is_like_command(compare->options.files[SIDE_REF].items[0])) {
            struct error cause = *err;
            error_format(err, "%s; if REF and CMP are commands, add --run", cause.message);
        }
        return false;
    }
    if (compare->input_sets[SIDE_REF].results.file_count == 0 ||
        compare->input_sets[SIDE_CMP].results.file_count == 0)
        return compare_summaries(compare, err);
    const struct results *sides[] = {&compare->input_sets[SIDE_REF].results,
                                     &compare->input_sets[SIDE_CMP].results};
    if (compare->options.settings.is_paired && sides[SIDE_REF]->file_count != sides[SIDE_CMP]->file_count)
        return error_set(err, "--paired needs as many files on each side, but ref has %zu and cmp has %zu",
                         sides[SIDE_REF]->file_count, sides[SIDE_CMP]->file_count);
    return compare_results(&compare->comparison, sides, &compare->options.settings, err);
}

/* The output must not replace a file that a command reads or writes. */
static bool protect_named_files(struct compare *compare, struct error *err)
{
    text_list paths = {0};
    for (enum side side = SIDE_REF; side < SIDE_COUNT; side++)
        shell_list_paths(&compare->document.arena, compare->experiment.commands[side].text, &paths);
    bool ok = true;
    for (size_t i = 0; ok && i < paths.count; i++)
        ok = sink_protect(compare->output.path, paths.items[i], "named in a command", err);
    array_for_each (path, &compare->options.results_files)
        ok = ok && sink_protect(compare->output.path, *path, "the --results-file", err);
    array_free(&paths);
    return ok;
}

static bool compare_commands(struct compare *compare, struct error *err)
{
    struct compare_options *options = &compare->options;
    struct experiment *experiment = &compare->experiment;
    const text_list *files = &options->results_files;
    for (enum side side = SIDE_REF; side < SIDE_COUNT; side++) {
        struct command *command = &experiment->commands[side];
        command->text = options->files[side].items[0];
        command_secrets_find(&experiment->arena, command->text, &experiment->secrets);
        /* One --results-file serves both commands. */
        if (files->count)
            command->results_path = files->items[side % files->count];
    }
    if (!protect_named_files(compare, err))
        return false;
    for (enum side side = SIDE_REF; options->records && side < SIDE_COUNT; side++) {
        const char **text = &experiment->commands[side].text;
        *text = record_compare_command(&compare->document.arena, options, *text, err);
        if (!*text)
            return false;
    }
    experiment->save_summary = save_summary;
    experiment->context = compare;
    experiment->folder = options->save_folder;
    experiment->budget_ns = options->budget_ns;
    if (!experiment_run(experiment, &options->settings, &compare->comparison, err))
        return false;
    const char *interruption = experiment_interruption(experiment);
    if (interruption)
        document_warn(&compare->document, "%s after %zu pair%s", interruption, experiment->pairs,
                      plural(experiment->pairs));
    return true;
}

static bool render_for_bundle(void *verb, const struct output_options *options, struct output *output,
                              struct document *document, struct error *err)
{
    struct compare form = *(struct compare *)verb;
    form.options.output = *options;
    form.output = *output;
    form.document = *document;
    bool ok = compare_write(&form, err);
    *document = form.document;
    return ok;
}

static bool run(struct compare *compare, struct command_line *line, struct error *err)
{
    static const char *const views[] = {"comparisons", "causes", "kinds", "memory_causes", NULL};
    struct compare_options *options = &compare->options;
    compare->input_options.on_failure = output_note;
    compare->input_options.format_name = options->input_format;
    options->output.reads_results = true;
    if (!record_compare_check(options, err) || !compare_options_finish(options, line, err) ||
        !scope_parse(&compare->input_options.scope, &options->scope, err) ||
        !output_open(&compare->output, &options->output, (const char *[]){"nvbench", NULL}, err) ||
        !output_check_views(&compare->output, &options->output, views, err) ||
        !bundle_prepare(options->bundle_folder, err))
        return false;
    bool ok;
    if (options->runs_commands)
        ok = compare_commands(compare, err);
    else
        ok = compare_files(compare, err);
    if (!ok)
        return false;

    array_for_each (warning, &compare->comparison.warnings)
        document_warn(&compare->document, "%s", *warning);
    compare->has_failed_gate = gate_count(&options->gate, &compare->comparison) > 0;
    return bundle_write(options->bundle_folder, &options->output, NULL, &compare->document.warnings,
                        render_for_bundle, compare, err) &&
           compare_write(compare, err) && output_commit(&compare->output, &compare->document, err);
}

int compare_main(int argc, char **argv)
{
    struct compare compare = {.options.settings = COMPARE_DEFAULTS};
    struct command_line line = {0};
    struct error err;
    bool ok = options_parse(compare_option_groups, &compare.options, argc, argv, &line, &err);
    if (ok && line.wants_help)
        compare_options_write_help(stdout);
    else if (ok)
        ok = run(&compare, &line, &err);
    if (!ok && compare.experiment.pairs)
        error_prefix(&err, "the runs are in %s, but there is no report", compare.experiment.folder);
    int status = EXIT_DONE;
    if (!ok)
        status = (int)output_error(&err);
    else if (compare.has_failed_gate)
        status = (int)output_gate_failed(&compare.output);

    document_free(&compare.document);
    comparison_free(&compare.comparison);
    scope_free(&compare.input_options.scope);
    experiment_free(&compare.experiment);
    input_set_free(&compare.input_sets[SIDE_REF]);
    input_set_free(&compare.input_sets[SIDE_CMP]);
    output_free(&compare.output);
    compare_settings_free(&compare.options.settings);
    options_free(compare_option_groups, &compare.options, &line);
    /* An experiment that was cut short has not passed. */
    if (interrupt_signal() && status != EXIT_GATE_FAILED)
        return EXIT_SIGNAL_BASE + interrupt_signal();
    return status;
}
