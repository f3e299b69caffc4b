/* Ascend's trace_view.json has a process for each part of the stack. */
#include "trace/read/chrome/flows.h"
#include "trace/read/layouts/layout.h"

static bool is_ascend(const struct trace *trace, const struct track *track)
{
    return text_starts_with(layout_process_name(trace, track), "Ascend Hardware");
}

static bool is_ascend_framework(const struct trace *trace, const struct track *track)
{
    return text_is(layout_process_name(trace, track), "Python");
}

static bool has_collectives(const struct trace *trace, const struct track *track)
{
    array_for_each (span, &track->spans) {
        if (text_starts_with(span_name(trace, span), "hcom_"))
            return true;
    }
    return false;
}

static bool runs_collectives(const struct trace *trace, const struct track *track)
{
    return is_ascend(trace, track) && has_collectives(trace, track);
}

static struct op ascend_call(struct trace *trace, struct op op)
{
    (void)trace;
    if (op.role == ROLE_PLAIN)
        op.role = ROLE_LAUNCH;
    return op;
}

/* Tasks that only order the streams. Ascend's own analysis does not count them as work either. */
static bool is_signal(const char *name)
{
    static const char *const signals[] = {"EVENT_WAIT*",    "EVENT_RECORD*", "EVENT_RESET*",   "NOTIFY?WAIT*",
                                          "NOTIFY?RECORD*", "WRITE?VALUE*",  "PROFILING_*ABLE"};
    return text_matches_any(signals, COUNT_OF(signals), name);
}

/* Each collective has a name of its own, as "hcom_allReduce__123_0_1". */
static struct op ascend_work(struct trace *trace, struct op op)
{
    const char *name = trace_text(trace, op.name);
    op.role = text_starts_with(name, "MEMCPY") || text_is(name, "SDMA") ? ROLE_COPY : ROLE_PLAIN;
    if (is_signal(name))
        op.role = ROLE_ANNOTATION;
    if (text_starts_with(name, "hcom_"))
        op.name =
            trace_intern(trace, (struct slice){name, strlen("hcom_") + strcspn(name + strlen("hcom_"), "_")});
    return op;
}

/* The SDMA tasks of a stream are the transfers of collectives, which would then count twice. */
static struct op ascend_work_beside_collectives(struct trace *trace, struct op op)
{
    op = ascend_work(trace, op);
    if (text_is(trace_text(trace, op.name), "SDMA"))
        op.role = ROLE_ANNOTATION;
    return op;
}

static bool is_communication(const struct trace *trace, const struct track *track)
{
    const char *process = layout_process_name(trace, track);
    return text_starts_with(process, "HCCL") || text_starts_with(process, "Communication");
}

static bool lists_collectives(const struct trace *trace, const struct track *track)
{
    return is_communication(trace, track) && has_collectives(trace, track);
}

static bool is_overlap_analysis(const struct trace *trace, const struct track *track)
{
    return text_starts_with(layout_process_name(trace, track), "Overlap Analysis");
}

/* Newer profilers make a process's number of the program's, five bits for the part of the stack, and five for
 * the NPU. That shows when two parts differ in the middle bits alone. */
static uint32_t name_of_device(const struct layout *layout, uint32_t device)
{
    enum { DEVICE_MASK = 31, PART_MASK = 31 << 5 };
    struct trace *trace = layout->trace;
    long long number = strtoll(trace_text(trace, device), NULL, 10);
    long long other = strtoll(trace_text(trace, layout_only_process(layout, is_overlap_analysis)), NULL, 10);
    if (number <= (PART_MASK | DEVICE_MASK) || (number ^ other) & ~(long long)PART_MASK)
        return device;
    return trace_intern_number(trace, number & DEVICE_MASK);
}

/* An operator hands its work to a queue, which another thread empties. */
static void find_enqueues(struct trace *trace, struct track *track)
{
    uint32_t enqueue = pool_find_text(&trace->strings, "enqueue");
    array_for_each (span, &track->spans) {
        if (span_op(trace, span)->category == enqueue)
            span->op = trace_op(trace, ascend_call(trace, *span_op(trace, span)));
    }
}

static void place_ascend(struct layout *layout)
{
    struct trace *trace = layout->trace;
    uint32_t device = layout_only_process(layout, is_ascend);
    uint32_t framework = layout_only_process(layout, is_ascend_framework);
    bool lacks_collectives = device && !layout_only_process(layout, runs_collectives);
    bool has_any_collectives =
        device && (!lacks_collectives || layout_only_process(layout, lists_collectives));
    device = name_of_device(layout, device);
    array_for_each (track, &trace->tracks) {
        if (!layout_is_unplaced(track))
            continue;
        const char *process = layout_process_name(trace, track);
        struct place *place = layout_place_of(layout, track);
        bool is_collectives = lacks_collectives && lists_collectives(trace, track);
        if (is_ascend(trace, track) || is_collectives) {
            layout_set_layer(layout, track, LAYER_DEVICE);
            layout_rewrite_ops(trace, track,
                               has_any_collectives ? ascend_work_beside_collectives : ascend_work);
            place->process = device ? device : place->process;
        } else if (is_communication(trace, track) || is_overlap_analysis(trace, track)) {
            layout_set_layer(layout, track, LAYER_DEVICE_ANNOTATION);
        } else if (text_starts_with(process, "CANN")) {
            /* Its threads are the framework's own, whose operators enclose these calls. */
            layout_rewrite_ops(trace, track, ascend_call);
            place->process = framework ? framework : place->process;
        } else {
            find_enqueues(trace, track);
        }
        if (is_collectives) {
            uint32_t name = trace->threads.items[track->thread].name;
            *place =
                (struct place){device, name ? name : trace_intern_text(trace, "collectives"), LAYER_DEVICE};
        }
    }
    layout_start_linking(trace);
    chrome_flows_link(layout->points, "async_npu", trace);
    chrome_flows_link(layout->points, "HostToDevice", trace);
    trace->producer = PRODUCER_ASCEND;
}

const struct layout_rules ascend_layout = {is_ascend, place_ascend};
