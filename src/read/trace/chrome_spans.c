#include "read/trace/chrome_spans.h"

#define UNFINISHED_NS (-1)

static const struct chrome_category categories[] = {
    {"cpu_op", LAYER_HOST, ROLE_OPERATION, PRODUCER_PYTORCH},
    {"user_annotation", LAYER_HOST, ROLE_ANNOTATION, PRODUCER_PYTORCH},
    {"python_function", LAYER_PYTHON, ROLE_OPERATION, PRODUCER_PYTORCH},
    {"kernel", LAYER_DEVICE, ROLE_OPERATION, PRODUCER_UNKNOWN},
    {"gpu_memcpy", LAYER_DEVICE, ROLE_OPERATION, PRODUCER_PYTORCH},
    {"gpu_memset", LAYER_DEVICE, ROLE_OPERATION, PRODUCER_PYTORCH},
    {"cuda_runtime", LAYER_HOST, ROLE_LAUNCH, PRODUCER_PYTORCH},
    {"cuda_driver", LAYER_HOST, ROLE_LAUNCH, PRODUCER_PYTORCH},
    {"xpu_runtime", LAYER_HOST, ROLE_LAUNCH, PRODUCER_PYTORCH},
    {"xpu_driver", LAYER_HOST, ROLE_LAUNCH, PRODUCER_PYTORCH},
    {"mtia_runtime", LAYER_HOST, ROLE_LAUNCH, PRODUCER_PYTORCH},
    {"privateuse1_runtime", LAYER_HOST, ROLE_LAUNCH, PRODUCER_PYTORCH},
    {"privateuse1_driver", LAYER_HOST, ROLE_LAUNCH, PRODUCER_PYTORCH},
    {"gpu_user_annotation", LAYER_DEVICE_ANNOTATION, ROLE_ANNOTATION, PRODUCER_PYTORCH},
    {"cuda_sync", LAYER_DEVICE_SYNC, ROLE_OPERATION, PRODUCER_PYTORCH},
    {"overhead", LAYER_OVERHEAD, ROLE_OPERATION, PRODUCER_UNKNOWN},
    /* PyTorch's names of about 2021. ONNX Runtime has "Kernel" too. */
    {"Operator", LAYER_HOST, ROLE_OPERATION, PRODUCER_PYTORCH},
    {"Runtime", LAYER_HOST, ROLE_LAUNCH, PRODUCER_UNKNOWN},
    {"Kernel", LAYER_DEVICE, ROLE_OPERATION, PRODUCER_UNKNOWN},
    {"Memcpy", LAYER_DEVICE, ROLE_OPERATION, PRODUCER_UNKNOWN},
    {"Memset", LAYER_DEVICE, ROLE_OPERATION, PRODUCER_UNKNOWN},
    {"Session", LAYER_HOST, ROLE_OPERATION, PRODUCER_ONNX_RUNTIME},
    {"Node", LAYER_HOST, ROLE_OPERATION, PRODUCER_ONNX_RUNTIME},
    {NULL, LAYER_HOST, ROLE_OPERATION, PRODUCER_UNKNOWN},
};

static uint32_t intern(struct chrome_spans *spans, struct json_text text)
{
    return trace_intern(spans->trace, json_decode(text, &spans->scratch));
}

/* Makes `text` the recent one, and says whether that is a change. */
static inline bool update_recent(struct chrome_spans *spans, struct chrome_recent *recent,
                                 struct json_text text, const char *if_absent)
{
    struct slice now = text.raw.bytes ? json_decode(text, &spans->scratch) : slice_of(if_absent);
    if (recent->text.bytes && now.size == recent->text.size &&
        memcmp(now.bytes, recent->text.bytes, now.size) == 0)
        return false;
    recent->id = trace_intern(spans->trace, now);
    recent->text = (struct slice){trace_text(spans->trace, recent->id), now.size};
    return true;
}

static void update_thread(struct chrome_spans *spans, const struct chrome_event *event)
{
    bool is_new_pid = update_recent(spans, &spans->pid, event->pid, "0");
    bool is_new_tid = update_recent(spans, &spans->tid, event->tid, "0");
    if (is_new_pid || is_new_tid)
        spans->thread = trace_thread(spans->trace, spans->pid.id, spans->tid.id);
}

static void update_category(struct chrome_spans *spans, const struct chrome_event *event)
{
    if (!update_recent(spans, &spans->category, event->category, ""))
        return;
    spans->meaning = categories;
    while (spans->meaning->name && !text_is(spans->category.text.bytes, spans->meaning->name))
        spans->meaning++;
    if (spans->trace->producer == PRODUCER_UNKNOWN)
        spans->trace->producer = spans->meaning->producer;
}

