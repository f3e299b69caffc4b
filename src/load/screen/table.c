#include "load/screen/table.h"

#include "base/units.h"
#include "load/capacity.h"
#include "load/knee.h"
#include "load/screen/words.h"

#include <math.h>

#define LEAST_DRAIN 1.02

/* docs/load.md and docs/llm.md describe the columns. */
struct row {
    const char *model;
    const char *mode;
    struct figure level;
    bool stable;
    struct status outcome;
    int64_t requests;
    int64_t errors;
    int64_t attempts;
    struct figure throughput;
    int64_t latency_min_ns, latency_mean_ns, latency_p50_ns, latency_p90_ns, latency_p95_ns, latency_p99_ns,
        latency_max_ns, latency_sd_ns;
    int64_t first_response_mean_ns;
    double send_rate;
    int64_t send_lag_mean_ns, send_lag_max_ns;
    double client_cpu;
    int64_t duration_ns;
    int64_t batch_size;
    bool knee;

    struct token_figures tokens;
    struct server_gauges gauges;
    struct figure output_throughput, steady_output_throughput, user_throughput, goodput;
    int64_t cancelled;
    bool best;
    double good_share, bunched_share;
    const char *counted_from;
    const char *limits;
    const char *workload;
};

#define FIELD(...) COLUMN(struct row, __VA_ARGS__)
static const struct column columns[] = {
    FIELD(level, "level", UNIT_FIGURE),
    FIELD(stable, "stable", UNIT_BOOL, .flags = COLUMN_DETAIL),
    FIELD(requests, "requests", UNIT_COUNT, .expendable = 2),
    FIELD(errors, "errors", UNIT_COUNT),
    FIELD(throughput, "infer/s", UNIT_FIGURE),
    FIELD(latency_min_ns, "min", UNIT_NS, .expendable = 4),
    FIELD(latency_mean_ns, "mean", UNIT_NS, .expendable = 1),
    FIELD(latency_p50_ns, "p50", UNIT_NS),
    FIELD(latency_p90_ns, "p90", UNIT_NS, .expendable = 3),
    FIELD(latency_p95_ns, "p95", UNIT_NS, .flags = COLUMN_DETAIL),
    FIELD(latency_p99_ns, "p99", UNIT_NS),
    FIELD(latency_max_ns, "max", UNIT_NS, .flags = COLUMN_DETAIL),
    FIELD(latency_sd_ns, "deviation", UNIT_NS, .flags = COLUMN_DETAIL),
    FIELD(first_response_mean_ns, "first response", UNIT_NS, .flags = COLUMN_DETAIL),
    FIELD(send_rate, "sent/s", UNIT_REAL, .flags = COLUMN_DETAIL),
    FIELD(send_lag_mean_ns, "send lag", UNIT_NS, .flags = COLUMN_DETAIL),
    FIELD(send_lag_max_ns, "worst send lag", UNIT_NS, .flags = COLUMN_DETAIL),
    FIELD(client_cpu, "client CPU", UNIT_SHARE, .flags = COLUMN_DETAIL),
    FIELD(duration_ns, "duration", UNIT_NS, .flags = COLUMN_DETAIL),
    FIELD(attempts, "attempts", UNIT_COUNT, .flags = COLUMN_DETAIL),
    FIELD(outcome, "outcome", UNIT_STATUS),
    FIELD(knee, "knee", UNIT_BOOL, .flags = COLUMN_DETAIL),
    FIELD(mode, "mode", UNIT_TEXT, .flags = COLUMN_DETAIL),
    FIELD(batch_size, "batch", UNIT_COUNT, .flags = COLUMN_DETAIL),
    FIELD(model, "model", UNIT_TEXT, .flags = COLUMN_DETAIL | COLUMN_KEY),
};

/* Columns for members of the structs inside a row. SPREAD gives the six of a time_spread. */
#define INNER(name, field, heading, unit, ...)                        \
    {                                                                 \
        name, heading, unit, offsetof(struct row, field), __VA_ARGS__ \
    }
