#include "report/overview/steps.h"

#include "base/units.h"
#include "report/roofline/limits.h"
#include "stats/samples.h"
#include "summary/version1.h"
#include "trace/kinds/kernel_names.h"
#include "trace/steps/marks.h"

#include <math.h>

enum { MIN_STEPS_FOR_QUARTILES = 5, MAX_SPARKS = 20 };

/* A step this much slower than the median is worth explaining, by an operation that has this much of the
 * excess. A mean that far above the median is given too. */
#define OUTLIER_RATIO 1.25
#define CAUSE_SHARE 0.25
/* Other times are given beside the step's where they differ from it, or add to it, by this share. */
#define NOTABLE_DIFFERENCE 0.1

typedef ARRAY(double) time_list;

/* The steps of one stage, over the recordings that the overview describes. */
struct stage_steps {
    const struct summary *summary;
    enum stage stage;
    bool shows_device_span; /* as version 1 did, which has no step times */
    time_list times;        /* sorted */
    time_list on_host;
    time_list leads;
    size_t ranks; /* if the recordings are ranks with as many steps each; otherwise 1 */
};

static bool is_listed(const struct stage_steps *steps, const struct summary_step *step)
{
    return step->stage == steps->stage && !step_is_stub(step);
}

static int64_t time_of(const struct stage_steps *steps, const struct summary_step *step)
{
    return steps->shows_device_span ? step->device_ns : step->step_ns;
}

static struct stage_steps list_steps(const struct summary *summary, enum stage stage)
{
    bool has_devices = summary_has_devices(summary);
    struct stage_steps steps = {summary, stage};
    array_for_each (recording, &summary->recordings)
        steps.shows_device_span |= !recording_has_step_times(recording);
    steps.shows_device_span = steps.shows_device_span && version1_is_timed_on_device(summary);
    size_t first_count = 0;
    bool are_ranks = true;
    array_for_each (recording, &summary->recordings) {
        if (!recording_is_described(recording, has_devices))
            continue;
        array_for_each (step, &recording->steps) {
            if (is_listed(&steps, step)) {
                array_push(&steps.times, (double)time_of(&steps, step));
                array_push(&steps.on_host, (double)step->duration_ns);
                array_push(&steps.leads, (double)step->lead_ns);
            }
        }
        if (steps.ranks++ == 0)
            first_count = steps.times.count;
        are_ranks &= recording->rank != NO_VALUE && steps.times.count == steps.ranks * first_count &&
                     (steps.ranks == 1 || recording->rank != recording[-1].rank);
    }
    if (!are_ranks)
        steps.ranks = 1;
    samples_sort(steps.times.items, steps.times.count);
    return steps;
}

static double quantile_ns(const struct stage_steps *steps, double fraction)
{
    return samples_quantile(steps->times.items, steps->times.count, fraction);
}

static struct lap_number as_time(double ns)
{
    return format_duration(llround(ns));
}

/* One bar for each step, or for the slowest of each group of steps. */
static void append_sparkline(buffer *text, const struct stage_steps *steps, const struct recording *recording)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double slowest_ns[MAX_SPARKS] = {0};
    size_t count = steps->times.count;
    size_t sparks = MIN(count, MAX_SPARKS);
    size_t index = 0;
    array_for_each (step, &recording->steps) {
        if (!is_listed(steps, step))
            continue;
        size_t spark = (++index * sparks - 1) / count;
        slowest_ns[spark] = fmax(slowest_ns[spark], (double)time_of(steps, step));
    }
    size_t top = COUNT_OF(bars) - 1;
    for_each (ns, slowest_ns, sparks)
        buffer_append_text(text, bars[lround(*ns / quantile_ns(steps, 1) * (double)top)]);
}

/* The operation of the layer whose self time in this step is furthest above its median over the stage. Waits
 * only echo other work. */
static struct op_sample find_cause(const struct stage_steps *steps, const struct recording *recording,
                                   size_t slowest, enum layer layer)
{
    const struct summary_op *ops = steps->summary->ops.items;
    size_t sampled = 0;
    array_for_each (step, &recording->steps)
        sampled += step->is_sampled && is_listed(steps, step);

    struct op_sample cause = {0};
    const struct op_sample *samples = recording->samples.items;
    for (size_t first = 0, end = 0; first < recording->samples.count; first = end) {
        const struct summary_op *op = &ops[samples[first].op];
        int64_t in_step_ns = 0;
        for (; end < recording->samples.count && samples[end].op == samples[first].op; end++)
            in_step_ns += samples[end].step == slowest ? samples[end].self_ns : 0;
        if (in_step_ns == 0 || in_step_ns < cause.self_ns || op->layer != layer || op->kind == KIND_SYNC)
            continue;
        double times[SUMMARY_SAMPLED_STEPS] = {0};
        size_t count = 0;
        for_each (sample, samples + first, end - first) {
            if (sample->step != ALL_SAMPLED_STEPS &&
                is_listed(steps, &recording->steps.items[sample->step]) && count < sampled)
                times[count++] = (double)sample->self_ns;
        }
        int64_t excess_ns = in_step_ns - llround(samples_median(times, sampled));
        if (excess_ns > cause.self_ns ||
            (excess_ns == cause.self_ns && strcmp(op->name, ops[cause.op].name) < 0))
            cause = (struct op_sample){samples[first].op, (uint32_t)slowest, excess_ns};
    }
    return cause;
}