/* Kineto's recording window and clang's totals describe other spans, and are not work. */
static bool is_summary(struct chrome_spans *spans, const struct chrome_event *event)
{
    if (event->args.has_average && slice_starts_with(event->name.raw, "Total ")) {
        spans->trace->producer = PRODUCER_CLANG;
        return true;
    }
    return slice_is(spans->category.text, "Trace") &&
           (slice_is(spans->pid.text, "Spans") || slice_is(spans->pid.text, "Traces"));
}

/* Folds the number out of ProfilerStep#N, and says whether the span is a step. */
static bool is_step(const struct chrome_event *event, struct slice *name, int64_t *number)
{
    static const char prefix[] = "ProfilerStep#";
    *number = event->args.step_num;
    if (!slice_starts_with(*name, prefix) || name->size == strlen(prefix))
        return *number != JSON_NO_NUMBER || slice_is(*name, "model_run");

    struct slice digits = {name->bytes + strlen(prefix), name->size - strlen(prefix)};
    for (size_t i = 0; i < digits.size; i++) {
        if (!is_digit(digits.bytes[i]))
            return *number != JSON_NO_NUMBER;
    }
    *number = json_scale_number(digits, 0);
    *name = slice_of("ProfilerStep*");
    return true;
}

static uint32_t op_type(struct chrome_spans *spans, const struct chrome_event *event)
{
    /* ONNX Runtime's fences name their operator too, but are not calls of it. */
    if (event->args.op_name.raw.bytes && slice_is(spans->category.text, "Node") &&
        slice_ends_with(event->name.raw, "_kernel_time"))
        return intern(spans, event->args.op_name);
    return event->args.hlo_category.raw.bytes ? intern(spans, event->args.hlo_category) : 0;
}

static bool is_possible_start(int64_t ns)
{
    return ns > -TRACE_MAX_START_NS && ns < TRACE_MAX_START_NS;
}

static bool add_span(struct chrome_spans *spans, const struct chrome_event *event, bool is_begin,
                     int64_t offset, struct error *err)
{
    struct trace *trace = spans->trace;
    const struct chrome_category *meaning = spans->meaning;
    struct op op = {.category = spans->category.id, .type = op_type(spans, event), .role = meaning->role};
    struct slice name = json_decode(event->name, &spans->scratch);
    int64_t step_number = NO_VALUE;
    bool starts_step = is_step(event, &name, &step_number) && meaning->layer == LAYER_HOST;
    op.name = trace_intern(trace, name);
    op.role = starts_step ? ROLE_ANNOTATION : op.role;

    struct span span = {event->start_ns, is_begin ? UNFINISHED_NS : event->dur_ns, 0, trace_op(trace, op),
                        NO_LINK};
    if (event->args.correlation != JSON_NO_NUMBER &&
        (meaning->layer == LAYER_DEVICE || op.role == ROLE_LAUNCH))
        span.link = trace_link(trace, event->args.correlation);

    /* A begin takes its span's place now, so that ties keep the order of the file. */
    uint32_t track = trace_track(trace, spans->thread, meaning->layer);
    if (is_begin)
        array_push(&spans->marks,
                   (struct chrome_mark){span.start_ns, offset, step_number, spans->thread, track,
                                        (uint32_t)trace->tracks.items[track].spans.count, starts_step});
    else if (starts_step)
        array_push(&trace->steps,
                   (struct trace_step){spans->thread, step_number, span.start_ns, span.dur_ns});
    if (!span_is_placed(&trace->tracks.items[track], &span))
        damage_note(&trace->damage, DAMAGE_UNREAD_CLOCK, offset);
    return trace_add_span(trace, track, span, err);
}

static void add_label(struct chrome_spans *spans, const struct chrome_event *event)
{
    if (slice_is(event->name.raw, "process_name")) {
        array_extend(&spans->process_names, (size_t)spans->pid.id + 1);
        spans->process_names.items[spans->pid.id] = intern(spans, event->args.name);
    } else if (slice_is(event->name.raw, "thread_name")) {
        array_extend(&spans->thread_names, (size_t)spans->thread + 1);
        spans->thread_names.items[spans->thread] = intern(spans, event->args.name);
    }
}

bool chrome_spans_add(struct chrome_spans *spans, const struct chrome_event *event, int64_t offset,
                      struct error *err)
{
    struct slice phase_text = json_decode(event->phase, &spans->scratch);
    int phase = phase_text.size == 1 ? phase_text.bytes[0] : 0;
    if (phase != 'X' && phase != 'B' && phase != 'E' && phase != 'M') {
        if (phase_text.size == 0 && event->dur_ns != JSON_NO_NUMBER)
            damage_note(&spans->trace->damage, DAMAGE_DROPPED_EVENT, offset);
        return true;
    }

