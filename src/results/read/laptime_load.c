/* The `levels` table of `laptime load`, as JSON or CSV. Names and metrics are those of perf_analyzer's CSV,
 * so that either can be the reference. */
#include "io/csv/csv_reader.h"
#include "results/read/from_json.h"
#include "results/read/names.h"

#define SECONDS_PER_NS 1e-9

/* Indexes into `fields`. All from FIRST_LATENCY on are times in ns. */
enum field {
    LEVEL,
    REQUESTS,
    ERRORS,
    ATTEMPTS,
    BATCH_SIZE,
    THROUGHPUT,
    OUTPUT_THROUGHPUT,
    GOODPUT,
    FIRST_LATENCY
};

static const char *const fields[] = {
    "level",          "requests",          "errors",         "attempts",        "batch_size",
    "throughput",     "output_throughput", "goodput",        "latency_mean_ns", "latency_p50_ns",
    "latency_p90_ns", "latency_p95_ns",    "latency_p99_ns", "ttft_mean_ns",    "ttft_p50_ns",
    "ttft_p90_ns",    "ttft_p99_ns",       "tpot_mean_ns",   "tpot_p50_ns",     "tpot_p90_ns",
    "tpot_p99_ns",    "gap_p90_ns",        "gap_p99_ns"};
static const char *const required[] = {"level", "throughput", "latency_p50_ns", NULL};

/* One level, from either form. It borrows its texts, which are "" if absent. */
struct row {
    const char *mode, *model, *outcome, *workload, *limits;
    double numbers[COUNT_OF(fields)]; /* NaN if absent */
};

static void note_settings(struct results *results, const struct row *row)
{
    if (*row->model)
        results_note(results, "model", row->model);
    if (*row->workload)
        results_note(results, "workload", row->workload);
    if (*row->limits)
        results_note(results, "limits of goodput", row->limits);
    if (!isnan(row->numbers[BATCH_SIZE])) {
        char size[64];
        snprintf(size, sizeof size, "%.0f", row->numbers[BATCH_SIZE]);
        results_note(results, "batch size", size);
    }
}

static void add_figures(struct results *results, struct benchmark *benchmark, const double *numbers)
{
    for (size_t i = THROUGHPUT; i <= GOODPUT; i++) {
        if (!isnan(numbers[i]))
            results_add_sample(results, benchmark, PER_SECOND(fields[i], METRIC_MAIN), numbers[i]);
    }
    for (size_t i = FIRST_LATENCY; i < COUNT_OF(fields); i++) {
        char name[64];
        snprintf(name, sizeof name, "%.*s", (int)(strlen(fields[i]) - strlen("_ns")), fields[i]);
        bool is_main = !text_starts_with(name, "gap") && (strstr(name, "_p50") || strstr(name, "_p99"));
        /* Only a test of an LLM has the times of tokens. */
        if (isnan(numbers[i]) && !text_starts_with(name, "latency"))
            continue;
        results_add_sample(results, benchmark, SECONDS(name, is_main ? METRIC_MAIN : 0),
                           numbers[i] * SECONDS_PER_NS);
    }
}

static bool add_row(struct results *results, const struct row *row, struct error *err)
{
    const double *numbers = row->numbers;
    bool is_interrupted = text_is(row->outcome, "interrupted");
    if (isnan(numbers[LEVEL]) || (isnan(numbers[THROUGHPUT]) && !is_interrupted))
        return error_set(err, "a level has no \"level\" or no \"throughput\"; is the file cut off?");
    char name[64];
    snprintf(name, sizeof name, "%s=%.10g", text_is(row->mode, "rate") ? "rate" : "concurrency",
             numbers[LEVEL]);
    struct benchmark *benchmark = results_benchmark(results, name);
    note_settings(results, row);

    results_series(results, benchmark, PER_SECOND("throughput", METRIC_MAIN));
    if (is_interrupted) {
        benchmark->is_interrupted = true;
        results->crash = "the load was interrupted";
        results_fail(results, benchmark, results->crash);
        return true;
    }
    if (numbers[THROUGHPUT] <= 0 || text_is(row->outcome, "failed") || text_is(row->outcome, "no replies")) {
        results_fail(results, benchmark, "the server stopped answering, or every request failed");
        return true;
    }
    if (text_is(row->outcome, "unstable"))
        results_warn(results, "%s never became stable, so its figures may be off", benchmark->name);
    if (text_is(row->outcome, "overloaded"))
        results_warn(results,
                     "at %s the server's queue kept growing, so its times depend on the length of the run",
                     benchmark->name);
    double attempts = numbers[ATTEMPTS];
    if (isnan(attempts))
        attempts = numbers[REQUESTS] + numbers[ERRORS];
    benchmark->requests += fmax(attempts, 0);
    benchmark->lost_requests += fmax(numbers[ERRORS], 0);
    add_figures(results, benchmark, numbers);
    return true;
}

