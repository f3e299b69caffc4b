#include "analysis/coverage.h"

/* Time without a break in which some span of one track is open. */
struct stretch {
    uint64_t group; /* layer and process */
    int64_t start_ns;
    int64_t end_ns;
};

typedef ARRAY(struct stretch) stretch_list;

static void add_stretches(const struct trace *trace, const struct track *track, stretch_list *stretches)
{
    uint64_t group = (uint64_t)track_process(trace, track) * LAYER_COUNT + track->layer;
    struct stretch *last = NULL;
    array_for_each (span, &track->spans) {
        if (!span_is_placed(track, span))
            continue;
        if (last && span->start_ns <= last->end_ns) {
            last->end_ns = MAX(last->end_ns, span_end_ns(span));
        } else {
            array_push(stretches, (struct stretch){group, span->start_ns, span_end_ns(span)});
            last = array_last(stretches);
        }
    }
}

static int by_group_and_start(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    return a->group != b->group ? COMPARE(a->group, b->group) : COMPARE(a->start_ns, b->start_ns);
}

bool coverage_measure(const struct trace *trace, struct summary *summary, struct recording *recording,
                      struct error *err)
{
    stretch_list stretches = {0};
    array_for_each (track, &trace->tracks)
        add_stretches(trace, track, &stretches);
    array_sort(&stretches, by_group_and_start);

    bool ok = true;
    int64_t first_ns = INT64_MAX, last_ns = INT64_MIN, reached_ns = 0;
    for (size_t i = 0; ok && i < stretches.count; i++) {
        const struct stretch *stretch = &stretches.items[i];
        if (i == 0 || stretch->group != stretch[-1].group)
            reached_ns = stretch->start_ns;
        int64_t gap_ns = MAX(stretch->start_ns - reached_ns, 0);
        ok = summary_reserve_time(summary, gap_ns, err);
        recording->unaccounted_ns[stretch->group % LAYER_COUNT] += ok ? gap_ns : 0;
        reached_ns = MAX(reached_ns, stretch->end_ns);
        first_ns = MIN(first_ns, stretch->start_ns);
        last_ns = MAX(last_ns, stretch->end_ns);
    }
    recording->start_ns = stretches.count ? first_ns : NO_VALUE;
    recording->span_ns = stretches.count ? last_ns - first_ns : NO_VALUE;
    array_free(&stretches);
    return ok;
}