    update_thread(spans, event);
    if (phase == 'M') {
        add_label(spans, event);
        return true;
    }
    update_category(spans, event);
    if (phase == 'X' && is_summary(spans, event))
        return true;
    if (!is_possible_start(event->start_ns) ||
        (phase == 'X' && (event->dur_ns < 0 || event->dur_ns > TRACE_MAX_DURATION_NS)))
        damage_note(&spans->trace->damage, DAMAGE_BAD_TIME, offset);
    else if (phase == 'E')
        array_push(&spans->marks,
                   (struct chrome_mark){event->start_ns, offset, .thread = spans->thread, .track = NO_TRACK});
    else
        return add_span(spans, event, phase == 'B', offset, err);
    return true;
}

static int by_thread_and_time(const void *left, const void *right)
{
    const struct chrome_mark *a = left, *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->offset, b->offset);
}

static void close_span(struct trace *trace, const struct chrome_mark *begin, int64_t end_ns)
{
    int64_t dur_ns = end_ns - begin->time_ns;
    if (dur_ns > TRACE_MAX_DURATION_NS) {
        damage_note(&trace->damage, DAMAGE_BAD_TIME, begin->offset);
        return;
    }
    trace->tracks.items[begin->track].spans.items[begin->span].dur_ns = dur_ns;
    if (begin->is_step)
        array_push(&trace->steps,
                   (struct trace_step){begin->thread, begin->step_number, begin->time_ns, dur_ns});
}

static void pair_marks(struct chrome_spans *spans)
{
    struct trace *trace = spans->trace;
    ARRAY(const struct chrome_mark *) open = {0};
    array_sort(&spans->marks, by_thread_and_time);
    array_for_each (mark, &spans->marks) {
        if (mark->track != NO_TRACK)
            array_push(&open, mark);
        else if (open.count > 0 && (*array_last(&open))->thread == mark->thread)
            close_span(trace, open.items[--open.count], mark->time_ns);
        else
            damage_note(&trace->damage, DAMAGE_UNMATCHED, mark->offset);
    }
    array_for_each (begin, &open)
        damage_note(&trace->damage, DAMAGE_UNMATCHED, (*begin)->offset);
    array_free(&open);
}

static void drop_unfinished_spans(struct trace *trace)
{
    array_for_each (track, &trace->tracks) {
        size_t kept = 0;
        array_for_each (span, &track->spans) {
            if (span->dur_ns != UNFINISHED_NS)
                track->spans.items[kept++] = *span;
        }
        trace->span_count -= (int64_t)(track->spans.count - kept);
        track->spans.count = kept;
    }
}

/* XLA's profiler writes no categories. A device is a process, and its threads are views of the same time,
 * of which one sort holds the work. */
static void place_xla_devices(struct chrome_spans *spans)
{
    struct trace *trace = spans->trace;
    array_extend(&spans->process_names, pool_count(&trace->strings));
    array_extend(&spans->thread_names, trace->threads.count);
    array_for_each (track, &trace->tracks) {
        const char *process = trace_text(trace, spans->process_names.items[track_process(trace, track)]);
        const char *line = trace_text(trace, spans->thread_names.items[track->thread]);
        if (strstr(process, "/host:") || strstr(process, "/device:"))
            trace->producer = PRODUCER_XLA;
        if (track->layer != LAYER_HOST || !strstr(process, "/device:"))
            continue;
        bool is_stream = text_starts_with(line, "Stream #");
        bool is_core =
            !strstr(process, "/device:GPU") && (text_is(line, "XLA Ops") || text_is(line, "Sparse Core Ops"));
        track->layer = is_stream || is_core ? LAYER_DEVICE : LAYER_DEVICE_ANNOTATION;
        track->nests = !is_stream;
    }

    size_t kept = 0;
    array_for_each (step, &trace->steps) {
        if (trace->tracks.items[trace->threads.items[step->thread].tracks[LAYER_HOST]].layer == LAYER_HOST)
            trace->steps.items[kept++] = *step;
    }
    trace->steps.count = kept;
}

void chrome_spans_finish(struct chrome_spans *spans)
{
    if (spans->marks.count) {
        pair_marks(spans);
        drop_unfinished_spans(spans->trace);
    }
    place_xla_devices(spans);
}

void chrome_spans_free(struct chrome_spans *spans)
{
    array_free(&spans->scratch);
    array_free(&spans->marks);
    array_free(&spans->process_names);
    array_free(&spans->thread_names);
}
