#include "history/check.h"

#include "history/controls.h"
#include "output/selection.h"
#include "results/benchmark_names.h"

enum { RECENT_COMMITS = 40 };

/* A new run must lie beyond the worst of the past by this many times the past's spread. The least of several
 * series is steadier than one. */
#define SPREADS 1.5
#define SUITE_SPREADS 1.0

/* The share of a change that must show before the machine is taken out. */
#define RAW_SHARE 0.5

/* How far a new cost may lie from the median of the past. */
struct limits {
    double median;
    double above;
    double below;
};

static struct limits limits_of(const double *past, size_t count, double spreads, double threshold)
{
    double *sorted = memory_new(count, sizeof *sorted);
    memcpy(sorted, past, count * sizeof *sorted);
    samples_sort(sorted, count);
    double median = samples_quantile(sorted, count, 0.5);
    double spread = samples_nearest(sorted, count, 0.9) - samples_nearest(sorted, count, 0.1);
    double margin = fmax(log1p(threshold), spreads * spread);
    struct limits limits = {median, sorted[count - 1] - median + margin, median - sorted[0] + margin};
    free(sorted);
    return limits;
}

/* Moves `first` up to the step, if enough commits follow it to show the new level's noise. */
static void start_at_step(const struct history_series *series, const struct history_step *step, size_t *first)
{
    size_t at = MAX(*first, history_series_index(series, step->commit));
    if (series->past_count - at >= HISTORY_LEAST_PAST)
        *first = at;
}

static size_t recent_start(const struct history_series *series)
{
    return series->past_count - MIN(series->past_count, RECENT_COMMITS);
}

struct baseline *check_find_baselines(const struct history *history, const history_steps *steps,
                                      const struct compare_settings *settings)
{
    struct baseline *baselines = memory_new(history->series.count, sizeof *baselines);
    for (size_t i = 0; i < history->series.count; i++)
        baselines[i] = (struct baseline){recent_start(&history->series.items[i]), 0, NAN, NAN};
    array_for_each (step, steps) {
        if (!step->is_of_suite) {
            start_at_step(step->series, step, &baselines[step->series - history->series.items].first);
            continue;
        }
        array_for_each (member, &history->families.items[step->series->family])
            start_at_step(&history->series.items[*member], step, &baselines[*member].first);
    }
    array_for_each (series, &history->series) {
        struct baseline *baseline = &baselines[series - history->series.items];
        size_t count = baseline->count = series->past_count - baseline->first;
        if (count && series->is_shown)
            baseline->level = samples_median_of_copy(series->values.items + baseline->first, count);
        if (count < HISTORY_LEAST_PAST || !series->is_shown)
            continue;
        struct adjusted adjusted = controls_adjust(history, series, baseline->first, count, count);
        baseline->limit =
            limits_of(adjusted.costs, count, SPREADS, compare_threshold(settings, series->name)).above;
        free(adjusted.costs);
    }
    return baselines;
}

static bool is_in_new_run(const struct history_series *series)
{
    return series->commits.count > series->past_count;
}

static bool has_least_risen(struct panel *panel, double threshold)
{
    size_t known = panel->commit_count - 1;
    panel_centre(panel, known);
    double *least = panel_costs(panel, 0);
    for (size_t series = 1; series < panel->series.count; series++) {
        for (size_t i = 0; i <= known; i++)
            least[i] = fmin(least[i], panel_costs(panel, series)[i]);
    }
    struct limits limits = limits_of(least, known, SUITE_SPREADS, threshold);
    return least[known] - limits.median > limits.above;
}

/* A change to all benchmarks looks like the machine to each of them. But a busy machine spares some, so this
 * asks whether even the least slowed has left its past. */
static bool has_suite_slowed(const struct history *history, const history_steps *steps, uint32_t family,
                             double threshold)
{
    const struct history_series *longest = NULL;
    array_for_each (member, &history->families.items[family]) {
        const struct history_series *series = &history->series.items[*member];
        if (is_in_new_run(series) && (!longest || series->past_count > longest->past_count))
            longest = series;
    }
    if (!longest || longest->past_count < HISTORY_LEAST_PAST)
        return false;
    size_t first = recent_start(longest);
    array_for_each (step, steps) {
        if (step->is_of_suite && step->series->family == family)
            start_at_step(longest, step, &first);
    }
    struct panel panel = panel_gather(history, family, longest->commits.items + first,
                                      longest->commits.count - first, NULL, SIZE_MAX);
    bool has_slowed = panel.series.count > 1 && has_least_risen(&panel, threshold);
    panel_free(&panel);
    return has_slowed;
}

/* What the rows of one check share. It borrows all but `has_suite_slowed`. */
struct judge {
    struct comparison *comparison;
    const struct history *history;
    const struct compare_settings *settings;
    bool *has_suite_slowed; /* by family */
};

static enum verdict decide(double change, double raw_change, struct limits limits, double tolerance)
{
    if (change > limits.above && raw_change >= RAW_SHARE * change)
        return VERDICT_SLOW;
    if (-change > limits.below && raw_change <= RAW_SHARE * change)
        return VERDICT_FAST;
    if (fmax(fmax(fabs(change), fabs(raw_change)), limits.above) <= log1p(tolerance))
        return VERDICT_SAME;
    return VERDICT_UNSURE;
}

