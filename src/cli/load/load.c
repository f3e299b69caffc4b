/* laptime load: runs a session, prints what it measures as it goes, and writes the results. */
#include "base/interrupt.h"
#include "cli/bundle.h"
#include "cli/load/load_files.h"
#include "cli/verbs.h"
#include "internal/escape.h"
#include "load/knee.h"
#include "load/perf_analyzer/perf_analyzer.h"
#include "load/screen/charts.h"
#include "load/screen/request_table.h"
#include "load/screen/table.h"
#include "load/screen/words.h"
#include "mpi/communicator.h"

#include <laptime/laptime.h>

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

/* perf_analyzer's exit statuses. Model Analyzer also looks for its phrases below, word for word. */
enum { EXIT_UNSTABLE = 2, EXIT_NO_REPLY = 3, EXIT_FAILED = 99 };

struct load {
    struct load_options options;
    struct session session;
    struct communicator communicator;
    bool has_exchanged; /* every MPI process has finished its sweep with this one */
    struct output output;
    bool prints_text;   /* perf_analyzer's text goes to stdout */
    bool prefers_table; /* the command line is none of perf_analyzer's, so the table replaces that text */
    bool writes_table;  /* the table of levels goes to `output` */
    size_t printed_warnings; /* how many of the report's have been printed */
};

static struct shared_memory *memory_to_remove;

static void exit_without_memory(void)
{
    shared_memory_remove(memory_to_remove);
    interrupt_die("error: out of memory\n", EXIT_FAILED);
}

static void print_line(const char *prefix, const char *text)
{
    fflush(stdout);
    fputs(prefix, stderr);
    lap_write_printable(stderr, text);
    fputc('\n', stderr);
}

static void print_new_warnings(struct load *load)
{
    const text_list *warnings = &load->session.report.warnings;
    while (load->printed_warnings < warnings->count)
        print_line("laptime: warning: ", warnings->items[load->printed_warnings++]);
}

static void on_level_start(void *context, double level)
{
    struct load *load = context;
    if (load->prints_text)
        perf_analyzer_write_heading(stdout, &load->session.report.plan, level);
    fflush(stdout);
}

static void on_pass(void *context, const struct pass *pass)
{
    struct load *load = context;
    if (load->options.verbosity)
        perf_analyzer_write_pass(load->prints_text ? stdout : stderr, &load->session.report.plan, pass);
    fflush(stdout);
}

static void explain_instability(const struct load_plan *plan, const struct load_level *level)
{
    fprintf(stderr,
            "Failed to obtain stable measurement within %" PRId64
            " measurement windows for %s %g. Please try to increase the --measurement-%s.\n",
            level->window_count, plan->mode == LOAD_CONCURRENCY ? "concurrency" : "request rate",
            level->level, plan->counts_requests ? "request-count" : "interval");
    if (plan->max_windows < STABLE_WINDOWS)
        fprintf(stderr, "Stability takes %d windows, and --max-trials allows only %" PRId64 ".\n",
                STABLE_WINDOWS, plan->max_windows);
}

static void on_level_end(void *context, const struct load_level *level)
{
    struct load *load = context;
    const struct load_report *report = &load->session.report;
    if (load->prints_text)
        perf_analyzer_write_level(stdout, report, level, load->options.verbosity > 0);
    if (load->prints_text && report->plan.is_llm && level->requests)
        printf("  Tokens: %s\n", load_words_of_level(&load->session.report.arena, report, level));
    fflush(stdout);
    print_new_warnings(load);
    if (level->has_unstable_latency)
        fputs("Warning: Request latency is not stabilizing.\n", stderr);
    if (level->outcome == LEVEL_UNSTABLE)
        explain_instability(&report->plan, level);
    if (level->outcome == LEVEL_OVER_LIMIT && report->plan.latency_limit_ms &&
        level_meets_limits(level, &report->plan.limits))
        fprintf(stderr, "Measured latency went over the set limit of %" PRId64 " msec. \n",
                report->plan.latency_limit_ms);
}

