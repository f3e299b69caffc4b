#include "trace/read/chrome/layouts.h"

#include "trace/read/layouts/layout.h"

/* A step on a track that has become a device's repeats the host's. Others follow their spans. */
static void move_steps(const struct layout *layout)
{
    struct trace *trace = layout->trace;
    size_t kept = 0;
    array_for_each (step, &trace->steps) {
        uint32_t track = trace->threads.items[step->thread].tracks[LAYER_HOST];
        if (trace->tracks.items[track].layer != LAYER_HOST)
            continue;
        step->thread = trace_thread(trace, layout->places[track].process, layout->places[track].id);
        trace->steps.items[kept++] = *step;
    }
    trace->steps.count = kept;
}

/* What a layout has called an annotation among a device's work is a marker. */
static bool put_down(struct trace *trace, uint32_t track, struct span span, struct error *err)
{
    if (trace->tracks.items[track].layer == LAYER_DEVICE && span_op(trace, &span)->role == ROLE_ANNOTATION) {
        track = trace_track(trace, trace->tracks.items[track].thread, LAYER_DEVICE_ANNOTATION);
        span.link = NO_LINK;
    }
    return trace_add_span(trace, track, span, err);
}

/* All spans are lifted before any is put down, since one track's new place may be another's old one. */
static bool move_spans(const struct layout *layout, struct error *err)
{
    struct trace *trace = layout->trace;
    struct track *lifted = memory_new(layout->track_count, sizeof *lifted);
    uint32_t *process_names = memory_new(layout->track_count, sizeof *process_names);
    for (size_t i = 0; i < layout->track_count; i++) {
        struct track *track = &trace->tracks.items[i];
        struct thread *thread = &trace->threads.items[track->thread];
        const struct place *place = &layout->places[i];
        if (place->process == thread->process && place->id == thread->id && thread->tracks[place->layer] == i)
            continue;
        lifted[i] = *track;
        process_names[i] = thread->process_name;
        trace->span_count -= (int64_t)track->spans.count;
        *track = (struct track){track->thread, LAYER_HOST, .nests = true};
        if (thread->tracks[LAYER_HOST] != i)
            *track = (struct track){track->thread, lifted[i].layer, lifted[i].nests};
    }
    bool ok = true;
    for (size_t i = 0; i < layout->track_count; i++) {
        if (lifted[i].spans.count) {
            const struct place *place = &layout->places[i];
            uint32_t thread = trace_thread(trace, place->process, place->id);
            uint32_t track = trace_track(trace, thread, place->layer);
            if (!trace->threads.items[thread].process_name)
                trace->threads.items[thread].process_name = process_names[i];
            array_for_each (span, &lifted[i].spans)
                ok = ok && put_down(trace, track, *span, err);
        }
        array_free(&lifted[i].spans);
    }
    free(process_names);
    free(lifted);
    return ok;
}

extern const struct layout_rules tensorflow_layout, ascend_layout, rocprof_layout, xla_layout;

/* The first that a track of the trace shows holds. */
static const struct layout_rules *const layouts[] = {&tensorflow_layout, &ascend_layout, &rocprof_layout,
                                                     &xla_layout};

static size_t find_layout(const struct trace *trace)
{
    size_t found = COUNT_OF(layouts);
    array_for_each (track, &trace->tracks) {
        for (size_t i = 0; track->spans.count && i < found; i++) {
            if (layouts[i]->shows(trace, track))
                found = i;
        }
    }
    return found;
}

bool chrome_layouts_apply(struct trace *trace, const chrome_points *points, struct error *err)
{
    size_t which = find_layout(trace);
    if (which == COUNT_OF(layouts))
        return true;
    struct layout layout = {trace, points, memory_new(trace->tracks.count, sizeof *layout.places),
                            trace->tracks.count};
    array_for_each (track, &trace->tracks) {
        const struct thread *thread = &trace->threads.items[track->thread];
        *layout_place_of(&layout, track) = (struct place){thread->process, thread->id, track->layer};
    }
    layouts[which]->place(&layout);
    move_steps(&layout);
    bool ok = move_spans(&layout, err);
    free(layout.places);
    return ok;
}