#define TIME(name, statistic, heading, ...)                                                        \
    INNER(#name "_" #statistic "_ns", tokens.name.statistic##_ns, heading " " #statistic, UNIT_NS, \
          __VA_ARGS__)
#define SPREAD(name, heading, p50_flags, p99_flags, p99_expendable)                    \
    TIME(name, min, heading, COLUMN_DETAIL), TIME(name, mean, heading, COLUMN_DETAIL), \
        TIME(name, p50, heading, p50_flags), TIME(name, p90, heading, COLUMN_DETAIL),  \
        TIME(name, p99, heading, p99_flags, p99_expendable), TIME(name, max, heading, COLUMN_DETAIL)

/* For a language model these follow the throughput. */
static const struct column token_columns[] = {
    FIELD(output_throughput, "tokens/s", UNIT_FIGURE),
    FIELD(steady_output_throughput, "steady", UNIT_FIGURE),
    FIELD(user_throughput, "for each user", UNIT_FIGURE, .flags = COLUMN_DETAIL),
    FIELD(goodput, "good/s", UNIT_FIGURE, .expendable = 3),
    FIELD(good_share, "good", UNIT_SHARE),
    FIELD(cancelled, "cancelled", UNIT_COUNT),
    SPREAD(ttft, "TTFT", 0, 0, 0),
    SPREAD(tpot, "TPOT", 0, 0, 2),
    SPREAD(gap, "gap", COLUMN_DETAIL, 0, 6),
    SPREAD(first_content, "first content", COLUMN_DETAIL, COLUMN_DETAIL, 0),
    INNER("input_tokens", tokens.counts.input, "tokens in", UNIT_COUNT, COLUMN_DETAIL),
    INNER("cached_tokens", tokens.counts.cached, "cached", UNIT_COUNT, COLUMN_DETAIL),
    INNER("output_tokens", tokens.counts.output, "tokens out", UNIT_COUNT, COLUMN_DETAIL),
    FIELD(counted_from, "counted from", UNIT_TEXT, .flags = COLUMN_DETAIL),
    FIELD(bunched_share, "bunched", UNIT_SHARE, .flags = COLUMN_DETAIL),
    INNER("reconnects", tokens.counts.reconnects, "reconnects", UNIT_COUNT, COLUMN_DETAIL),
    INNER("queue_mean", gauges.queue_mean, "mean queue", UNIT_REAL, COLUMN_DETAIL),
    INNER("queue_max", gauges.queue_max, "queue", UNIT_REAL, 0),
    INNER("cache_max", gauges.cache_max, "cache", UNIT_SHARE, 0),
    INNER("cache_hit_share", gauges.cache_hit_share, "cache hits", UNIT_SHARE, 0),
    INNER("preemptions", gauges.preemptions, "preempted", UNIT_REAL, 0),
    FIELD(best, "best", UNIT_BOOL, .flags = COLUMN_DETAIL),
    FIELD(workload, "workload", UNIT_TEXT, .flags = COLUMN_DETAIL),
    FIELD(limits, "limits", UNIT_TEXT, .flags = COLUMN_DETAIL),
};

static enum tone tone_of(enum level_outcome outcome)
{
    switch (outcome) {
    case LEVEL_STABLE:
        return TONE_PLAIN;
    case LEVEL_BROKEN:
        return TONE_BAD;
    default:
        return TONE_DOUBTFUL;
    }
}

/* The server can fall behind a language model's load, or refuse it, though every window agrees. */
static const char *strain_of(const struct load_plan *plan, const struct load_level *level)
{
    if (!plan->is_llm || level->outcome == LEVEL_BROKEN)
        return NULL;
    if (level->is_overloaded)
        return "overloaded";
    return level_is_refused(level) ? "refused" : NULL;
}

