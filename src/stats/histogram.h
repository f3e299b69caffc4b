/* Counts of non-negative integers in fixed log-linear buckets: 64 to each power of two, so a quantile is
 * good to 0.8%. Only buckets in use take memory. Merging is exact. A zeroed histogram is empty. */
#pragma once

#include <stdint.h>

struct histogram {
    uint64_t *slots; /* a count above a bucket's number, or 0; found by open addressing */
    uint32_t slot_count;
    uint32_t used;
};

void histogram_add(struct histogram *histogram, int64_t value);
void histogram_merge(struct histogram *into, const struct histogram *from);

/* The middle of the bucket that holds the `rank`-th smallest value, counted from 1. */
int64_t histogram_value_at(const struct histogram *histogram, uint64_t rank);

void histogram_free(struct histogram *histogram);
