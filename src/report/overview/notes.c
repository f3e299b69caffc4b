#include "report/overview/notes.h"

#include "base/units.h"
#include "output/width.h"
#include "report/memory_place.h"
#include "report/overhead.h"
#include "report/overview/work.h"

/* From this share of the host's time, the self time of annotations is explained. */
#define NOTABLE_SHARE 0.1

static void append_text(buffer *list, const char *text)
{
    buffer_printf(list, "%s%s", list->count ? "; " : "", text);
}

static void append_item(buffer *list, int64_t ns, const char *what)
{
    if (ns > 0)
        buffer_printf(list, "%s%s %s", list->count ? "; " : "", format_duration(ns).text, what);
}

static void add_unaccounted(struct document *document, const struct summary *summary,
                            const struct ranking *rankings)
{
    static const char *const places[] = {
        [LAYER_DEVICE] = "on the device", [LAYER_HOST] = "on the host", [LAYER_PYTHON] = "in Python"};
    buffer list = {0};
    for (enum layer layer = 0; layer <= LAST_WORK_LAYER; layer++) {
        if (rankings[layer].op_count)
            append_item(&list, summary_unaccounted_ns(summary, layer), places[layer]);
    }
    document_say(document, TONE_QUIET, "Unaccounted for, between spans: %s.",
                 list.count ? buffer_text(&list) : "nothing");
    const struct ranking *host = &rankings[LAYER_HOST];
    for_each (row, host->kinds, host->kind_count) {
        if (text_is(row->kind, kind_name(KIND_ANNOTATION)) && row->share >= NOTABLE_SHARE)
            document_go_on(document, TONE_QUIET,
                           "An annotation's self time is in no operator: Python, the framework, or waiting.");
    }
    array_free(&list);
}

static void append_outside_window(buffer *list, struct arena *arena, const struct summary *summary)
{
    bool has_devices = summary_has_devices(summary);
    const char *device = summary_device_word(summary);
    int64_t event_count = 0;
    int64_t events_ns = 0;
    int64_t backlog_ns = 0;
    int64_t around_ns = 0;
    bool has_stub = false;
    array_for_each (recording, &summary->recordings) {
        if (!recording_is_described(recording, has_devices))
            continue;
        array_for_each (each, &recording->devices) {
            event_count += each->left_out;
            events_ns += each->left_out_ns;
        }
        if (recording->backlog_ns > recording->window_ns / 100 && recording->first_iteration_ns == 0)
            backlog_ns = MAX(backlog_ns, recording->backlog_ns);
        int64_t rest_ns = recording->span_ns - recording_device_window_ns(recording);
        if (has_devices && recording->steps.count == 0 && rest_ns > recording->span_ns / 10)
            around_ns = MAX(around_ns, rest_ns);
        has_stub |= step_list_count(&recording->steps) < recording->steps.count;
    }
    size_t without_devices = window_count_left_out(summary);
    if (without_devices)
        buffer_printf(list, "%s trace%s without %s work, and so the host's tables",
                      format_count(without_devices).text, plural(without_devices), device);
    append_item(list, backlog_ns, "in which the first step waited behind a backlog of earlier work");
    append_item(list, around_ns, arena_printf(arena, "before and after the %s's work", device));
    if (event_count)
        append_text(list, arena_printf(arena, "%s %s event%s (%s) outside the steps",
                                       format_count((uint64_t)event_count).text, device,
                                       plural((size_t)event_count), format_duration(events_ns).text));
    if (has_stub)
        append_text(list, "a last step that the profiler cut short");
}

static void append_outside_steps(buffer *list, struct arena *arena, const struct ranking *ranking,
                                 const char *place)
{
    enum { NAME_WIDTH = 40 };
    if (ranking->outside_ns <= ranking->self_ns / 1000)
        return;
    append_item(list, ranking->outside_ns, arena_printf(arena, "%s outside the steps", place));
    const struct part *largest = &ranking->largest_outside;
    if (largest->ns > ranking->self_ns / 10)
        buffer_printf(list, " (%s %s)", width_elide(arena, largest->label, NAME_WIDTH),
                      format_duration(largest->ns).text);
}

