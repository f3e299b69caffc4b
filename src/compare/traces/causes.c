#include "compare/traces/causes.h"

#include "base/units.h"
#include "compare/traces/op_controls.h"

/* A thing is listed from this share of the step on either side. */
#define LEAST_SHARE 0.01
/* Scattered delays are listed if they differ by this share of the step. */
#define NOTABLE_DELAYS 0.05

/* The share of a low step's change that the median step must show. */
#define MEDIAN_SHARE 0.25

typedef ARRAY(struct run_estimate) run_estimate_list;

/* A component that is large enough to be listed. */
struct candidate {
    struct cause cause;
    const struct trace_component *component;
    struct estimate estimate;
    double median_change; /* as that of the estimate, but between median steps; NaN if means are judged */
    double floor_ns;
    bool is_on_both;
    bool is_steady; /* every run that has it has it in nearly every step */
};

/* Gaps are often nothing, which has no logarithm, so they are judged with this share of the step added. */
#define GAP_FLOOR 0.02

/* What one run says of a component: from a low step, and from the mean one. */
struct run_cost {
    struct run_estimate of_low;
    struct run_estimate of_mean;
    double median_ns;
    double calls;
    bool is_steady;
};

/* False if the run has none of it. */
static bool cost_in_run(const struct trace_run *run, size_t component, double floor_ns,
                        struct run_cost *measured)
{
    const struct cost *cost = trace_run_cost(run, component);
    if (!cost && floor_ns == 0)
        return false;
    struct cost absent = {0};
    if (!cost)
        cost = &absent;
    struct run_estimate lone = run_estimate_of_mean(cost->ns + floor_ns, NAN, 1);
    *measured = (struct run_cost){lone, lone, cost->ns + floor_ns, cost->calls, true};
    double *sorted = trace_run_samples(run, cost);
    if (!sorted)
        return true;
    size_t count = run->sampled_count;
    for (size_t i = 0; i < count; i++)
        sorted[i] += floor_ns;
    samples_sort(sorted, count);
    struct moments moments = moments_of_samples(sorted, count);
    measured->of_mean = run_estimate_of_mean(moments.mean, moments_noise(&moments), moments.count);
    measured->median_ns = samples_quantile(sorted, count, 0.5);
    measured->is_steady = sorted[(count - 1) / 10] > 0;
    measured->of_low = measured->is_steady ? run_estimate_of_samples(sorted, count) : measured->of_mean;
    free(sorted);
    return true;
}

static bool is_steady(const struct cause_inputs *inputs, size_t component, double floor_ns)
{
    for (enum side side = SIDE_REF; side < SIDE_COUNT; side++) {
        array_for_each (run, &inputs->runs[side]) {
            struct run_cost measured;
            if (cost_in_run(run, component, floor_ns, &measured) && !measured.is_steady)
                return false;
        }
    }
    return true;
}

/* Pairs need the thing in every run. */
static struct estimate estimate_of(const struct cause_inputs *inputs, const run_estimate_list *estimates)
{
    size_t count = estimates[SIDE_REF].count;
    if (!inputs->is_paired || count != inputs->runs[SIDE_REF].count || count != estimates[SIDE_CMP].count) {
        struct estimate estimate = estimate_unpaired(estimates[SIDE_REF].items, count,
                                                     estimates[SIDE_CMP].items, estimates[SIDE_CMP].count);
        estimate_add_drift(&estimate, inputs->drift);
        return estimate;
    }
    double *differences = memory_new(count, sizeof *differences);
    for (size_t i = 0; i < count; i++)
        differences[i] = estimates[SIDE_CMP].items[i].log_cost - estimates[SIDE_REF].items[i].log_cost;
    struct estimate estimate = estimate_paired(differences, count);
    free(differences);
    return estimate;
}

