#include "stats/samples.h"

#include "base/random.h"
#include "base/sort.h"

#include <math.h>

static bool is_less(const void *left, const void *right)
{
    return *(const double *)left < *(const double *)right;
}

void samples_sort(double *values, size_t count)
{
    sort_stably(values, count, sizeof *values, is_less);
}

double samples_quantile(const double *sorted, size_t count, double fraction)
{
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position;
    size_t above = MIN(below + 1, count - 1);
    return sorted[below] + (sorted[above] - sorted[below]) * (position - (double)below);
}

/* Moves those below the pivot, or also those equal to it, to the front, without a branch on the values. */
static size_t partition(double *values, size_t count, double pivot, bool takes_equal)
{
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        values[i] = values[taken];
        values[taken] = value;
        taken += takes_equal ? !(value > pivot) : value < pivot;
    }
    return taken;
}

/* The value that sorting would put at `rank`. None before that place is then larger. */
static double select_rank(double *values, size_t count, size_t rank)
{
    enum { MOST_ROUNDS = 128 };
    uint64_t seed = count;
    for (int round = 0; round < MOST_ROUNDS && count > SORT_RUN; round++) {
        double pivot = values[random_next(&seed) % count];
        size_t below = partition(values, count, pivot, false);
        if (rank < below) {
            count = below;
            continue;
        }
        size_t passed = below ? below : partition(values, count, pivot, true);
        if (rank < passed)
            return pivot;
        values += passed;
        count -= passed;
        rank -= passed;
    }
    samples_sort(values, count);
    return values[rank];
}

double samples_median(double *values, size_t count)
{
    double upper = select_rank(values, count, count / 2), lower = values[0];
    if (count % 2)
        return upper;
    for (size_t i = 1; i < count / 2; i++)
        lower = MAX(lower, values[i]);
    return lower + (upper - lower) / 2;
}

double samples_mean(const double *values, size_t count)
{
    return moments_of_samples(values, count).mean;
}

double samples_variance(const double *values, size_t count)
{
    struct moments moments = moments_of_samples(values, count);
    return moments_variance(&moments);
}

void moments_merge(struct moments *into, struct moments from)
{
    if (from.count == 0)
        return;
    double count = into->count + from.count, distance = from.mean - into->mean;
    into->squares +=
        from.squares + (into->count > 0 ? distance * distance * into->count * from.count / count : 0);
    into->mean += distance * (from.count / count);
    into->count = count;
}

void moments_add(struct moments *moments, double value)
{
    moments_merge(moments, (struct moments){1, value, 0});
}

struct moments moments_of_samples(const double *values, size_t count)
{
    struct moments moments = {0};
    for (size_t i = 0; i < count; i++)
        moments_add(&moments, values[i]);
    return moments;
}

double moments_variance(const struct moments *moments)
{
    return moments->count > 1 ? moments->squares / (moments->count - 1) : NAN;
}

double moments_noise(const struct moments *moments)
{
    return sqrt(moments_variance(moments)) / fabs(moments->mean);
}
