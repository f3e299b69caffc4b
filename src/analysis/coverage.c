#include "analysis/coverage.h"

#include "base/parallel.h"
#include "trace/intervals.h"

struct grouped_track {
    uint64_t group; /* process and layer */
    const struct track *track;
    int64_t total_ns; /* -1 if it overflows */
    struct intervals covered;
};

static int by_group(const void *left, const void *right)
{
    const struct grouped_track *a = left, *b = right;
    return COMPARE(a->group, b->group);
}

static void cover_track(void *context, size_t index)
{
    struct grouped_track *grouped = &((struct grouped_track *)context)[index];
    struct intervals covered = {0};
    int64_t total_ns = 0;
    bool overflows = false;
    array_for_each (span, &grouped->track->spans) {
        overflows |= __builtin_add_overflow(total_ns, span->dur_ns, &total_ns);
        if (span_is_placed(grouped->track, span))
            intervals_add(&covered, span->start_ns, span_end_ns(span));
    }
    grouped->total_ns = overflows ? -1 : total_ns;
    grouped->covered = covered;
}

bool coverage_measure(const struct trace *trace, struct summary *summary, struct recording *recording,
                      struct error *err)
{
    ARRAY(struct grouped_track) tracks = {0};
    array_for_each (track, &trace->tracks)
        array_push(&tracks, (struct grouped_track){
                                (uint64_t)track_process(trace, track) * LAYER_COUNT + track->layer, track});
    array_sort(&tracks, by_group);
    parallel_for(trace_pass_jobs(trace), tracks.count, cover_track, tracks.items);

    bool ok = true;
    struct interval all = INTERVAL_EMPTY;
    for (size_t first = 0, end = 0; first < tracks.count; first = end) {
        struct intervals covered = {0};
        for (; end < tracks.count && tracks.items[end].group == tracks.items[first].group; end++) {
            ok = ok && summary_reserve_time(summary, tracks.items[end].total_ns, err);
            intervals_absorb(&covered, &tracks.items[end].covered);
        }
        int64_t covered_ns = intervals_unite(&covered);
        if (ok && covered.list.count) {
            struct interval extent = {covered.list.items[0].start_ns, array_last(&covered.list)->end_ns};
            int64_t gaps_ns = extent.end_ns - extent.start_ns - covered_ns;
            ok = summary_reserve_time(summary, gaps_ns, err);
            recording->unaccounted_ns[tracks.items[first].track->layer] += ok ? gaps_ns : 0;
            interval_widen(&all, extent.start_ns, extent.end_ns);
        }
        intervals_free(&covered);
    }
    bool has_spans = all.start_ns <= all.end_ns;
    recording->start_ns = has_spans ? all.start_ns : NO_VALUE;
    recording->span_ns = has_spans ? all.end_ns - all.start_ns : NO_VALUE;
    array_free(&tracks);
    return ok;
}