static struct candidate measure(const struct cause_inputs *inputs, size_t index)
{
    const struct trace_component *component = &inputs->components->list.items[index];
    double floor_ns =
        component->is_gap && inputs->basis != BASIS_CALLS ? GAP_FLOOR * inputs->steps_ns[SIDE_REF] : 0;
    struct candidate candidate = {
        {component->name, component->kind, component->layer, VERDICT_UNSURE, .is_wait = component->is_wait},
        component,
        .floor_ns = floor_ns,
        .is_steady = is_steady(inputs, index, floor_ns)};
    run_estimate_list estimates[SIDE_COUNT] = {0};
    for (enum side side = SIDE_REF; side < SIDE_COUNT; side++) {
        struct moments logs = {0}, log_medians = {0}, calls = {0};
        bool uses_lows = candidate.is_steady && !inputs->settings->uses_means;
        array_for_each (run, &inputs->runs[side]) {
            struct run_cost measured;
            if (!cost_in_run(run, index, floor_ns, &measured))
                continue;
            array_push(&estimates[side], uses_lows ? measured.of_low : measured.of_mean);
            moments_add(&log_medians, uses_lows ? log(measured.median_ns) : NAN);
            moments_add(&logs, array_last(&estimates[side])->log_cost);
            moments_add(&calls, measured.calls);
        }
        candidate.cause.estimates_ns[side] = estimates[side].count ? fmax(exp(logs.mean) - floor_ns, 0) : 0;
        candidate.cause.calls[side] = calls.mean;
        candidate.median_change += side == SIDE_CMP ? log_medians.mean : -log_medians.mean;
        candidate.is_steady = candidate.is_steady && (estimates[side].count == 0 ||
                                                      estimates[side].count == inputs->runs[side].count);
    }
    candidate.is_on_both = estimates[SIDE_REF].count && estimates[SIDE_CMP].count;
    if (candidate.is_on_both)
        candidate.estimate = estimate_of(inputs, estimates);
    array_free(&estimates[SIDE_REF]);
    array_free(&estimates[SIDE_CMP]);
    return candidate;
}

/* The candidates of one layer, which share the chance of a false alarm. */
struct family {
    const struct cause_inputs *inputs;
    ARRAY(struct candidate) candidates;
    struct critical_values critical;
};

static struct op_control control_for(const struct family *family, const struct candidate *left_out)
{
    other_ops others = {0};
    array_for_each (other, &family->candidates) {
        if (other != left_out && other->is_on_both && !other->component->is_wait && !other->component->is_gap)
            array_push(&others, (struct other_op){other->estimate.change, other->cause.estimates_ns[SIDE_REF],
                                                  other->component->is_interpreted});
    }
    struct op_control control = op_control_of(&others, left_out->component->is_interpreted);
    array_free(&others);
    return control;
}

/* The other rows shared the process and the machine, so only what a row did beyond them counts. With one run
 * on a side there is no spread between runs, and their scatter stands in for it. */
static enum verdict judge_unpaired(struct family *family, const struct candidate *candidate)
{
    const struct cause_inputs *inputs = family->inputs;
    struct op_control control = control_for(family, candidate);
    struct estimate beyond = candidate->estimate;
    beyond.change = op_control_excess(control, beyond.change);
    if (MIN(inputs->runs[SIDE_REF].count, inputs->runs[SIDE_CMP].count) == 1)
        beyond.variance = fmax(beyond.variance, pow(control.deviation, 2));
    enum verdict verdict = verdict_decide(&beyond, &family->critical, 0, 0);
    /* Where calls come at two speeds, a few more quick ones move the low step and leave the usual one. */
    if (verdict_is_change(verdict))
        return candidate->median_change / beyond.change < MEDIAN_SHARE ? VERDICT_UNSURE : verdict;
    return verdict_decide(&candidate->estimate, &family->critical, INFINITY, inputs->tolerance);
}

static enum verdict judge(struct family *family, const struct candidate *candidate)
{
    const struct cause_inputs *inputs = family->inputs;
    struct critical_values *critical = &family->critical;
    const struct cause *cause = &candidate->cause;
    double least_ns = inputs->threshold * inputs->steps_ns[SIDE_REF];
    bool matters = fabs(cause_delta_ns(cause)) >= least_ns;
    if (candidate->component->is_wait)
        return VERDICT_UNSURE;
    if (!candidate->is_on_both && !candidate->is_steady)
        return VERDICT_UNSURE;
    if (!candidate->is_on_both)
        return cause_delta_ns(cause) > 0 ? VERDICT_ADDED : VERDICT_REMOVED;
    enum verdict verdict = inputs->is_paired ? verdict_decide(&candidate->estimate, critical,
                                                              inputs->threshold, inputs->tolerance)
                                             : judge_unpaired(family, candidate);
    if (verdict_is_change(verdict) && matters)
        return verdict;
    /* However it changed, it cannot have moved the step. */
    double most_ns =
        (cause->estimates_ns[SIDE_REF] + candidate->floor_ns) *
        expm1(fabs(candidate->estimate.change) + estimate_margin(&candidate->estimate, critical));
    bool is_negligible = most_ns < least_ns && 4 * fabs(cause_delta_ns(cause)) < least_ns;
    return verdict == VERDICT_SAME || is_negligible ? VERDICT_SAME : VERDICT_UNSURE;
}

