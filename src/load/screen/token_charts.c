#include "load/screen/token_charts.h"

#include "load/capacity.h"

#include <math.h>

/* Past these a point is the highest of its neighbours, so that no outlier is lost. */
enum { MOST_REQUEST_POINTS = 1500, QUEUE_POINTS = 300 };

/* One type serves all charts, and each uses some of the columns. A figure that a row lacks is not drawn. */
struct row {
    const char *level;
    double throughput;
    int64_t p50_ns, p90_ns, p99_ns, limit_ns;
    bool best;
    int64_t at_ns, wait_ns;
    double waiting, queue;
};

#define FIELD(...) COLUMN(struct row, __VA_ARGS__)
static const struct column columns[] = {
    FIELD(throughput, "output tokens a second", UNIT_REAL),
    FIELD(level, "", UNIT_TEXT),
    FIELD(p50_ns, "p50", UNIT_NS),
    FIELD(p90_ns, "p90", UNIT_NS),
    FIELD(p99_ns, "p99", UNIT_NS),
    FIELD(limit_ns, "limit", UNIT_NS),
    FIELD(best, "best", UNIT_BOOL),
    FIELD(at_ns, "time since the first request", UNIT_NS),
    FIELD(wait_ns, "waited", UNIT_NS),
    FIELD(waiting, "requests without a first token", UNIT_REAL),
    FIELD(queue, "the server's queue", UNIT_REAL),
};

static const struct row empty_row = {"",    0, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE,
                                     false, 0, NO_VALUE, NAN,      NAN};

enum token_time { TIME_TTFT, TIME_TPOT, TIME_GAP, TIME_LATENCY };

static struct time_spread spread_of(const struct load_level *level, enum token_time time)
{
    const struct time_spread spreads[] = {level->tokens.ttft,
                                          level->tokens.tpot,
                                          level->tokens.gap,
                                          {.p50_ns = level_percentile_ns(level, 50),
                                           .p90_ns = level_percentile_ns(level, 90),
                                           .p99_ns = level_percentile_ns(level, 99)}};
    return spreads[time];
}

static int by_level(const void *left, const void *right)
{
    return COMPARE(((const struct load_level *)left)->level, ((const struct load_level *)right)->level);
}

static void add_time_chart(struct document *document, const struct load_report *report, enum token_time time,
                           const char *title, int64_t limit_ns)
{
    struct arena *arena = &document->arena;
    size_t count = report->levels.count;
    struct load_level *levels = arena_new(arena, struct load_level, count);
    for (size_t i = 0; i < count; i++)
        levels[i] = report->levels.items[i];
    sort_items(levels, count, sizeof *levels, by_level);
    const struct load_level *best = count > 1 ? capacity_find(report).best : NULL;
    bool has_tokens = count > 0 && levels[0].tokens.counts.output > 0;

    /* Two rows after the levels draw the limit across the chart. */
    struct row *rows = arena_new(arena, struct row, count + 2);
    struct row *row = rows;
    double most = 0;
    for_each (level, levels, count) {
        struct time_spread spread = spread_of(level, time);
        double throughput = has_tokens ? level_steady_tokens(level) : level_steady_requests(level);
        if (spread.p50_ns == NO_VALUE || isnan(throughput))
            continue;
        *row++ = (struct row){load_level_name(arena, &report->plan, level->level),
                              throughput,
                              spread.p50_ns,
                              spread.p90_ns,
                              spread.p99_ns,
                              NO_VALUE,
                              best && level->level == best->level};
        most = fmax(most, throughput);
    }
    for (int end = 0; limit_ns && row > rows && end < 2; end++, row++) {
        *row = empty_row;
        row->level = "--goodput";
        row->throughput = end * most;
        row->limit_ns = limit_ns;
    }
    struct table *table = table_of(arena, "times", columns, rows, (size_t)(row - rows));
    if (!has_tokens)
        table->columns[0].heading = "requests a second";
    document_add_chart(document, (struct chart){CHART_LINES,
                                                title,
                                                table,
                                                "level",
                                                {"p50_ns", "p90_ns", "p99_ns", "limit_ns"},
                                                "throughput",
                                                .mark = "best"});
}

void charts_of_token_times(struct document *document, const struct load_report *report)
{
    const struct service_limits *limits = &report->plan.limits;
    add_time_chart(document, report, TIME_LATENCY, "Latency against throughput", limits->latency_ns);
    add_time_chart(document, report, TIME_TTFT, "Time to first token against throughput", limits->ttft_ns);
    add_time_chart(document, report, TIME_TPOT, "Time per output token against throughput", limits->tpot_ns);
    if (limits->gap_ns)
        add_time_chart(document, report, TIME_GAP, "Gaps between tokens against throughput", limits->gap_ns);
}

