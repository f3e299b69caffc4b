/* Google Benchmark: --benchmark_out=FILE or --benchmark_format=json. */
#include "base/path.h"
#include "base/units.h"
#include "results/read/from_json.h"
#include "results/read/gbench_rows.h"
#include "results/read/names.h"

static enum likeness gbench_sniff(struct slice head)
{
    if (json_tree_looks_like(head, '{', "context", "benchmarks") ||
        json_tree_looks_like(head, '{', "context", "num_cpus"))
        return CERTAIN;
    return UNLIKE;
}

static void read_context(struct results *results, json_object *context)
{
    from_json_note_fields(results, context, "host_name num_cpus mhz_per_cpu caches library_version");
    results_note_load(results, json_tree_as_number(json_tree_at(json_tree_get(context, "load_avg"), 0)) /
                                   json_tree_number(context, "num_cpus"));
    if (json_tree_is_true(context, "cpu_scaling_enabled"))
        results_warn(results, "CPU frequency scaling was on (cpu_scaling_enabled), which adds noise");
    const char *build = json_tree_text(context, "library_build_type");
    if (build && text_is(build, "debug"))
        results_warn(
            results,
            "Google Benchmark is a debug build (library_build_type); check that the benchmarks are not");
    const char *program = json_tree_text(context, "executable");
    if (program)
        results_set_suite(results, path_name(program));
}

/* Reads `row` as one repetition or, if `is_mean`, as the mean of several. `deviation` is then their "stddev"
 * aggregate, or NULL. */
static bool read_figures(struct results *results, struct benchmark *benchmark, const struct gbench_rows *list,
                         const struct gbench_row *row, bool is_mean, const struct gbench_row *deviation,
                         struct error *err)
{
    double seconds = 1e-9;
    if (row->unit && !text_is(row->unit, "ns"))
        seconds = seconds_in(row->unit);
    if (isnan(seconds))
        return error_set(err, "%s: unknown time_unit \"%s\"", benchmark->name, row->unit);
    for (uint32_t i = 0; i < row->figure_count; i++) {
        struct gbench_figure figure = list->figures.items[row->first_figure + i];
        struct metric metric = list->metrics.items[figure.metric];
        double scaled = text_is(metric.unit, "s") ? figure.value * seconds : figure.value;
        if (is_mean) {
            double noise = gbench_rows_figure(list, deviation, figure.metric) / figure.value;
            results_add_summary(results, benchmark, metric, (struct digest){scaled, noise, row->iterations});
        } else {
            results_add_sample(results, benchmark, metric, scaled);
        }
    }
    return true;
}

/* Records the first failure or skip among the rows, and returns whether there was one. */
static bool read_failure_or_skip(struct results *results, struct benchmark *benchmark,
                                 const struct gbench_row *rows, size_t count)
{
    for_each (row, rows, count) {
        if (row->has_failed) {
            results_fail(results, benchmark, row->error_message ? row->error_message : "");
            return true;
        }
        if (row->is_skipped) {
            benchmark->skip = results_text(results, row->skip_message ? row->skip_message : "skipped");
            return true;
        }
    }
    return false;
}

static bool read_benchmark(struct results *results, const struct gbench_rows *list,
                           const struct gbench_row *rows, size_t count, struct error *err)
{
    struct benchmark *benchmark = results_distinct_benchmark(results, rows->name);
    results_split_name(results, benchmark, ':', strlen(benchmark->name) - strlen(rows->name));
    results_series(results, benchmark, SECONDS("real_time", METRIC_MAIN));
    benchmark->wants_wall_time = strstr(rows->name, "/real_time") || strstr(rows->name, "/manual_time");
    if (read_failure_or_skip(results, benchmark, rows, count))
        return true;

    const struct gbench_row *mean = NULL;
    const struct gbench_row *deviation = NULL;
    bool has_repetitions = false;
    for_each (row, rows, count) {
        if (!row->aggregate) {
            has_repetitions = true;
            if (!read_figures(results, benchmark, list, row, false, NULL, err))
                return false;
        } else if (text_is(row->aggregate, "mean")) {
            mean = row;
        } else if (text_is(row->aggregate, "stddev")) {
            deviation = row;
        }
    }
    /* Aggregates are read only where the file has nothing else. */
    if (has_repetitions || !mean)
        return true;
    return read_figures(results, benchmark, list, mean, true, deviation, err);
}

static int by_benchmark(const struct gbench_row *a, const struct gbench_row *b)
{
    if (a->family != b->family)
        return COMPARE(a->family, b->family);
    if (a->instance != b->instance)
        return COMPARE(a->instance, b->instance);
    return COMPARE(a->name_id, b->name_id);
}

static int by_benchmark_and_position(const void *left, const void *right)
{
    const struct gbench_row *a = left;
    const struct gbench_row *b = right;
    int order = by_benchmark(a, b);
    if (order)
        return order;
    return COMPARE(a->position, b->position);
}

static bool read_benchmarks(struct results *results, struct gbench_rows *list, struct error *err)
{
    array_for_each (row, &list->rows) {
        if (!row->name)
            return error_set(err, "a result has no \"name\"");
    }
    /* Repetitions may be interleaved at random. */
    array_sort(&list->rows, by_benchmark_and_position);
    const struct gbench_row *rows = list->rows.items;
    for (size_t first = 0, end = 0; first < list->rows.count; first = end) {
        while (end < list->rows.count && by_benchmark(&rows[first], &rows[end]) == 0)
            end++;
        if (!read_benchmark(results, list, rows + first, end - first, err))
            return false;
    }
    return true;
}

static bool gbench_read(struct slice document, const struct source *source, struct results *results,
                        struct error *err)
{
    (void)source;
    struct gbench_rows list;
    gbench_rows_read(&list, document);
    struct error ignored;
    json_object *context = list.context.size ? json_tree_parse(list.context, &ignored) : NULL;
    read_context(results, context);
    json_object_put(context);
    bool ok = read_benchmarks(results, &list, err);
    gbench_rows_free(&list);
    return ok;
}

const struct results_reader gbench_reader = {{"google-benchmark", gbench_sniff},
                                             .walk_document = gbench_read};
