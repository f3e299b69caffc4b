#include "analysis/intervals.h"

static size_t run_start(const struct intervals *intervals, size_t run)
{
    return run == 0                             ? 0
           : run <= intervals->run_starts.count ? intervals->run_starts.items[run - 1]
                                                : intervals->list.count;
}

static void merge_pairs_of_runs(struct intervals *intervals)
{
    struct intervals merged = {0};
    const struct interval *items = intervals->list.items;
    for (size_t run = 0; run <= intervals->run_starts.count; run += 2) {
        size_t left = run_start(intervals, run), middle = run_start(intervals, run + 1),
               end = run_start(intervals, run + 2);
        for (size_t right = middle; left < middle || right < end;) {
            bool takes_left =
                right == end || (left < middle && items[left].start_ns <= items[right].start_ns);
            const struct interval *next = &items[takes_left ? left++ : right++];
            intervals_add(&merged, next->start_ns, next->end_ns);
        }
    }
    intervals_free(intervals);
    *intervals = merged;
}

int64_t intervals_unite(struct intervals *intervals)
{
    while (intervals->run_starts.count > 0)
        merge_pairs_of_runs(intervals);
    int64_t ns = 0;
    array_for_each (interval, &intervals->list)
        ns += interval->end_ns - interval->start_ns;
    return ns;
}

int64_t intervals_overlap_ns(const struct intervals *intervals, int64_t start_ns, int64_t end_ns)
{
    const struct interval *items = intervals->list.items;
    size_t low = 0, high = intervals->list.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].end_ns <= start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    int64_t ns = 0;
    for (; low < intervals->list.count && items[low].start_ns < end_ns; low++)
        ns += MIN(items[low].end_ns, end_ns) - MAX(items[low].start_ns, start_ns);
    return ns;
}

void intervals_free(struct intervals *intervals)
{
    array_free(&intervals->list);
    array_free(&intervals->run_starts);
}