static void append_cause(buffer *text, const struct summary_op *op, int64_t excess_ns)
{
    buffer family = {0};
    const char *name = op->layer == LAYER_DEVICE ? kernel_name_family(op->name, &family) : op->name;
    if (text_is(name, "ProfilerStep*"))
        name = "time in no operator";
    buffer_printf(text, "; %.48s took +%s", name, format_duration(excess_ns).text);
    array_free(&family);
}

static void append_slowest(buffer *text, const struct stage_steps *steps, const struct recording *recording)
{
    const struct summary_step *slowest = NULL;
    array_for_each (step, &recording->steps) {
        if (is_listed(steps, step) && (!slowest || time_of(steps, step) > time_of(steps, slowest)))
            slowest = step;
    }
    double median_ns = quantile_ns(steps, 0.5);
    double excess_ns = quantile_ns(steps, 1) - median_ns;
    if (!slowest || excess_ns <= (OUTLIER_RATIO - 1) * median_ns)
        return;

    size_t index = (size_t)(slowest - recording->steps.items);
    buffer_printf(text, "  Slowest: step %lld%s, +%s", (long long)slowest->number,
                  index == 0 ? " (the first)" : "", as_time(excess_ns).text);
    for (enum layer layer = LAYER_DEVICE; layer <= LAYER_HOST; layer++) {
        struct op_sample cause = find_cause(steps, recording, index, layer);
        if ((double)cause.self_ns >= CAUSE_SHARE * excess_ns) {
            append_cause(text, &steps->summary->ops.items[cause.op], cause.self_ns);
            return;
        }
    }
}

static void append_count(buffer *text, const struct stage_steps *steps, bool is_first_line)
{
    size_t count = steps->times.count / steps->ranks;
    buffer_printf(text, "%s ", format_count(count).text);
    if (steps->stage != STAGE_NONE)
        buffer_printf(text, "%s ", stage_name(steps->stage));
    buffer_printf(text, "step%s", plural(count));
    const char *name = summary_first_described(steps->summary)->facts[FACT_STEP_NAME];
    if (*name && is_first_line)
        buffer_printf(text, " (%s%.60s)",
                      summary_first_described(steps->summary)->first_iteration_ns ? "ending in " : "", name);
    if (steps->ranks > 1)
        buffer_printf(text, " on each of %s ranks", format_count(steps->ranks).text);
    if (steps->shows_device_span)
        buffer_printf(text, " on the %s", summary_device_word(steps->summary));
}

static void append_times(buffer *text, struct stage_steps *steps)
{
    size_t count = steps->times.count;
    double median_ns = quantile_ns(steps, 0.5);
    double mean_ns = samples_mean(steps->times.items, count);
    if (count == 1)
        buffer_printf(text, ": %s (no spread)", as_time(median_ns).text);
    else
        buffer_printf(text, ": median %s", as_time(median_ns).text);
    /* Stalls that come in bursts hide behind a median. */
    if (mean_ns > OUTLIER_RATIO * median_ns)
        buffer_printf(text, " but mean %s", as_time(mean_ns).text);
    if (count > 1)
        buffer_printf(text, ", range %s to %s", as_time(quantile_ns(steps, 0)).text,
                      as_time(quantile_ns(steps, 1)).text);
    if (count >= MIN_STEPS_FOR_QUARTILES)
        buffer_printf(text, ", middle half %s to %s", as_time(quantile_ns(steps, 0.25)).text,
                      as_time(quantile_ns(steps, 0.75)).text);

    double lead_ns = samples_median(steps->leads.items, count);
    if (steps->shows_device_span && lead_ns >= NOTABLE_DIFFERENCE * median_ns)
        buffer_printf(text, "; %s idle before%s", as_time(lead_ns).text, count > 1 ? " each" : "");
    double host_ns = samples_median(steps->on_host.items, count);
    if (steps->shows_device_span ||
        (summary_has_devices(steps->summary) && host_ns < (1 - NOTABLE_DIFFERENCE) * median_ns))
        buffer_printf(text, "; %s on the host", as_time(host_ns).text);
}