/* The time of a run, which both of its charts have on their horizontal axis. */
struct span {
    int64_t start_ns, length_ns;
};

static void add_wait_chart(struct document *document, const struct load_report *report, struct span span)
{
    struct arena *arena = &document->arena;
    size_t count = report->requests.count;
    size_t stride = (count + MOST_REQUEST_POINTS - 1) / MOST_REQUEST_POINTS;
    struct row *rows = arena_new(arena, struct row, MIN(count, (size_t)MOST_REQUEST_POINTS) + 2);
    struct row *row = rows;
    bool is_streamed = false;
    for (size_t first = 0; first < count; first += stride, row++) {
        const struct request_record *longest = &report->requests.items[first];
        for (size_t i = first; i < MIN(first + stride, count); i++) {
            if (request_record_wait_ns(&report->requests.items[i]) > request_record_wait_ns(longest))
                longest = &report->requests.items[i];
        }
        is_streamed |= longest->ttft_ns != NO_VALUE;
        *row = empty_row;
        row->level = load_level_name(arena, &report->plan, longest->level);
        row->at_ns = longest->due_ns - span.start_ns;
        row->wait_ns = request_record_wait_ns(longest);
    }
    int64_t limit_ns = is_streamed ? report->plan.limits.ttft_ns : report->plan.limits.latency_ns;
    for (int end = 0; end < 2; end++, row++) {
        *row = empty_row;
        row->level = "--goodput";
        row->at_ns = end * span.length_ns;
        row->limit_ns = limit_ns ? limit_ns : NO_VALUE;
    }
    const char *title = is_streamed ? "Each request's time to first token" : "Each request's latency";
    if (stride > 1)
        title = arena_printf(arena, "%s (a point is the longest of %zu)", title, stride);
    document_add_chart(document, (struct chart){CHART_LINES,
                                                title,
                                                table_of(arena, "waits", columns, rows, (size_t)(row - rows)),
                                                "level",
                                                {"wait_ns", "limit_ns"},
                                                "at_ns"});
}

/* The first point at or after a time. */
static size_t point_at(struct span span, int64_t ns)
{
    double point = ceil((double)(ns - span.start_ns) / (double)span.length_ns * QUEUE_POINTS);
    return (size_t)fmin(fmax(point, 0), QUEUE_POINTS);
}

/* laptime's own count stands beside the server's, which takes --collect-metrics. It includes the requests
 * whose prompts are being read. */
static void add_queue_chart(struct document *document, const struct load_report *report, struct span span)
{
    struct arena *arena = &document->arena;
    struct row *rows = arena_new(arena, struct row, QUEUE_POINTS + 1);
    double changes[QUEUE_POINTS + 1] = {0};
    array_for_each (request, &report->requests) {
        changes[point_at(span, request->due_ns)]++;
        changes[point_at(span, request->error ? request->end_ns
                                              : request->due_ns + request_record_wait_ns(request))]--;
    }
    double waiting = 0;
    for (size_t i = 0; i <= QUEUE_POINTS; i++) {
        waiting += changes[i];
        rows[i] = empty_row;
        rows[i].at_ns = llround((double)span.length_ns * (double)i / QUEUE_POINTS);
        rows[i].level = arena_printf(arena, "at %.1f s", (double)rows[i].at_ns / 1e9);
        rows[i].waiting = waiting;
    }
    array_for_each (reading, &report->queue) {
        struct row *row = &rows[point_at(span, reading->at_ns)];
        row->queue = fmax(row->queue, reading->depth);
    }
    const char *title = "The queue over the same time";
    if (report->queue.count == 0)
        title =
            "Requests without a first token, over the same time (--collect-metrics adds the server's queue)";
    document_add_chart(document, (struct chart){CHART_LINES,
                                                title,
                                                table_of(arena, "queue", columns, rows, QUEUE_POINTS + 1),
                                                "level",
                                                {"waiting", "queue"},
                                                "at_ns"});
}

void charts_of_requests(struct document *document, const struct load_report *report)
{
    if (report->requests.count == 0)
        return;
    struct span span = {report->requests.items[0].due_ns, 1};
    array_for_each (request, &report->requests)
        span.length_ns = MAX(span.length_ns, request->end_ns - span.start_ns);
    add_wait_chart(document, report, span);
    add_queue_chart(document, report, span);
}
