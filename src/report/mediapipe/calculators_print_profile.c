/* The table `calculators`, whose columns are those of MediaPipe's print_profile. */
#include "report/mediapipe/calculators.h"

#include <math.h>

#define NS_PER_US 1000
#define US_PER_SECOND 1e6

/* Times are microseconds. */
struct calculator_row {
    const char *calculator;
    int64_t completed;
    int64_t counter; /* calls that started */
    int64_t dropped; /* calls that started and have no finish */
    double fps;
    double frequency;
    double input_latency_mean;
    double input_latency_stddev;
    int64_t input_latency_total;
    double processing_rate;
    double thread_count;
    double time_mean;
    double time_percent;
    double time_stddev;
    int64_t time_total;
};

#define AS_NAMED(field, unit, rank) COLUMN(struct calculator_row, field, #field, unit, .expendable = rank)

static const struct column calculator_columns[] = {
    COLUMN(struct calculator_row, calculator, "calculator", UNIT_TEXT, .flags = COLUMN_KEY),
    AS_NAMED(completed, UNIT_COUNT, 1),
    AS_NAMED(counter, UNIT_COUNT, 1),
    AS_NAMED(dropped, UNIT_COUNT, 3),
    AS_NAMED(fps, UNIT_REAL, 2),
    AS_NAMED(frequency, UNIT_REAL, 2),
    AS_NAMED(input_latency_mean, UNIT_REAL, 1),
    AS_NAMED(input_latency_stddev, UNIT_REAL, 4),
    AS_NAMED(input_latency_total, UNIT_COUNT, 4),
    AS_NAMED(processing_rate, UNIT_REAL, 4),
    AS_NAMED(thread_count, UNIT_REAL, 4),
    AS_NAMED(time_mean, UNIT_REAL, 0),
    AS_NAMED(time_percent, UNIT_REAL, 0),
    AS_NAMED(time_stddev, UNIT_REAL, 3),
    AS_NAMED(time_total, UNIT_COUNT, 1),
};

/* print_profile's columns are 0 where there is nothing to divide by. */
static double ratio(double part, double whole)
{
    return whole != 0 ? part / whole : 0;
}

/* Squares are taken about the whole part of the mean, which is exact. */
static double deviation(int64_t count, int64_t total, __int128 squares)
{
    if (count < 2)
        return 0;
    int64_t whole = total / count;
    int64_t rest = total % count;
    double spread = (double)(squares - (__int128)whole * total - (__int128)whole * rest) -
                    (double)rest * (double)rest / (double)count;
    return sqrt(fmax(spread, 0) / (double)(count - 1));
}

static struct calculator_row traced_row(const struct calculator *calculator, const struct graph *graph)
{
    int64_t count = calculator->time.count;
    struct calculator_row row = {.calculator = calculator->name,
                                 .completed = count,
                                 .counter = calculator->started,
                                 .dropped = calculator->started - count,
                                 .input_latency_total = calculator->latency.total_ns / NS_PER_US,
                                 .time_total = calculator->time.total_ns / NS_PER_US,
                                 .thread_count = (double)calculator->threads.count};
    int64_t window_us = graph->window_ns / NS_PER_US;
    row.frequency = ratio((double)count, (double)window_us / US_PER_SECOND);
    row.input_latency_mean = ratio((double)row.input_latency_total, (double)count);
    row.input_latency_stddev = deviation(count, row.input_latency_total, calculator->latency_squares);
    row.time_mean = ratio((double)row.time_total, (double)count);
    row.time_stddev = deviation(count, row.time_total, calculator->time_squares);
    return row;
}

static struct calculator_row profiled_row(const struct calculator *calculator)
{
    const struct calculator_profile *profile = &calculator->profile;
    struct calculator_row row = {.calculator = calculator->name,
                                 .completed = NO_VALUE,
                                 .counter = profile->calls,
                                 .dropped = NO_VALUE,
                                 .fps = NAN,
                                 .frequency = NAN,
                                 .input_latency_mean = NAN,
                                 .input_latency_stddev = NAN,
                                 .input_latency_total = NO_VALUE,
                                 .thread_count = NAN,
                                 .time_stddev = NAN,
                                 .time_total = profile->total_ns / NS_PER_US};
    row.time_mean = ratio((double)row.time_total, (double)profile->calls);
    if (profile->latency_calls) {
        row.input_latency_total = profile->latency_ns / NS_PER_US;
        row.input_latency_mean = (double)row.input_latency_total / (double)profile->latency_calls;
    }
    return row;
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct calculator_row *)left)->calculator,
                  ((const struct calculator_row *)right)->calculator);
}

struct table *calculators_table(struct arena *arena, const struct graph *graph)
{
    struct calculator_row *rows = arena_new(arena, struct calculator_row, graph->calculators.count);
    size_t count = 0;
    int64_t all_us = 0;
    array_for_each (calculator, &graph->calculators) {
        if (calculator->records || graph->trace_count == 0) {
            if (graph->trace_count)
                rows[count] = traced_row(calculator, graph);
            else
                rows[count] = profiled_row(calculator);
            all_us += rows[count++].time_total;
        }
    }
    for_each (row, rows, count) {
        row->fps = ratio(US_PER_SECOND, row->time_mean + row->input_latency_mean);
        row->processing_rate = ratio(US_PER_SECOND, row->time_mean);
        row->time_percent = ratio(100 * (double)row->time_total, (double)all_us);
    }
    sort_items(rows, count, sizeof *rows, by_name);
    return table_of(arena, "calculators", calculator_columns, rows, count);
}
