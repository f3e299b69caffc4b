#include "analysis/load_table.h"

#include "base/units.h"

#include <math.h>

enum { LEAST_KNEE_LEVELS = 3 };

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

static double power(const struct load_level *level)
{
    return level->throughput / (double)MAX(level->mean_ns, 1);
}

const struct load_level *load_find_knee(const struct load_report *report)
{
    const struct load_level *best = NULL;
    size_t count = 0;
    double highest = 0;
    array_for_each (level, &report->levels) {
        highest = fmax(
            highest, level->outcome == LEVEL_STABLE || level->outcome == LEVEL_OVER_LIMIT ? level->level : 0);
        count += level->outcome == LEVEL_STABLE;
        best = level->outcome == LEVEL_STABLE && (!best || power(level) > power(best)) ? level : best;
    }
    array_for_each (level, &report->levels) {
        if (best && level->outcome == LEVEL_OVER_LIMIT && power(level) > power(best))
            return NULL;
    }
    return count >= LEAST_KNEE_LEVELS && best && best->level < highest ? best : NULL;
}

const char *load_describe_knee(struct arena *arena, const struct load_report *report)
{
    const struct load_level *knee = load_find_knee(report);
    return knee
               ? arena_printf(
                     arena,
                     "The knee is at %s %g (%.*f infer/s, mean latency %s): above it, latency grows faster than throughput.",
                     load_mode_name(report->plan.mode), knee->level, decimals_for(knee->throughput),
                     knee->throughput, format_duration(knee->mean_ns).text)
               : NULL;
}

static struct row make_row(struct arena *arena, const struct load_report *report,
                           const struct load_level *level)
{
    enum tone tone = level->outcome == LEVEL_STABLE   ? TONE_PLAIN
                     : level->outcome == LEVEL_BROKEN ? TONE_BAD
                                                      : TONE_DOUBTFUL;
    return (struct row){
        .model = report->model,
        .mode = load_mode_name(report->plan.mode),
        .level = {level->level, arena_printf(arena, "%g", level->level)},
        .stable = level->is_stable && level->outcome != LEVEL_BROKEN,
        .outcome = {level_outcome_name(level->outcome), tone},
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
        .send_rate = level_per_second(level, level->sent),
        .send_lag_mean_ns = level->lag_ns,
        .send_lag_max_ns = level->max_lag_ns,
        .client_cpu = level->client_cpu,
        .duration_ns = level->duration_ns,
        .batch_size = report->plan.batch_size,
    };
}

void load_add_table(struct document *document, const struct load_report *report)
{
    struct arena *arena = &document->arena;
    struct row *rows = arena_new(arena, struct row, report->levels.count);
    const struct load_level *knee = load_find_knee(report);
    for (size_t i = 0; i < report->levels.count; i++) {
        rows[i] = make_row(arena, report, &report->levels.items[i]);
        rows[i].knee = knee == &report->levels.items[i];
    }
    struct table *table = table_of(arena, "levels", columns, rows, report->levels.count);
    table->columns[0].heading = load_mode_name(report->plan.mode);
    document_add_table(document, table);
    if (knee)
        document_say(document, TONE_PLAIN, "%s", load_describe_knee(arena, report));
}
