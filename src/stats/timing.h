/* The durations of the calls of one thing. Integers only, so merging gives one result in any order.
 * A zeroed timing is empty. */
#pragma once

#include "stats/histogram.h"

struct timing {
    int64_t count;
    int64_t total_ns;
    int64_t self_ns;
    int64_t min_ns;
    int64_t max_ns;
    struct histogram durations;
};

void timing_add(struct timing *timing, int64_t dur_ns, int64_t self_ns);
void timing_merge(struct timing *into, const struct timing *from);

/* The nearest-rank percentile of the durations: exact at both ends, within 0.8% between. Not for an
 * empty timing. */
int64_t timing_percentile_ns(const struct timing *timing, int percent);

int64_t timing_mean_ns(const struct timing *timing);

void timing_free(struct timing *timing);