/* On the side of no change, which is the side that decides. Work that one side lacks is as uncertain as the
 * step's drift makes it. */
static double margin_ns(struct family *family, const struct candidate *candidate)
{
    if (!candidate->is_on_both)
        return fabs(cause_delta_ns(&candidate->cause)) * fmin(NORMAL_95 * family->inputs->drift, 0.5);
    double margin = estimate_margin(&candidate->estimate, &family->critical);
    double cmp_ns = candidate->cause.estimates_ns[SIDE_CMP] + candidate->floor_ns;
    return cmp_ns * fabs(expm1(candidate->estimate.change > 0 ? -margin : margin));
}

/* The time outside the listed rows in a low step, as a mean over the runs. NaN if the steps do not tell. */
static double unlisted_ns(const struct family *family, enum side side)
{
    struct moments lows = {0};
    array_for_each (run, &family->inputs->runs[side]) {
        const step_time_list *steps = &run->steps_ns[family->inputs->main_stage];
        if (steps->count == 0 || steps->count != run->sampled_count)
            return NAN;
        double *left = memory_new(steps->count, sizeof *left);
        memcpy(left, steps->items, steps->count * sizeof *left);
        array_for_each (candidate, &family->candidates) {
            const struct cost *cost =
                trace_run_cost(run, (size_t)(candidate->component - family->inputs->components->list.items));
            double *samples = cost ? trace_run_samples(run, cost) : NULL;
            for (size_t i = 0; samples && i < steps->count; i++)
                left[i] -= samples[i];
            free(samples);
        }
        moments_add(&lows, fmax(samples_nth(left, steps->count, (steps->count - 1) / 10), 0));
        free(left);
    }
    return lows.mean;
}

/* A row's low sample escapes the delays that hit another row in each step, and a whole step does not. They
 * would pass for small operations if they stayed in the rest. */
static void split_off_delays(struct comparison *comparison, const struct family *family, struct cause *rest)
{
    struct cause delays = *rest;
    delays.name = SCATTERED_DELAYS;
    for (enum side side = SIDE_REF; side < SIDE_COUNT; side++) {
        double ns = rest->estimates_ns[side] - unlisted_ns(family, side);
        if (isnan(ns))
            return;
        delays.estimates_ns[side] = fmax(ns, 0);
    }
    const double *steps_ns = family->inputs->steps_ns;
    if (fabs(cause_delta_ns(&delays)) < NOTABLE_DELAYS * fmin(steps_ns[SIDE_REF], steps_ns[SIDE_CMP]))
        return;
    for (enum side side = SIDE_REF; side < SIDE_COUNT; side++)
        rest->estimates_ns[side] -= delays.estimates_ns[side];
    array_push(&comparison->causes, delays);
}

/* What is not listed, where the layer's rows can add up to the step: a device's always do, and several
 * threads' do not. */
static void add_remainder(struct comparison *comparison, const struct family *family, enum layer layer,
                          size_t first)
{
    const struct cause_inputs *inputs = family->inputs;
    struct cause rest = {"(the rest)",
                         NULL,
                         layer,
                         VERDICT_UNSURE,
                         {inputs->steps_ns[SIDE_REF], inputs->steps_ns[SIDE_CMP]},
                         {NAN, NAN},
                         .is_remainder = true};
    for (size_t i = first; i < comparison->causes.count; i++) {
        for (enum side side = SIDE_REF; side < SIDE_COUNT; side++)
            rest.estimates_ns[side] -= comparison->causes.items[i].estimates_ns[side];
    }
    if (layer != LAYER_DEVICE && !(fmin(rest.estimates_ns[SIDE_REF], rest.estimates_ns[SIDE_CMP]) >= 0))
        return;
    if (inputs->basis == BASIS_HOST_STEPS && !inputs->settings->uses_means)
        split_off_delays(comparison, family, &rest);
    array_push(&comparison->causes, rest);
}