/* Says how the run ended, and returns its exit status. */
static int conclude(const struct load_report *report)
{
    if (interrupt_signal() && report->interrupted_level == 0)
        print_line("laptime: ", "interrupted");
    if (report->error_count) {
        fprintf(stderr, "error: Failed to maintain requested inference load. %" PRId64 " request%s failed.\n",
                report->error_count, plural((size_t)report->error_count));
        return EXIT_FAILED;
    }
    if (report->levels.count && array_last(&report->levels)->outcome == LEVEL_EMPTY) {
        fputs("No valid requests recorded within time interval. Please use a larger time window.\n", stderr);
        return EXIT_NO_REPLY;
    }
    if (report->levels.count && !report->levels.items[0].is_stable &&
        report->levels.items[0].outcome != LEVEL_BROKEN) {
        fputs("Failed to obtain stable measurement.\n", stderr);
        return EXIT_UNSTABLE;
    }
    /* Ctrl-C is an ordinary way to end a sweep. */
    if (interrupt_signal() && interrupt_signal() != SIGINT)
        return EXIT_SIGNAL_BASE + interrupt_signal();
    return EXIT_DONE;
}

/* The tables of --view, in its order. */
static void add_views(struct document *document, const struct output_options *options,
                      const struct load_report *report)
{
    const text_list *views = &options->views;
    if (views->count == 0)
        load_add_table(document, report);
    array_for_each (view, views) {
        if (text_is(*view, "requests"))
            load_add_request_table(document, report);
        else
            load_add_table(document, report);
    }
}

/* A bundle_renderer. */
static bool render_table(void *load, const struct output_options *options, struct output *output,
                         struct document *document, struct error *err)
{
    const struct load_report *report = &((struct load *)load)->session.report;
    if (output->format.draws && !report->plan.is_llm)
        document_say(document, TONE_STRONG, "%s over %s", report->model, report->protocol);
    add_views(document, options, report);
    if (output->format.draws)
        charts_of_load(document, report);
    array_for_each (warning, &report->warnings)
        document_warn(document, "%s", *warning);
    return output_render(output, options, document, err);
}

static bool write_table(struct load *load, struct error *err)
{
    struct document document = {0};
    bool ok = render_table(load, &load->options.output, &load->output, &document, err);
    document_free(&document);
    return ok;
}

/* For when -o takes the table, and there is no other text for the screen. */
static bool print_table_too(const struct load_report *report, struct error *err)
{
    struct output screen = {0};
    struct output_options plain = {0};
    struct document document = {0};
    load_add_table(&document, report);
    bool ok = output_open(&screen, &plain, (const char *[]){NULL}, err);
    screen.render.height = SIZE_MAX;
    ok = ok && output_render(&screen, &plain, &document, err) && output_commit(&screen, &document, err);
    document_free(&document);
    output_free(&screen);
    return ok;
}

static bool open_output(struct load *load, struct error *err)
{
    const struct output_options *options = &load->options.output;
    struct output *output = &load->output;
    if (!output_open(output, options, (const char *[]){"table", NULL}, err))
        return false;
    const struct selection *selection = &options->selection;
    bool shapes_table = options->views.count || selection->columns.count || selection->sort.count ||
                        selection->top || selection->filters.count;
    const struct load_settings *settings = &load->options.settings;
    const char *const views[] = {"levels", settings->plan.is_llm ? "requests" : NULL, NULL};
    load->prefers_table = settings->plan.is_llm && !settings->plan.has_script;
    load->session.report.plan = settings->plan;
    load->writes_table =
        load->prefers_table || output->path || shapes_table || output->format.render != render_text;
    load->prints_text = !load->prefers_table && (output->path || !load->writes_table);
    if (!output->format.render)
        output->format.render = render_text;
    output->render.height = SIZE_MAX;

    /* A mistyped column is to show now, not after the measurement. */
    struct document trial = {0};
    add_views(&trial, options, &load->session.report);
    bool ok = output_check_views(output, options, views, err) && selection_apply(selection, &trial, err);
    document_free(&trial);
    return ok && load_files_check(&load->options, err) && bundle_prepare(load->options.bundle_folder, err);
}