static struct row make_row(struct arena *arena, const struct load_report *report,
                           const struct load_level *level)
{
    const char *strain = strain_of(&report->plan, level);
    struct status outcome = {level_outcome_name(level->outcome), tone_of(level->outcome)};
    if (strain)
        outcome = (struct status){strain, TONE_DOUBTFUL};
    return (struct row){
        .model = report->model,
        .workload = report->workload,
        .mode = load_mode_name(report->plan.mode),
        .level = {level->level, arena_printf(arena, "%g", level->level)},
        .stable = level->is_stable && level->outcome != LEVEL_BROKEN && !strain,
        .outcome = outcome,
        .requests = level->requests,
        .errors = level->errors,
        .attempts = level->finished,
        .throughput = {level->throughput,
                       arena_printf(arena, "%.*f", decimals_for(level->throughput), level->throughput)},
        .latency_min_ns = level->min_ns,
        .latency_mean_ns = level->mean_ns,
        .latency_p50_ns = level_percentile_ns(level, 50),
        .latency_p90_ns = level_percentile_ns(level, 90),
        .latency_p95_ns = level_percentile_ns(level, 95),
        .latency_p99_ns = level_percentile_ns(level, 99),
        .latency_max_ns = level->max_ns,
        .latency_sd_ns = level->deviation_ns,
        .first_response_mean_ns = level->first_response_ns,
        .send_rate = level->sending_ns > 0 ? (double)level->sent * 1e9 / (double)level->sending_ns : 0,
        .send_lag_mean_ns = level->lag_ns,
        .send_lag_max_ns = level->max_lag_ns,
        .client_cpu = level->client_cpu,
        .duration_ns = level->duration_ns,
        .batch_size = report->plan.batch_size,
    };
}

static struct figure rate_of(struct arena *arena, double rate)
{
    return (struct figure){rate, load_words_of_rate(arena, rate)};
}

static void add_tokens(struct arena *arena, const struct load_plan *plan, const struct load_level *level,
                       struct row *row)
{
    const struct token_figures *tokens = &level->tokens;
    const struct token_counts *counts = &tokens->counts;
    row->tokens = *tokens;
    row->gauges = level->gauges;
    row->cancelled = level->cancelled;
    row->output_throughput = row->steady_output_throughput = row->user_throughput = row->goodput =
        (struct figure){NAN};
    row->good_share = NAN;
    if (counts->output != NO_VALUE)
        row->output_throughput = rate_of(arena, level_per_second(level, counts->output));
    if (!isnan(level->steady_output_throughput))
        row->steady_output_throughput = rate_of(arena, level->steady_output_throughput);
    if (tokens->tpot.mean_ns > 0)
        row->user_throughput = rate_of(arena, 1e9 / (double)tokens->tpot.mean_ns);
    if (plan->limits.text) {
        row->goodput = rate_of(arena, level_per_second(level, tokens->good_count));
        row->good_share = tokens->good_share;
    }
    row->bunched_share = fraction_of(counts->bunched_events, counts->events);
    if (counts->output != NO_VALUE)
        row->counted_from = counts->counted_by_events ? "events" : "usage";
    row->limits = plan->limits.text;
}

/* Missing the limits on goodput is no surprise, and has its own column. */
static bool has_trouble(const struct load_report *report)
{
    array_for_each (level, &report->levels) {
        bool misses_goodput = level->outcome == LEVEL_OVER_LIMIT && report->plan.limits.text;
        if (level->errors || level->is_overloaded || (level->outcome != LEVEL_STABLE && !misses_goodput))
            return true;
    }
    return report->interrupted_level > 0;
}

/* Whether the last replies, which ran alone, lowered a closed loop's throughput by much. */
static bool has_drain(const struct load_report *report)
{
    array_for_each (level, &report->levels) {
        if (level_steady_tokens(level) > LEAST_DRAIN * level_per_second(level, level->tokens.counts.output))
            return true;
    }
    return false;
}

static void clear_figures(struct row *row, const struct column *of, size_t count)
{
    for_each (column, of, count) {
        void *field = (char *)row + column->offset;
        if (column->unit == UNIT_COUNT || column->unit == UNIT_NS)
            *(int64_t *)field = NO_VALUE;
        else if (column->unit == UNIT_SHARE || column->unit == UNIT_REAL)
            *(double *)field = NAN;
        else if (column->unit == UNIT_FIGURE)
            *(struct figure *)field = (struct figure){NAN};
    }
}

