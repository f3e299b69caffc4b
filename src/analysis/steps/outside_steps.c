/* What the host did before the first step and after the last, such as loading the model. The table `ops`
 * holds it, but it is no part of a step. */
#include "analysis/context.h"
#include "trace/kinds/waiting.h"
#include "trace/spans/nesting.h"

/* `rows` is by operation. Of a span that reaches into the steps, only the self time that cannot lie within
 * them counts. */
static void add_spans(const struct analysis_context *analysis, const struct track *track, size_t first,
                      size_t end, struct interval steps, struct outside_row *rows)
{
    for_each (span, track->spans.items + first, end - first) {
        if (analysis->is_idle[track->thread] && kind_is_waiting(analysis->kinds[span->op]))
            continue;
        int64_t within_ns = interval_ns(
            (struct interval){MAX(span->start_ns, steps.start_ns), MIN(span_end_ns(span), steps.end_ns)});
        rows[span->op].count += within_ns == 0;
        amount_add(&rows[span->op].self_ns, MAX(span->self_ns - within_ns, 0));
        amount_add(&rows[span->op].total_ns, span->dur_ns - within_ns);
    }
}

static void add_layer(struct analysis_context *analysis, enum layer layer, struct interval steps)
{
    const struct trace *trace = analysis->trace;
    struct outside_row *rows = memory_new(trace->ops.count, sizeof *rows);
    array_for_each (track, &trace->tracks) {
        if (track->layer != layer || track->spans.count == 0)
            continue;
        add_spans(analysis, track, 0, nesting_first_from(track, steps.start_ns), steps, rows);
        add_spans(analysis, track, nesting_first_from(track, steps.end_ns), track->spans.count, steps, rows);
    }
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (rows[op].count || rows[op].total_ns)
            breakdowns_add(&analysis->summary->breakdowns, outside,
                           trace_text(trace, trace->ops.items[op].category), analysis_op_name(analysis, op),
                           rows[op].count, rows[op].self_ns, layer == LAYER_PYTHON, rows[op].total_ns);
    }
    free(rows);
}

void outside_steps_run(struct analysis_context *analysis)
{
    /* Steps that only a device marks do not say when the host began them. */
    if (analysis->window.list.count == 0 || steps_are_on_device(&analysis->steps))
        return;
    /* The window begins after any backlog, through which the host is in the first step already. */
    struct interval steps = {analysis->steps.steps.items[0].start_ns,
                             array_last(&analysis->window.list)->end_ns};
    add_layer(analysis, LAYER_HOST, steps);
    add_layer(analysis, LAYER_PYTHON, steps);
}