static bool report_if_failed(bool ok, const struct error *err)
{
    if (!ok)
        print_line("error: ", err->message);
    return ok;
}

/* Each result is written, whatever becomes of the others. */
static int measure(struct load *load)
{
    struct load_report *report = &load->session.report;
    struct error err;
    if (report->format_note)
        print_line("laptime: ", report->format_note);
    print_new_warnings(load);
    if (load->prints_text)
        perf_analyzer_write_settings(stdout, report);
    bool ok = report_if_failed(session_run(&load->session,
                                           (struct observer){on_level_start, on_pass, on_level_end, load},
                                           load->communicator.mpi, &err),
                               &err);
    load->has_exchanged = !interrupt_signal();
    if (load->prints_text) {
        perf_analyzer_write_summary(stdout, report);
        if (load_find_knee(report))
            print_line("", load_describe_knee(&report->arena, report));
    }
    ok &= report_if_failed(load_files_write_csv(&load->options, report, &err), &err);
    if (load->output.path && report->levels.count == 0)
        load_report_warn(report, "no level finished, so %s was not written", load->output.path);
    else if (load->writes_table)
        ok &= report_if_failed(
            write_table(load, &err) && output_commit(&load->output, &(struct document){0}, &err), &err);
    if (report->levels.count)
        ok &= report_if_failed(bundle_write(load->options.bundle_folder, &load->options.output, NULL,
                                            &(text_list){0}, render_table, load, &err),
                               &err);
    if (load->prefers_table && load->output.path && report->levels.count)
        ok &= report_if_failed(print_table_too(report, &err), &err);
    print_new_warnings(load);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        print_line("error: ", "standard output could not be written");
        ok = false;
    }
    int status = conclude(report);
    return ok ? status : EXIT_FAILED;
}

static bool set_up(struct load *load, const struct command_line *line, struct error *err)
{
    if (!load_options_finish(&load->options, line, err) || !open_output(load, err))
        return false;
    if (load->options.uses_mpi && !communicator_join(&load->communicator, err))
        return false;
    return session_open(&load->session, &load->options.settings, err);
}

static int run(struct load *load, int argc, char **argv, struct command_line *line)
{
    static char twice[] = "-vv";
    for (int i = 1; i < argc; i++) {
        if (text_is(argv[i], "-v-v")) /* as Model Analyzer sends it */
            argv[i] = twice;
    }
    struct error err;
    if (!report_if_failed(options_parse(load_option_groups, &load->options, argc, argv, line, &err), &err))
        return EXIT_FAILED;
    if (line->wants_help)
        load_options_write_help(stdout);
    else if (load->options.wants_version)
        fprintf(stderr, "laptime %s, in place of Perf Analyzer\n", lap_version());
    if (line->wants_help || load->options.wants_version)
        return EXIT_DONE;

    interrupt_watch();
    signal(SIGPIPE, SIG_IGN);
    memory_to_remove = &load->session.shared_memory;
    memory_on_exhaustion(exit_without_memory);
    if (!set_up(load, line, &err)) {
        print_new_warnings(load);
        print_line("error: ", err.message);
        return EXIT_FAILED;
    }
    return measure(load);
}

int load_main(int argc, char **argv)
{
    static struct load load; /* static, as exit_without_memory may need it at any time */
    struct command_line line = {0};
    load = (struct load){load_options_defaults()};
    int status = run(&load, argc, argv, &line);
    session_close(&load.session);
    communicator_leave(&load.communicator, !load.has_exchanged, status);
    output_free(&load.output);
    options_free(load_option_groups, &load.options, &line);
    return status;
}
