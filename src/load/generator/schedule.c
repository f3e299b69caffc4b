#include "load/generator/schedule.h"

#include "base/random.h"
#include "io/lines.h"
#include "io/stream.h"

#include <math.h>

#define NEVER_NS 4e18 /* still fits in an int64_t when the start is added */
#define LONGEST_GAP_US 1e12
enum { MOST_FITTED_GAPS = 100000 }; /* more come to their mean by themselves */

static bool read_gaps(struct schedule *schedule, struct slice text, double *rate, struct error *err)
{
    struct lines lines = {text};
    double total_us = 0;
    for (char *line = lines_next(&lines); line; line = lines_next(&lines)) {
        struct slice word = slice_trim(slice_of(line));
        line[word.bytes + word.size - line] = '\0';
        double gap_us = lines_number(word.bytes);
        if (word.size == 0)
            continue;
        if (!(gap_us >= 0 && gap_us <= LONGEST_GAP_US) || gap_us != floor(gap_us)) {
            error_format(err, "line %zu: \"%.40s\" is not a whole number of microseconds", lines.number,
                         word.bytes);
            array_free(&lines.line);
            return false;
        }
        array_push(&schedule->gaps_ns, gap_us * 1e3);
        total_us += gap_us;
    }
    if (total_us == 0)
        return error_set(err, "it holds no interval above 0");
    *rate = (double)schedule->gaps_ns.count * 1e6 / total_us;
    return true;
}

bool schedule_read(struct schedule *schedule, const char *path, double *rate, struct error *err)
{
    struct stream stream;
    bool ok = stream_open_whole(&stream, path, err);
    if (ok && memchr(stream.next, '\0', stream_window(&stream).size))
        ok = error_set(err, "it is not text");
    ok = ok && lines_check_limits(stream_window(&stream), err) &&
         read_gaps(schedule, stream_window(&stream), rate, err);
    stream_close(&stream);
    return ok || error_wrap(err, "%s", path);
}

void schedule_start(struct schedule *schedule, double rate, int64_t ramp_ns, int64_t now)
{
    schedule->start_ns = now;
    schedule->elapsed_ns = 0;
    schedule->mean_gap_ns = 1e9 / rate;
    schedule->ramp_ns = (double)ramp_ns;
    schedule->seed = schedule->first_seed;
    schedule->next_gap = 0;
    schedule_advance(schedule);
}

/* Marsaglia and Tsang's method, for a shape from 1. */
static double draw_gamma(double shape, uint64_t *seed)
{
    double d = shape - 1.0 / 3;
    for (;;) {
        double radius = sqrt(-2 * log1p(-random_fraction(seed)));
        double normal = radius * cos(2 * M_PI * random_fraction(seed));
        double v = pow(1 + normal / sqrt(9 * d), 3);
        if (v > 0 && log1p(-random_fraction(seed)) < normal * normal / 2 + d * (1 - v + log(v)))
            return d * v;
    }
}

/* With a mean of 1. */
static double draw_gap(double shape, uint64_t *seed)
{
    if (shape == 0)
        return 1;
    if (shape == 1)
        return -log1p(-random_fraction(seed));
    if (shape > 1)
        return draw_gamma(shape, seed) / shape;
    double factor = pow(1 - random_fraction(seed), 1 / shape);
    return factor * draw_gamma(shape + 1, seed) / shape;
}

void schedule_fit(struct schedule *schedule, int64_t count)
{
    if (schedule->shape == 0 || schedule->gaps_ns.count)
        return;
    schedule->elapsed_ns = 0;
    schedule->due_ns = schedule->start_ns;
    if (count > MOST_FITTED_GAPS)
        return;
    uint64_t seed = schedule->seed;
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += draw_gap(schedule->shape, &seed);
    if (isnormal(schedule->mean_gap_ns * (double)count / sum))
        schedule->mean_gap_ns *= (double)count / sum;
}

void schedule_advance(struct schedule *schedule)
{
    if (schedule->gaps_ns.count)
        schedule->elapsed_ns += schedule->gaps_ns.items[schedule->next_gap++ % schedule->gaps_ns.count];
    else
        schedule->elapsed_ns += schedule->mean_gap_ns * draw_gap(schedule->shape, &schedule->seed);
    /* A rate that rises evenly sends in a time t what the full rate sends in t * t / (2 * ramp). */
    double elapsed_ns = schedule->elapsed_ns + schedule->ramp_ns / 2;
    if (schedule->elapsed_ns < schedule->ramp_ns / 2)
        elapsed_ns = sqrt(2 * schedule->ramp_ns * schedule->elapsed_ns);
    schedule->due_ns = schedule->start_ns + (int64_t)fmin(elapsed_ns, NEVER_NS);
}
