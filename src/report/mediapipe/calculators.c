#include "report/mediapipe/calculators.h"

#include "base/units.h"
#include "report/labels.h"
#include "stats/percentile.h"

#include <math.h>

static struct name *names_of(struct arena *arena, const struct graph *graph, bool shortens)
{
    struct name *names = arena_new(arena, struct name, graph->calculators.count);
    for (size_t i = 0; i < graph->calculators.count; i++)
        names[i].whole = graph->calculators.items[i].name;
    if (shortens)
        labels_shorten_calculators(arena, names, graph->calculators.count);
    return names;
}

struct node_row {
    struct name calculator;
    const char *source;
    int64_t calls;
    int64_t total_ns;
    int64_t mean_ns;
    struct figure p50_ns;
    struct figure p99_ns;
    int64_t latency_p50_ns;
    int64_t latency_p99_ns;
    int64_t open_ns;
    int64_t close_ns;
    double share;
};

static const struct column node_columns[] = {
    COLUMN(struct node_row, calculator, "calculator", UNIT_NAME, .flags = COLUMN_KEY),
    COLUMN(struct node_row, source, "source", UNIT_TEXT, .flags = COLUMN_DETAIL),
    COLUMN(struct node_row, total_ns, "time", UNIT_NS, .flags = COLUMN_ADDS),
    COLUMN(struct node_row, share, "share", UNIT_SHARE, .flags = COLUMN_ADDS),
    {"bar", "", UNIT_BAR, offsetof(struct node_row, share), COLUMN_ADDS, 4},
    COLUMN(struct node_row, calls, "calls", UNIT_COUNT, .flags = COLUMN_ADDS, .expendable = 1),
    COLUMN(struct node_row, mean_ns, "mean", UNIT_NS),
    COLUMN(struct node_row, p50_ns, "p50", UNIT_FIGURE, .expendable = 3),
    COLUMN(struct node_row, p99_ns, "p99", UNIT_FIGURE, .expendable = 2),
    COLUMN(struct node_row, latency_p50_ns, "input latency p50", UNIT_NS, .flags = COLUMN_DETAIL),
    COLUMN(struct node_row, latency_p99_ns, "input latency p99", UNIT_NS, .flags = COLUMN_DETAIL),
    COLUMN(struct node_row, open_ns, "open", UNIT_NS, .flags = COLUMN_DETAIL | COLUMN_ADDS),
    COLUMN(struct node_row, close_ns, "close", UNIT_NS, .flags = COLUMN_DETAIL | COLUMN_ADDS),
};

/* A histogram gives only the upper edge of a bucket, and its last has none. */
static struct figure bucket_percentile(struct arena *arena, const struct calculator_profile *profile,
                                       int percent)
{
    int64_t rank = percentile_nearest_rank(profile->calls, percent), edge_ns = 0;
    for (size_t i = 0; rank > 0 && i + 1 < profile->buckets.count; i++) {
        rank -= profile->buckets.items[i];
        if (rank <= 0 && !__builtin_mul_overflow(profile->bucket_ns, i + 1, &edge_ns))
            return (struct figure){(double)edge_ns,
                                   arena_printf(arena, "<%s", format_duration(edge_ns).text)};
    }
    return (struct figure){NAN};
}

static struct figure percentile(struct arena *arena, const struct timing *timing,
                                const struct calculator_profile *profile, int percent)
{
    if (!timing_has_spread(timing))
        return bucket_percentile(arena, profile, percent);
    int64_t ns = timing_percentile_ns(timing, percent);
    return (struct figure){(double)ns, arena_strdup(arena, format_duration(ns).text)};
}

static struct node_row node_row(struct arena *arena, const struct calculator *calculator)
{
    const struct calculator_profile *profile = &calculator->profile;
    struct timing time = calculator->time;
    struct untimed untimed = calculator_untimed(calculator);
    time.count += time.aggregate_count = untimed.calls;
    time.total_ns += time.aggregate_ns = untimed.ns;
    struct node_row row = {
        .calls = calculator->started,
        .total_ns = NO_VALUE,
        .mean_ns = NO_VALUE,
        .p50_ns = percentile(arena, &time, profile, 50),
        .p99_ns = percentile(arena, &time, profile, 99),
        .latency_p50_ns = NO_VALUE,
        .latency_p99_ns = NO_VALUE,
        .open_ns = NO_VALUE,
        .close_ns = NO_VALUE,
    };
    if (untimed.calls + untimed.ns > 0)
        row.source = "histogram";
    else if (time.count)
        row.source = "trace";
    if (time.count) {
        row.calls = time.count;
        row.mean_ns = timing_mean_ns(&time);
    }
    /* A calculator that never ran took no time. For one that ran but was never timed, the time is unknown. */
    if (time.count || calculator->records == 0)
        row.total_ns = time.total_ns;
    if (timing_has_spread(&calculator->latency)) {
        row.latency_p50_ns = timing_percentile_ns(&calculator->latency, 50);
        row.latency_p99_ns = timing_percentile_ns(&calculator->latency, 99);
    }
    if (profile->open_ns || profile->calls) {
        row.open_ns = profile->open_ns;
        row.close_ns = profile->close_ns;
    }
    return row;
}

