#include "analysis/steps.h"

#include "analysis/nesting.h"

static int by_start(const void *left, const void *right)
{
    const struct trace_step *a = left, *b = right;
    if (a->start_ns != b->start_ns)
        return COMPARE(a->start_ns, b->start_ns);
    return a->dur_ns != b->dur_ns ? COMPARE(b->dur_ns, a->dur_ns) : COMPARE(a->number, b->number);
}

/* Steps stand in as spans for the sweep: `op` is the step's index, and `link` its process. */
static int by_process(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return a->link != b->link ? COMPARE(a->link, b->link) : COMPARE(a->op, b->op);
}

static void add_stretch(void *context, struct span *step, int64_t start_ns, int64_t end_ns)
{
    struct step_index *index = context;
    array_push(&index->stretches, (struct step_stretch){step->link, step->op, start_ns, end_ns});
}

static void find_stretches(const struct trace *trace, struct step_index *index)
{
    size_t count = trace->steps.count;
    struct span *spans = memory_new(count, sizeof *spans);
    for (size_t i = 0; i < count; i++) {
        const struct trace_step *step = &trace->steps.items[i];
        spans[i] = (struct span){step->start_ns, step->dur_ns, 0, (uint32_t)i,
                                 trace->threads.items[step->thread].process};
    }
    sort_items(spans, count, sizeof *spans, by_process);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && spans[end].link == spans[first].link)
            end++;
        nesting_sweep(spans + first, end - first, add_stretch, index);
    }
    free(spans);
}

static int compare_to_stretch(const void *key, const void *item)
{
    const struct step_stretch *moment = key, *stretch = item;
    if (moment->process != stretch->process)
        return COMPARE(moment->process, stretch->process);
    return (moment->start_ns >= stretch->end_ns) - (moment->start_ns < stretch->start_ns);
}

uint32_t steps_find(struct step_index *index, const struct trace *trace, const struct track *track,
                    const struct span *span)
{
    if (index->stretches.count == 0)
        return NO_STEP;
    if (track->layer == LAYER_DEVICE) {
        bool is_linked = span->link != NO_LINK && index->launches.items[span->link].exists;
        return is_linked ? index->launches.items[span->link].step : NO_STEP;
    }

    struct step_stretch moment = {.process = track_process(trace, track), .start_ns = span->start_ns};
    const struct step_stretch *found = &index->stretches.items[index->recent];
    if (compare_to_stretch(&moment, found) != 0)
        found = bsearch(&moment, index->stretches.items, index->stretches.count, sizeof moment,
                        compare_to_stretch);
    if (!found)
        return NO_STEP;
    index->recent = (size_t)(found - index->stretches.items);
    return found->step;
}

static void find_launches(const struct trace *trace, struct step_index *index)
{
    array_extend(&index->launches, pool_count(&trace->links));
    array_for_each (track, &trace->tracks) {
        if (track->layer != LAYER_HOST)
            continue;
        array_for_each (span, &track->spans) {
            if (span->link != NO_LINK)
                index->launches.items[span->link] =
                    (struct launch){span->start_ns, steps_find(index, trace, track, span), true};
        }
    }
}

static void measure_device_times(struct trace *trace, struct recording *recording, struct step_index *index)
{
    struct extent {
        int64_t first_ns;
        int64_t last_ns;
        bool exists;
    } *extents = memory_new(recording->steps.count, sizeof *extents);

    array_for_each (track, &trace->tracks) {
        if (track->layer != LAYER_DEVICE)
            continue;
        array_for_each (span, &track->spans) {
            const struct launch *launch = span->link == NO_LINK ? NULL : &index->launches.items[span->link];
            if (!launch || !launch->exists || !span_is_placed(track, span))
                continue;
            if (span->start_ns < launch->start_ns)
                damage_note(&trace->damage, DAMAGE_CLOCK_SKEW, NO_VALUE);
            if (launch->step == NO_STEP)
                continue;
            struct extent *extent = &extents[launch->step];
            *extent = (struct extent){
                extent->exists ? MIN(extent->first_ns, span->start_ns) : span->start_ns,
                extent->exists ? MAX(extent->last_ns, span_end_ns(span)) : span_end_ns(span), true};
            recording->steps.items[launch->step].device_ns = extent->last_ns - extent->first_ns;
        }
    }
    free(extents);
}

void steps_index(struct trace *trace, struct recording *recording, struct step_index *index)
{
    array_sort(&trace->steps, by_start);
    size_t stride = (trace->steps.count + SUMMARY_SAMPLED_STEPS - 1) / SUMMARY_SAMPLED_STEPS;
    for (size_t i = 0; i < trace->steps.count; i++) {
        const struct trace_step *step = &trace->steps.items[i];
        array_push(&recording->steps,
                   (struct summary_step){step->number == NO_VALUE ? (int64_t)i : step->number, step->dur_ns,
                                         NO_VALUE, i % stride == 0});
    }
    find_stretches(trace, index);
    if (pool_count(&trace->links) > 0) {
        find_launches(trace, index);
        measure_device_times(trace, recording, index);
    }
}

void steps_free(struct step_index *index)
{
    array_free(&index->stretches);
    array_free(&index->launches);
}