/* The median, if most steps have one. Where FLOPs are known for less than half of the matrix work, as under
 * CUDA graphs, a figure would only mislead. */
static void append_mfu(buffer *text, const struct stage_steps *steps)
{
    const struct summary *summary = steps->summary;
    bool has_devices = summary_has_devices(summary);
    struct peak_finder finder = {summary};
    utilization_list all = {0};
    array_for_each (recording, &summary->recordings) {
        if (recording_is_described(recording, has_devices))
            roofline_list_steps(&finder, recording, &all);
    }
    time_list shares = {0};
    array_for_each (each, &all) {
        if (is_listed(steps, each->step) && !isnan(each->mfu))
            array_push(&shares, each->mfu);
    }
    double coverage = 2 * shares.count > steps->times.count ? roofline_matrix_coverage(summary) : 0;
    if (coverage >= 0.5)
        buffer_printf(text, "; MFU %s%s", coverage < WHOLE_COVERAGE ? "at least " : "",
                      format_share(samples_median(shares.items, shares.count)).text);
    array_free(&shares);
    array_free(&all);
}

/* Returns whether the stage has steps. */
static bool add_stage(struct document *document, const struct summary *summary, enum stage stage,
                      bool is_first_line)
{
    struct stage_steps steps = list_steps(summary, stage);
    size_t count = steps.times.count;
    buffer text = {0};
    if (count) {
        append_count(&text, &steps, is_first_line);
        append_times(&text, &steps);
        append_mfu(&text, &steps);
        document_go_on(document, TONE_STRONG, "%s", buffer_text(&text));
    }
    if (count >= MIN_STEPS_FOR_QUARTILES && summary->recordings.count == 1 && quantile_ns(&steps, 1) > 0) {
        text.count = 0;
        append_sparkline(&text, &steps, summary->recordings.items);
        append_slowest(&text, &steps, summary->recordings.items);
        document_go_on(document, TONE_PLAIN, "%s", buffer_text(&text));
    }
    array_free(&text);
    array_free(&steps.times);
    array_free(&steps.on_host);
    array_free(&steps.leads);
    return count > 0;
}

/* The window holds the time between steps too, so the bar would not add up to them without this. */
static void add_time_between(struct document *document, const struct summary *summary)
{
    bool has_devices = summary_has_devices(summary);
    double window_ns = 0;
    double between_ns = 0;
    double count = 0;
    array_for_each (recording, &summary->recordings) {
        if (!recording_is_described(recording, has_devices) || !recording_has_step_times(recording) ||
            recording->steps.count < 2)
            continue;
        window_ns += (double)recording->window_ns;
        between_ns += (double)recording->window_ns;
        array_for_each (step, &recording->steps)
            between_ns -= (double)MAX(step->step_ns, 0);
        count += (double)step_list_count(&recording->steps) - 1;
    }
    if (count > 0 && between_ns > NOTABLE_DIFFERENCE * window_ns)
        document_go_on(
            document, TONE_PLAIN,
            "A mean of %s lies between one step and the next, %.0f%% of the time from first to last.",
            as_time(between_ns / count).text, 100 * between_ns / window_ns);
}

/* Steps that are known only by their ends leave out the first iteration. Of a loop that trains, a slow one is
 * warm-up; of any other, it may as well be a prefill. */
static void add_first_iteration(struct document *document, const struct summary *summary)
{
    const struct recording *recording = summary_first_described(summary);
    if (recording->first_iteration_ns == 0)
        return;
    double usual_ns = step_list_median_ns(&recording->steps, STAGE_NONE, 0);
    if (!((double)recording->first_iteration_ns > SLOW_STEP_RATIO * usual_ns)) {
        document_go_on(document, TONE_QUIET, "The first iteration has no mark before it, and is left out.");
        return;
    }
    document_go_on(document, TONE_PLAIN,
                   "The first iteration is left out. It is warm-up%s: %s, against %s for a later one.",
                   step_marks_is_optimizer(recording->facts[FACT_STEP_NAME]) ? "" : ", or a prefill",
                   format_duration(recording->first_iteration_ns).text, as_time(usual_ns).text);
}

void overview_add_steps(struct document *document, const struct summary *summary)
{
    bool has_steps = false;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        has_steps |= add_stage(document, summary, stage, !has_steps);
    add_first_iteration(document, summary);
    if (has_steps)
        add_time_between(document, summary);
    else if (strstr(summary->recordings.items[0].scope, "--time"))
        document_go_on(document, TONE_QUIET, "No whole step lies in this part, so there is no step time.");
    else
        document_go_on(document, TONE_QUIET, "No steps are marked, so there is no step time.");
}
