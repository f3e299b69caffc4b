/* Plain statistics of a few numbers. None takes an empty set. */
#pragma once

#include <stddef.h>

void samples_sort(double *values, size_t count);

/* Of sorted values, interpolated between neighbours: the median of an even count is the mean of the
 * middle two. */
double samples_quantile(const double *sorted, size_t count, double fraction);