/* Spares nearly all components their statistics. An estimate is a run's mean or its first decile, and that is
 * never twice the mean. */
static bool may_be_listed(const struct cause_inputs *inputs, size_t component)
{
    for (enum side side = SIDE_REF; side < SIDE_COUNT; side++) {
        array_for_each (run, &inputs->runs[side]) {
            const struct cost *cost = trace_run_cost(run, component);
            if (2 * (cost ? cost->ns : 0) >= LEAST_SHARE * inputs->steps_ns[side])
                return true;
        }
    }
    return false;
}

static void add_layer(struct comparison *comparison, const struct cause_inputs *inputs, enum layer layer)
{
    struct family family = {inputs};
    size_t judged = 0, first = comparison->causes.count;
    for (size_t i = 0; i < inputs->components->list.count; i++) {
        if (inputs->components->list.items[i].layer != layer || !may_be_listed(inputs, i))
            continue;
        struct candidate candidate = measure(inputs, i);
        const double *estimates_ns = candidate.cause.estimates_ns;
        if (estimates_ns[SIDE_REF] >= LEAST_SHARE * inputs->steps_ns[SIDE_REF] ||
            estimates_ns[SIDE_CMP] >= LEAST_SHARE * inputs->steps_ns[SIDE_CMP]) {
            array_push(&family.candidates, candidate);
            judged += candidate.is_on_both && !candidate.component->is_wait;
        }
    }
    critical_values_init(&family.critical, compare_alpha_of_look(inputs->settings), judged);
    array_for_each (candidate, &family.candidates) {
        struct cause cause = candidate->cause;
        cause.verdict = judge(&family, candidate);
        cause.margin_ns = margin_ns(&family, candidate);
        cause.name = arena_strdup(&comparison->arena, cause.name);
        cause.kind = arena_strdup(&comparison->arena, cause.kind);
        for (enum side side = SIDE_REF; side < SIDE_COUNT; side++) {
            const struct replaced *replaced = &candidate->component->replaced[side];
            if (replaced->count)
                cause.replaced[side] =
                    (struct replaced){arena_strdup(&comparison->arena, replaced->first), replaced->count};
        }
        array_push(&comparison->causes, cause);
    }
    if (family.candidates.count && layer == comparison->timed_layer)
        add_remainder(comparison, &family, layer, first);
    array_free(&family.candidates);
}

/* Waits come last, and the remainder before them. */
static int by_size(const void *left, const void *right)
{
    const struct cause *a = left;
    const struct cause *b = right;
    if (a->is_wait != b->is_wait)
        return COMPARE(a->is_wait, b->is_wait);
    if (a->is_remainder != b->is_remainder)
        return COMPARE(a->is_remainder, b->is_remainder);
    if (fabs(cause_delta_ns(a)) != fabs(cause_delta_ns(b)))
        return COMPARE(fabs(cause_delta_ns(b)), fabs(cause_delta_ns(a)));
    int order = strcmp(a->name, b->name);
    return order ? order : COMPARE(a->layer, b->layer);
}

void causes_find(struct comparison *comparison, const struct cause_inputs *inputs)
{
    add_layer(comparison, inputs, LAYER_DEVICE);
    add_layer(comparison, inputs, LAYER_HOST);
    array_sort(&comparison->causes, by_size);
}

struct explained causes_explained(const struct comparison *comparison, double sign)
{
    struct explained sums[LAYER_COUNT] = {0};
    array_for_each (cause, &comparison->causes) {
        if (cause_is_proven(cause) && cause_counts(comparison, cause)) {
            sums[cause->layer].ns += sign * cause_delta_ns(cause);
            sums[cause->layer].margin_ns = hypot(sums[cause->layer].margin_ns, cause->margin_ns);
        }
    }
    return sums[LAYER_DEVICE].ns >= sums[LAYER_HOST].ns ? sums[LAYER_DEVICE] : sums[LAYER_HOST];
}

double causes_step_delta_ns(const struct comparison *comparison)
{
    const struct comparison_row *step = comparison->rows.items;
    return (step->sides[SIDE_CMP].estimate - step->sides[SIDE_REF].estimate) * NS_PER_SECOND;
}

double causes_share_of_change(const struct comparison *comparison, double delta_ns)
{
    return verdict_is_change(comparison->rows.items[0].verdict) ? delta_ns / causes_step_delta_ns(comparison)
                                                                : NAN;
}