/* Without this row, the levels that had finished would pass for the whole sweep. */
static struct row interrupted_row(struct arena *arena, const struct load_report *report)
{
    struct row row = {.model = report->model,
                      .workload = report->workload,
                      .mode = load_mode_name(report->plan.mode),
                      .outcome = {"interrupted", TONE_BAD}};
    clear_figures(&row, columns, COUNT_OF(columns));
    clear_figures(&row, token_columns, COUNT_OF(token_columns));
    row.level =
        (struct figure){report->interrupted_level, arena_printf(arena, "%g", report->interrupted_level)};
    return row;
}

/* People get tokens in place of most of the latencies, and an outcome or errors only where they say
 * something. */
static struct table *token_table(struct arena *arena, const struct load_report *report,
                                 const struct row *rows, size_t count)
{
    bool shows_outcome = has_trouble(report);
    struct column *all = arena_new(arena, struct column, COUNT_OF(columns) + COUNT_OF(token_columns));
    struct column *next = all;
    for_each (column, columns, COUNT_OF(columns)) {
        struct column *added = next++;
        *added = *column;
        if (text_is(column->name, "latency_p50_ns") || text_is(column->name, "latency_p99_ns")) {
            added->heading = arena_printf(arena, "latency %s", column->heading);
            added->expendable = text_is(column->heading, "p50") ? 1 : 5;
        } else if (text_starts_with(column->name, "latency_") ||
                   (!shows_outcome &&
                    (text_is(column->name, "errors") || text_is(column->name, "outcome")))) {
            added->flags |= COLUMN_DETAIL;
        } else if (text_is(column->name, "requests")) {
            added->expendable = 4;
        } else if (text_is(column->name, "throughput")) {
            added->heading = report->plan.batch_size > 1 ? "inputs/s" : "requests/s";
            memcpy(next, token_columns, sizeof token_columns);
            next += COUNT_OF(token_columns);
        }
    }
    struct table *table = table_new(arena, "levels", all, (size_t)(next - all), rows, count, sizeof *rows);
    if (!has_drain(report))
        table_hide_column(table, "steady_output_throughput");
    if (report->plan.cancel_percent == 0)
        table_hide_column(table, "cancelled");
    return table_hide_empty(table);
}

static int by_level(const void *left, const void *right)
{
    return COMPARE(((const struct row *)left)->level.value, ((const struct row *)right)->level.value);
}

void load_add_table(struct document *document, const struct load_report *report)
{
    struct arena *arena = &document->arena;
    size_t count = report->levels.count;
    struct row *rows = arena_new(arena, struct row, count + 1);
    const struct load_level *knee = load_find_knee(report);
    const struct load_level *best = capacity_find(report).best;
    for (size_t i = 0; i < report->levels.count; i++) {
        rows[i] = make_row(arena, report, &report->levels.items[i]);
        rows[i].knee = knee == &report->levels.items[i];
        rows[i].best = best == &report->levels.items[i];
        add_tokens(arena, &report->plan, &report->levels.items[i], &rows[i]);
    }
    if (report->interrupted_level > 0)
        rows[count++] = interrupted_row(arena, report);
    if (report->plan.chooses_levels)
        sort_items(rows, count, sizeof *rows, by_level);
    struct table *table;
    if (report->plan.is_llm)
        table = token_table(arena, report, rows, count);
    else
        table = table_of(arena, "levels", columns, rows, count);
    table->columns[0].heading = load_mode_name(report->plan.mode);
    if (report->plan.is_llm)
        load_words_introduce(document, report);
    document_add_table(document, table);
    if (report->plan.is_llm)
        load_words_conclude(document, report);
    else if (knee)
        document_say(document, TONE_PLAIN, "%s", load_describe_knee(arena, report));
}
