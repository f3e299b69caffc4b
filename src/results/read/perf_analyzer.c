/* Triton's perf_analyzer: -f FILE. Each load level is a benchmark. */
#include "io/csv/csv_reader.h"
#include "results/read/names.h"
#include "results/read/reader.h"

#define SECONDS_PER_US 1e-6

static const char *const required[] = {"Inferences/Second", "Client Send", NULL};

/* The file's rows, each of which is one level of load. */
struct levels {
    struct csv_reader csv;
    struct benchmark **benchmarks; /* by row */
};

static enum likeness perf_analyzer_sniff(struct slice head)
{
    return csv_reader_has_header(head, required) ? CERTAIN : UNLIKE;
}

/* The numbers of a column in which no cell may be empty. NULL on error. */
static const double *read_column(struct csv_reader *csv, int column, struct error *err)
{
    const double *values = csv_reader_numbers(csv, column, err);
    for (size_t row = 0; values && row < csv->rows.count; row++) {
        if (isnan(values[row])) {
            error_format(err, "line %zu has no \"%s\"; is the file cut off?", csv->rows.items[row].line,
                         csv->header.items[column]);
            return NULL;
        }
    }
    return values;
}

static bool find_benchmarks(struct levels *levels, struct results *results, struct error *err)
{
    struct csv_reader *csv = &levels->csv;
    int concurrency = csv_reader_column(csv, "Concurrency");
    int rate = csv_reader_column(csv, "Request Rate");
    if (concurrency == CSV_NO_COLUMN && rate == CSV_NO_COLUMN)
        return error_set(err, "no column \"Concurrency\" or \"Request Rate\"");
    const double *values = read_column(csv, MAX(concurrency, rate), err);
    if (!values)
        return false;
    const char *mode = concurrency > rate ? "concurrency" : "rate";
    levels->benchmarks = arena_new(&csv->arena, struct benchmark *, csv->rows.count);
    for (size_t row = 0; row < csv->rows.count; row++)
        levels->benchmarks[row] =
            results_benchmark(results, arena_printf(&csv->arena, "%s=%.10g", mode, values[row]));
    /* laptime adds this column if its run ended early. */
    int unfinished = csv_reader_column(csv, "Unfinished Level");
    if (unfinished != CSV_NO_COLUMN)
        values = read_column(csv, unfinished, err);
    for (size_t row = 0; unfinished != CSV_NO_COLUMN && values && row < csv->rows.count; row++) {
        struct benchmark *level =
            results_benchmark(results, arena_printf(&csv->arena, "%s=%.10g", mode, values[row]));
        results->crash = "the load ended early";
        results_series(results, level, PER_SECOND("throughput", METRIC_MAIN));
        if (!level->is_interrupted)
            results_fail(results, level, results->crash);
        level->is_interrupted = true;
    }
    return values != NULL;
}

static void add_values(struct levels *levels, struct results *results, struct metric metric,
                       const double *values, double scale)
{
    for (size_t row = 0; row < levels->csv.rows.count; row++) {
        results_begin_numbered_run(results, levels->csv.rows.items[row].part);
        results_add_sample(results, levels->benchmarks[row], metric, values[row] * scale);
    }
}

/* The metric of a column such as "Avg latency" or "p99 latency". */
static struct metric latency_metric(struct arena *arena, const char *heading)
{
    if (text_matches("avg *", heading))
        return SECONDS("latency_mean", 0);
    const char *name = arena_printf(arena, "latency_p%.*s", (int)strcspn(heading + 1, " "), heading + 1);
    bool is_main = text_is(name, "latency_p50") || text_is(name, "latency_p99");
    return SECONDS(name, is_main ? METRIC_MAIN : 0);
}

static bool read_figures(struct levels *levels, struct results *results, struct error *err)
{
    static const char *const phases[] = {"Client *", "Network*", "Server Queue", "Server Compute*"};
    struct csv_reader *csv = &levels->csv;
    double *phase_sums = arena_new(&csv->arena, double, csv->rows.count);
    bool has_latency = false;
    for (int column = 0; column < (int)csv->header.count; column++) {
        const char *heading = csv->header.items[column];
        bool is_phase = text_matches_any(phases, COUNT_OF(phases), heading);
        bool is_latency = text_matches("* latency", heading);
        if (!is_phase && !is_latency && column != csv_reader_column(csv, required[0]))
            continue;
        const double *values = read_column(csv, column, err);
        if (!values)
            return false;
        for (size_t row = 0; is_phase && row < csv->rows.count; row++)
            phase_sums[row] += values[row];
        if (is_latency) {
            has_latency = true;
            add_values(levels, results, latency_metric(&csv->arena, heading), values, SECONDS_PER_US);
        } else if (!is_phase) {
            add_values(levels, results, PER_SECOND("throughput", METRIC_MAIN), values, 1);
        }
    }
    /* Files of 2019 give only the phases, which add up to the mean. */
    if (!has_latency)
        add_values(levels, results, SECONDS("latency_mean", METRIC_MAIN), phase_sums, SECONDS_PER_US);
    return true;
}

static bool perf_analyzer_read(struct slice text, const struct source *source, struct results *results,
                               struct error *err)
{
    struct levels levels = {0};
    results_set_suite_from_path(results, source->relative_path);
    bool ok = csv_reader_read(&levels.csv, text, required, err) && find_benchmarks(&levels, results, err) &&
              read_figures(&levels, results, err);
    csv_reader_free(&levels.csv);
    return ok;
}

const struct results_reader perf_analyzer_reader = {{"perf_analyzer", perf_analyzer_sniff},
                                                    .read_text = perf_analyzer_read};
