#include "stats/samples.h"

#include "base/memory.h"

static int ascending(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

void samples_sort(double *values, size_t count)
{
    sort_items(values, count, sizeof *values, ascending);
}

double samples_quantile(const double *sorted, size_t count, double fraction)
{
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position;
    size_t above = MIN(below + 1, count - 1);
    return sorted[below] + (sorted[above] - sorted[below]) * (position - (double)below);
}