static void add_left_out(struct document *document, const struct summary *summary,
                         const struct ranking *rankings)
{
    size_t idle_threads = 0, describing_spans = 0;
    array_for_each (recording, &summary->recordings)
        idle_threads += (size_t)recording->idle_thread_count;
    array_for_each (op, &summary->ops)
        describing_spans +=
            op->layer > LAST_WORK_LAYER && op->layer < LAYER_ASYNC ? (size_t)op->work.count : 0;

    /* Host and Python see the same waits, so these are not sums. */
    const struct ranking *host = &rankings[LAYER_HOST], *python = &rankings[LAYER_PYTHON];
    buffer list = {0};
    append_outside_window(&list, &document->arena, summary);
    append_outside_steps(&list, &document->arena, host, "on the host");
    if (python->op_count)
        append_outside_steps(&list, &document->arena, python, "in Python");
    append_item(&list, MAX(host->sync_ns, python->sync_ns), "that the host waited for the device");
    append_item(&list, MAX(host->idle_ns, python->idle_ns),
                arena_printf(&document->arena, "on %s idle thread%s", format_count(idle_threads).text,
                             plural(idle_threads)));
    append_item(&list, MAX(host->profiler_ns, python->profiler_ns), "in the profiler");
    if (describing_spans)
        append_text(&list, arena_printf(&document->arena, "%s marker%s", format_count(describing_spans).text,
                                        plural(describing_spans)));
    if (list.count)
        document_go_on(document, TONE_QUIET, "Left out: %s.", buffer_text(&list));
    array_free(&list);
}

static bool is_on(const char *setting)
{
    return *setting && !text_is(setting, "0") && !text_is(setting, "false");
}

static void add_inflation(struct document *document, const struct summary *summary)
{
    buffer settings = {0};
    for (enum trace_fact fact = FACT_STACKS; fact <= FACT_MEMORY; fact++) {
        bool is_set = false;
        array_for_each (recording, &summary->recordings)
            is_set = is_set || is_on(recording->facts[fact]);
        if (is_set)
            buffer_printf(&settings, "%s%s", settings.count ? ", " : "", fact_name(fact));
    }
    if (settings.count)
        document_go_on(document, TONE_QUIET, "Host times%s are inflated by recording %s.",
                       summary_has_devices(summary) ? ", and so idle times," : "", settings.items);
    array_free(&settings);
}

static const char *views_to_try(const struct summary *summary, bool shows_device)
{
    if (!summary_has_spans(summary))
        return summary->recordings.items[0].producer == PRODUCER_TRTEXEC ? "ops, benchmarks"
                                                                         : "ops, categories";
    if (summary->groups.list.count && summary->recordings.count > 1)
        return "ranks, collectives, ops";
    if (shows_device && summary->breakdowns.roofline.count)
        return "gpu_ops, kernels, syncs, tree, roofline, idle";
    return shows_device ? "gpu_ops, kernels, syncs, tree, shapes, idle" : "ops, tree, steps";
}

void overview_add_notes(struct document *document, const struct summary *summary,
                        const struct ranking *rankings, bool shows_device)
{
    size_t first_note = document->blocks.count;
    if (shows_device)
        overview_add_launcher(document, summary);
    else if (summary_has_spans(summary))
        add_unaccounted(document, summary, rankings);
    add_left_out(document, summary, rankings);
    if (!overhead_is_known(summary))
        add_inflation(document, summary);
    document_go_on(document, TONE_QUIET, "More: --view %s%s%s; --help lists all views.",
                   views_to_try(summary, shows_device), summary->op_types.count ? ", op_types" : "",
                   memory_fullest(summary).use ? ", memory" : "");
    document->blocks.items[first_note].continues = false;
}