static void judge_row(const struct judge *judge, struct comparison_row *row,
                      const struct history_series *series, const struct baseline *baseline)
{
    size_t count = baseline->count;
    const double *costs = series->costs.items + baseline->first;
    double raw_change = costs[count] - samples_median_of_copy(costs, count);
    double change = raw_change;
    double threshold = compare_threshold(judge->settings, series->name);
    row->rule = RULE_HISTORY;
    if (count >= HISTORY_LEAST_PAST) {
        struct adjusted adjusted = controls_adjust(judge->history, series, baseline->first, count + 1, count);
        struct limits limits = limits_of(adjusted.costs, count, SPREADS, threshold);
        change = adjusted.costs[count] - limits.median;
        row->verdict = decide(change, raw_change, limits, compare_tolerance(judge->settings, threshold));
        free(adjusted.costs);
    }
    if (judge->has_suite_slowed[series->family] && count >= HISTORY_LEAST_PAST &&
        raw_change >= log1p(threshold)) {
        change = raw_change;
        row->verdict = VERDICT_SLOW;
        row->clarity = CLARITY_WITH_SUITE;
    }
    row->change = history_change(series, change, baseline->level, *array_last(&series->values));
    row_doubt_direction(&judge->comparison->arena, row);
    if (row->verdict != VERDICT_SLOW)
        row->clarity = CLARITY_BY_VERDICT;
}

static bool is_failure_of(const struct commit_failure *failure, const char *name)
{
    return text_is(name, failure->name) ||
           slice_is((struct slice){name, benchmark_stem_length(name)}, failure->name);
}

static const char *failure_in(const struct commit *commit, const char *name)
{
    array_for_each (failure, &commit->failures) {
        if (is_failure_of(failure, name))
            return failure->reason;
    }
    return NULL;
}

static struct comparison_row *add_row(struct comparison *comparison, const char *name, struct metric metric)
{
    struct match *match = arena_new(&comparison->arena, struct match, 1);
    *match = (struct match){name, name};
    array_push(&comparison->rows, comparison_row_of(match, metric));
    array_last(&comparison->rows)->is_ungated = metric.flags & METRIC_UNGATED;
    return array_last(&comparison->rows);
}

static void add_series_row(const struct judge *judge, const struct history_series *series,
                           const struct baseline *baseline)
{
    const struct history *history = judge->history;
    const struct commit *new_run = array_last(&history->commits);
    bool is_current =
        series->past_count && series->commits.items[series->past_count - 1] + 1 == history->past_count;
    /* What went away before the last commit is no news. */
    if (!is_in_new_run(series) && !is_current)
        return;
    struct comparison_row *row = add_row(judge->comparison, series->name, series->metric);
    row->sides[SIDE_REF] = (struct comparison_side){NULL, baseline->level, NAN, NAN, baseline->count};
    if (baseline->count)
        row->sides[SIDE_REF].mean = samples_mean(series->values.items + baseline->first, baseline->count);
    if (!is_in_new_run(series)) {
        const char *failure = failure_in(new_run, series->name);
        row->note = failure ? failure : new_run->crash;
        row->verdict = row->note ? VERDICT_FAILED : VERDICT_REMOVED;
        return;
    }
    double value = *array_last(&series->values);
    row->sides[SIDE_CMP] = (struct comparison_side){NULL, value, value, NAN, 1};
    if (baseline->count)
        judge_row(judge, row, series, baseline);
    else
        row->verdict = VERDICT_ADDED;
}

/* A benchmark that fails, and that the last commit did not measure, has no row yet. */
static void add_other_failures(const struct judge *judge)
{
    const struct history *history = judge->history;
    struct comparison *comparison = judge->comparison;
    const struct selection selection = {.filters = judge->settings->matching.filters};
    array_for_each (failure, &array_last(&history->commits)->failures) {
        bool has_row = false;
        array_for_each (row, &comparison->rows)
            has_row = has_row || is_failure_of(failure, row->match->name);
        if (has_row || !selection_keeps(&selection, failure->name))
            continue;
        struct comparison_row *row =
            add_row(comparison, failure->name, (struct metric){"time", "s", METRIC_MAIN});
        row->verdict = VERDICT_FAILED;
        row->note = failure->reason;
        row->is_ungated = history->past_count &&
                          failure_in(&history->commits.items[history->past_count - 1], failure->name);
        if (row->is_ungated)
            row->note = arena_printf(&comparison->arena, "%s (failed at the last commit too)", row->note);
    }
}

static const char *example_of(struct comparison *comparison, enum verdict verdict)
{
    array_for_each (row, &comparison->rows) {
        if (row->verdict == verdict)
            return arena_printf(&comparison->arena, "\"%.200s\" as %.50s", row->match->name,
                                row->metric.name);
    }
    return "none";
}

static bool require_common_row(struct comparison *comparison, struct error *err)
{
    size_t unmatched =
        comparison_count(comparison, VERDICT_ADDED) + comparison_count(comparison, VERDICT_REMOVED);
    return unmatched < comparison->rows.count ||
           error_set(
               err,
               "the new run has no benchmark in common with the history, by name and metric: the history has %s and the run has %s",
               example_of(comparison, VERDICT_REMOVED), example_of(comparison, VERDICT_ADDED));
}

bool check_judge(struct comparison *comparison, const struct history *history, const history_steps *steps,
                 const struct baseline *baselines, const struct compare_settings *settings, struct error *err)
{
    struct judge judge = {comparison, history, settings, memory_new(history->families.count, sizeof(bool))};
    for (uint32_t family = 0; family < history->families.count; family++)
        judge.has_suite_slowed[family] =
            has_suite_slowed(history, steps, family, compare_threshold(settings, ""));
    array_for_each (series, &history->series) {
        if (series->is_shown)
            add_series_row(&judge, series, &baselines[series - history->series.items]);
    }
    add_other_failures(&judge);
    free(judge.has_suite_slowed);
    return history->past_count == 0 || require_common_row(comparison, err);
}
