#include "load/screen/charts.h"

#include "load/screen/token_charts.h"

#include <math.h>

enum { MOST_DISTRIBUTIONS = 6 };

/* One type serves both charts, and each uses some of the columns. */
struct row {
    const char *level;
    double percentile;
    int64_t latency_ns, client_ns, queue_ns, compute_ns, first_ns, later_ns, rest_ns;
};

static const struct column columns[] = {
    COLUMN(struct row, level, "", UNIT_TEXT),
    COLUMN(struct row, percentile, "percentile", UNIT_REAL),
    COLUMN(struct row, latency_ns, "latency", UNIT_NS),
    COLUMN(struct row, client_ns, "sending and receiving", UNIT_NS),
    COLUMN(struct row, queue_ns, "the server's queue", UNIT_NS),
    COLUMN(struct row, compute_ns, "computing", UNIT_NS),
    COLUMN(struct row, first_ns, "until the first token", UNIT_NS),
    COLUMN(struct row, later_ns, "later tokens", UNIT_NS),
    COLUMN(struct row, rest_ns, "the rest, of the network and the server", UNIT_NS),
};

static void add_breakdown(struct document *document, const struct load_report *report)
{
    struct row *rows = arena_new(&document->arena, struct row, report->levels.count);
    struct row *row = rows;
    array_for_each (level, &report->levels) {
        if (level->requests == 0)
            continue;
        row->level = load_level_name(&document->arena, &report->plan, level->level);
        row->first_ns = level->first_response_ns;
        row->later_ns = level->mean_ns - level->first_response_ns;
        row->client_ns = level->mean_ns - level->call_ns + level->send_ns + level->receive_ns;
        if (level->models) {
            row->queue_ns = stage_mean_ns(level->models, STAGE_QUEUE);
            for (enum stage stage = STAGE_INPUT; stage <= STAGE_OUTPUT; stage++)
                row->compute_ns += stage_mean_ns(level->models, stage);
        }
        row->rest_ns = MAX(level->mean_ns - row->client_ns - row->queue_ns - row->compute_ns, 0);
        row++;
    }
    struct chart chart = {CHART_BARS,
                          "What the mean latency is made of",
                          table_of(&document->arena, "breakdown", columns, rows, (size_t)(row - rows)),
                          "level",
                          {"compute_ns", "queue_ns", "client_ns", "rest_ns"}};
    if (report->plan.is_llm)
        chart = (struct chart){CHART_BARS, chart.title, chart.table, "level", {"first_ns", "later_ns"}};
    document_add_chart(document, chart);
}

/* Of levels spread evenly from the first to the last. The minimum and the maximum are percentiles 0 and
 * 100. */
static void add_distributions(struct document *document, const struct load_report *report)
{
    size_t count = report->levels.count;
    size_t shown = MIN(count, (size_t)MOST_DISTRIBUTIONS);
    struct row *rows = arena_new(&document->arena, struct row, shown * (MAX_PERCENTILES + 2));
    struct row *row = rows;
    for (size_t i = 0; i < shown; i++) {
        const struct load_level *level = &report->levels.items[i * (count - 1) / MAX(shown - 1, 1)];
        const char *name = load_level_name(&document->arena, &report->plan, level->level);
        *row++ = (struct row){name, 0, level->min_ns};
        for (size_t p = 0; p < level->percentile_count; p++)
            *row++ = (struct row){name, (double)level->percentiles[p].percent, level->percentiles[p].ns};
        *row++ = (struct row){name, 100, level->max_ns};
    }
    document_add_chart(document, (struct chart){CHART_LINES,
                                                "The distribution of latency",
                                                table_of(&document->arena, "distribution", columns, rows,
                                                         (size_t)(row - rows)),
                                                "level",
                                                {"latency_ns"},
                                                "percentile",
                                                "level"});
}

void charts_of_load(struct document *document, const struct load_report *report)
{
    if (report->plan.is_llm) {
        charts_of_token_times(document, report);
        charts_of_requests(document, report);
    } else {
        document_add_chart(document, (struct chart){CHART_LINES,
                                                    "Latency against throughput",
                                                    document_table(document, "levels"),
                                                    "level",
                                                    {"latency_p50_ns", "latency_p99_ns"},
                                                    "throughput",
                                                    .mark = "knee"});
    }
    add_breakdown(document, report);
    add_distributions(document, report);
}