static enum likeness levels_json_sniff(struct slice head)
{
    return json_tree_looks_like(head, '{', "levels", "latency_p50_ns") ? CERTAIN : UNLIKE;
}

static const char *text_or_empty(json_object *object, const char *key)
{
    const char *text = json_tree_text(object, key);
    return text ? text : "";
}

static bool levels_json_read(json_object *document, const struct source *source, struct results *results,
                             struct error *err)
{
    results_set_suite_from_path(results, source->relative_path);
    json_object *levels = json_tree_get(document, "levels");
    for (size_t i = 0; i < json_tree_length(levels); i++) {
        json_object *level = json_tree_at(levels, i);
        struct row row = {text_or_empty(level, "mode"), text_or_empty(level, "model"),
                          text_or_empty(level, "outcome"), text_or_empty(level, "workload"),
                          text_or_empty(level, "limits")};
        for (size_t field = 0; field < COUNT_OF(fields); field++)
            row.numbers[field] = json_tree_number(level, fields[field]);
        if (!add_row(results, &row, err))
            return false;
    }
    return true;
}

static enum likeness levels_csv_sniff(struct slice head)
{
    return csv_reader_has_header(head, required) ? CERTAIN : UNLIKE;
}

static bool read_rows(struct csv_reader *csv, struct results *results, struct error *err)
{
    const double *columns[COUNT_OF(fields)] = {0};
    for (size_t field = 0; field < COUNT_OF(fields); field++) {
        int column = csv_reader_column(csv, fields[field]);
        if (column == CSV_NO_COLUMN)
            continue;
        columns[field] = csv_reader_numbers(csv, column, err);
        if (!columns[field])
            return false;
    }
    for (size_t i = 0; i < csv->rows.count; i++) {
        struct row row = {csv_reader_cell(csv, i, csv_reader_column(csv, "mode")),
                          csv_reader_cell(csv, i, csv_reader_column(csv, "model")),
                          csv_reader_cell(csv, i, csv_reader_column(csv, "outcome")),
                          csv_reader_cell(csv, i, csv_reader_column(csv, "workload")),
                          csv_reader_cell(csv, i, csv_reader_column(csv, "limits"))};
        if (csv_reader_column(csv, "mode") != CSV_NO_COLUMN && !*row.mode)
            return error_set(err, "line %zu has no \"mode\"; is the file cut off?", csv->rows.items[i].line);
        for (size_t field = 0; field < COUNT_OF(fields); field++)
            row.numbers[field] = columns[field] ? columns[field][i] : NAN;
        results_begin_numbered_run(results, csv->rows.items[i].part);
        if (!add_row(results, &row, err))
            return error_wrap(err, "line %zu", csv->rows.items[i].line);
    }
    return true;
}

static bool levels_csv_read(struct slice text, const struct source *source, struct results *results,
                            struct error *err)
{
    struct csv_reader csv = {0};
    results_set_suite_from_path(results, source->relative_path);
    bool ok = csv_reader_read(&csv, text, required, err) && read_rows(&csv, results, err);
    csv_reader_free(&csv);
    return ok;
}

const struct results_reader levels_json_reader = {{"levels", levels_json_sniff},
                                                  .read_document = levels_json_read};

const struct results_reader levels_csv_reader = {{"levels-csv", levels_csv_sniff},
                                                 .read_text = levels_csv_read};