static int by_time(const void *left, const void *right)
{
    const struct node_row *a = left, *b = right;
    if (a->total_ns != b->total_ns)
        return COMPARE(b->total_ns, a->total_ns);
    return strcmp(a->calculator.whole, b->calculator.whole);
}

struct table *calculators_nodes_table(struct arena *arena, const struct graph *graph, bool shortens)
{
    size_t count = graph->calculators.count;
    struct node_row *rows = arena_new(arena, struct node_row, count);
    const struct name *names = names_of(arena, graph, shortens);
    int64_t all_ns = 0;
    for (size_t i = 0; i < count; i++) {
        rows[i] = node_row(arena, &graph->calculators.items[i]);
        rows[i].calculator = names[i];
        all_ns += MAX(rows[i].total_ns, 0);
    }
    for (size_t i = 0; i < count; i++)
        rows[i].share = rows[i].total_ns == NO_VALUE ? NAN : fraction_of(rows[i].total_ns, all_ns);
    sort_items(rows, count, sizeof *rows, by_time);
    return table_of(arena, "nodes", node_columns, rows, count);
}

struct chain_row {
    int64_t position;
    struct name calculator;
    int64_t wait_ns; /* per frame */
    int64_t time_ns; /* per frame */
    double share;    /* of the end-to-end latency */
    double frames;   /* the share of frames whose path it is on */
    double depth;    /* how many calls come before it, on average */
};

static const struct column chain_columns[] = {
    COLUMN(struct chain_row, position, "#", UNIT_ID, .expendable = 1),
    COLUMN(struct chain_row, calculator, "calculator", UNIT_NAME, .flags = COLUMN_KEY),
    COLUMN(struct chain_row, wait_ns, "queued", UNIT_NS, .flags = COLUMN_ADDS),
    COLUMN(struct chain_row, time_ns, "working", UNIT_NS, .flags = COLUMN_ADDS),
    COLUMN(struct chain_row, share, "share", UNIT_SHARE, .flags = COLUMN_ADDS),
    {"bar", "", UNIT_BAR, offsetof(struct chain_row, share), COLUMN_ADDS, 3},
    COLUMN(struct chain_row, frames, "of frames", UNIT_SHARE, .expendable = 2),
};

static int by_depth(const void *left, const void *right)
{
    const struct chain_row *a = left, *b = right;
    if (a->depth != b->depth)
        return COMPARE(a->depth, b->depth);
    return strcmp(a->calculator.whole, b->calculator.whole);
}

static int by_share(const void *left, const void *right)
{
    const struct chain_row *a = left, *b = right;
    if (a->share != b->share)
        return COMPARE(b->share, a->share);
    return COMPARE(a->position, b->position);
}

static struct chain_row chain_row(const struct calculator *calculator, struct name name,
                                  const struct timing *frames)
{
    const struct chain_part *part = &calculator->chain;
    struct chain_row row = {
        .calculator = name,
        .wait_ns = part->wait_ns / frames->count,
        .time_ns = calculator->time.count ? part->time_ns / frames->count : NO_VALUE,
        .frames = fraction_of(part->frames, frames->count),
        .depth = (double)part->depth / (double)part->frames,
    };
    if (frames->total_ns != 0)
        row.share = (double)(part->wait_ns + part->time_ns) / (double)frames->total_ns;
    return row;
}

struct table *calculators_chain_table(struct arena *arena, const struct graph *graph, bool shortens,
                                      bool is_by_time)
{
    struct chain_row *rows = arena_new(arena, struct chain_row, graph->calculators.count);
    size_t count = 0;
    const struct name *names = names_of(arena, graph, shortens);
    for (size_t i = 0; i < graph->calculators.count; i++) {
        const struct calculator *calculator = &graph->calculators.items[i];
        if (calculator->chain.frames && graph->end_to_end.count)
            rows[count++] = chain_row(calculator, names[i], &graph->end_to_end);
    }
    sort_items(rows, count, sizeof *rows, by_depth);
    for (size_t i = 0; i < count; i++)
        rows[i].position = (int64_t)i + 1;
    if (is_by_time)
        sort_items(rows, count, sizeof *rows, by_share);
    return table_of(arena, "chain", chain_columns, rows, count);
}
