#include "analysis/causes.h"

/* A thing is listed from this share of the step on either side. */
#define LEAST_SHARE 0.01
/* From this many other rows, their scatter says how far one row moves by chance. */
enum { LEAST_ROWS_FOR_SCATTER = 4 };
#define DEVIATION_PER_MAD 1.4826

struct suspect {
    struct cause cause;
    const struct trace_subject *subject;
    struct estimate estimate;
    bool is_on_both;
    bool is_steady; /* every run that has it has it in nearly every step */
};

typedef ARRAY(struct level) level_list;

static double low_sample(const struct spending *spending, struct level *level)
{
    size_t count = spending->samples.count;
    double *sorted = memory_new(count, sizeof *sorted);
    memcpy(sorted, spending->samples.items, count * sizeof *sorted);
    samples_sort(sorted, count);
    double low = sorted[(count - 1) / 10];
    if (low > 0)
        *level = level_of_samples(sorted, count);
    free(sorted);
    return low;
}

static bool is_steady(const struct case_file *file, size_t subject)
{
    for (enum side side = SIDE_REF; side < SIDE_COUNT; side++) {
        array_for_each (run, &file->runs[side]) {
            const struct spending *spending = trace_run_spending(run, subject);
            if (spending && spending->samples.count && low_sample(spending, &(struct level){0}) <= 0)
                return false;
        }
    }
    return true;
}

static struct level level_of(const struct spending *spending, bool uses_low)
{
    struct level level = level_of_mean(spending->ns, NAN, 1);
    if (spending->samples.count && uses_low) {
        low_sample(spending, &level);
    } else if (spending->samples.count) {
        struct moments moments = moments_of_samples(spending->samples.items, spending->samples.count);
        level = level_of_mean(moments.mean, moments_noise(&moments), moments.count);
    }
    return level;
}

/* Pairs need the thing in every run. */
static struct estimate estimate_of(const struct case_file *file, const level_list *levels)
{
    size_t count = levels[SIDE_REF].count;
    if (!file->is_paired || count != file->runs[SIDE_REF].count || count != levels[SIDE_CMP].count) {
        struct estimate estimate = estimate_unpaired(levels[SIDE_REF].items, count, levels[SIDE_CMP].items, levels[SIDE_CMP].count);
        estimate_add_drift(&estimate, file->drift);
        return estimate;
    }
    double *differences = memory_new(count, sizeof *differences);
    for (size_t i = 0; i < count; i++)
        differences[i] = levels[SIDE_CMP].items[i].log_cost - levels[SIDE_REF].items[i].log_cost;
    struct estimate estimate = estimate_paired(differences, count);
    free(differences);
    return estimate;
}

static struct suspect measure(const struct case_file *file, size_t index)
{
    const struct trace_subject *subject = &file->subjects->list.items[index];
    struct suspect suspect = {{subject->name, subject->kind, subject->layer, VERDICT_UNSURE, .is_wait = subject->is_wait}, subject, .is_steady = is_steady(file, index)};
    level_list levels[SIDE_COUNT] = {0};
    for (enum side side = SIDE_REF; side < SIDE_COUNT; side++) {
        struct moments logs = {0}, calls = {0};
        array_for_each (run, &file->runs[side]) {
            const struct spending *spending = trace_run_spending(run, index);
            if (!spending)
                continue;
            array_push(&levels[side], level_of(spending, suspect.is_steady && !file->settings->uses_means));
            moments_add(&logs, array_last(&levels[side])->log_cost);
            moments_add(&calls, spending->calls);
        }
        suspect.cause.levels_ns[side] = levels[side].count ? exp(logs.mean) : 0;
        suspect.cause.calls[side] = calls.mean;
        suspect.is_steady = suspect.is_steady && (levels[side].count == 0 || levels[side].count == file->runs[side].count);
    }
    suspect.is_on_both = levels[SIDE_REF].count && levels[SIDE_CMP].count;
    if (suspect.is_on_both)
        suspect.estimate = estimate_of(file, levels);
    array_free(&levels[SIDE_REF]);
    array_free(&levels[SIDE_CMP]);
    return suspect;
}

struct weighted {
    double value;
    double weight;
};

static int by_value(const void *left, const void *right)
{
    return COMPARE(((const struct weighted *)left)->value, ((const struct weighted *)right)->value);
}

static bool is_control(const struct suspect *suspect)
{
    return suspect->is_on_both && !suspect->subject->is_wait && !suspect->subject->is_gap;
}

/* What the family's other rows did: the change at which their times add up to half, and their scatter around it. */
struct control {
    double change;
    double scatter;
};

static struct control control_for(const struct suspect *family, size_t count, const struct suspect *left_out)
{
    ARRAY(struct weighted) others = {0};
    double all_ns = 0, reached_ns = 0;
    for (const struct suspect *other = family; other < family + count; other++) {
        if (other != left_out && is_control(other)) {
            array_push(&others, (struct weighted){other->estimate.change, other->cause.levels_ns[SIDE_REF]});
            all_ns += other->cause.levels_ns[SIDE_REF];
        }
    }
    array_sort(&others, by_value);
    struct control control = {0};
    for (size_t i = 0; i < others.count && 2 * reached_ns < all_ns; i++) {
        control.change = others.items[i].value;
        reached_ns += others.items[i].weight;
    }
    array_for_each (other, &others)
        other->value = fabs(other->value - control.change);
    array_sort(&others, by_value);
    if (others.count >= LEAST_ROWS_FOR_SCATTER)
        control.scatter = DEVIATION_PER_MAD * others.items[others.count / 2].value;
    array_free(&others);
    return control;
}

static double median_of_three(double a, double b, double c)
{
    return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

/* The other rows shared the process and the machine, so only what a row did beyond them counts. */
static enum verdict judge_unpaired(const struct case_file *file, const struct suspect *suspect, struct control control, struct standard *standard)
{
    struct estimate beyond = suspect->estimate;
    beyond.change = median_of_three(0, beyond.change, beyond.change - control.change);
    beyond.variance = fmax(beyond.variance, control.scatter * control.scatter);
    enum verdict verdict = verdict_decide(&beyond, standard, 0, 0);
    if (verdict_is_change(verdict))
        return verdict;
    return verdict_decide(&suspect->estimate, standard, INFINITY, file->tolerance);
}

static enum verdict judge(const struct case_file *file, const struct suspect *family, size_t count, const struct suspect *suspect, struct standard *standard)
{
    const struct cause *cause = &suspect->cause;
    double least_ns = file->threshold * file->steps_ns[SIDE_REF];
    bool matters = fabs(cause_delta_ns(cause)) >= least_ns;
    if (suspect->subject->is_wait)
        return VERDICT_UNSURE;
    if (!suspect->is_on_both && suspect->subject->is_gap && suspect->is_steady && matters)
        return cause_delta_ns(cause) > 0 ? VERDICT_SLOW : VERDICT_FAST;
    if (!suspect->is_on_both)
        return !suspect->is_steady || suspect->subject->is_gap ? VERDICT_UNSURE : cause_delta_ns(cause) > 0 ? VERDICT_ADDED : VERDICT_REMOVED;
    enum verdict verdict = file->is_paired ? verdict_decide(&suspect->estimate, standard, file->threshold, file->tolerance)
                                           : judge_unpaired(file, suspect, control_for(family, count, suspect), standard);
    if (verdict_is_change(verdict) && matters)
        return verdict;
    /* However it changed, it cannot have moved the step. */
    double most_ns = cause->levels_ns[SIDE_REF] * expm1(fabs(suspect->estimate.change) + estimate_margin(&suspect->estimate, standard));
    return verdict == VERDICT_SAME || most_ns < least_ns ? VERDICT_SAME : VERDICT_UNSURE;
}

/* What is not listed, where the layer's rows can add up to the step: a device's always do, and several threads' do not. */
static void add_remainder(struct comparison *comparison, const struct case_file *file, enum layer layer, size_t first)
{
    struct cause rest = {"(the rest)", NULL, layer, VERDICT_UNSURE, {file->steps_ns[SIDE_REF], file->steps_ns[SIDE_CMP]}, {NAN, NAN}, .is_remainder = true};
    for (size_t i = first; i < comparison->causes.count; i++) {
        for (enum side side = SIDE_REF; side < SIDE_COUNT; side++)
            rest.levels_ns[side] -= comparison->causes.items[i].levels_ns[side];
    }
    if (layer == LAYER_DEVICE || fmin(rest.levels_ns[SIDE_REF], rest.levels_ns[SIDE_CMP]) >= 0)
        array_push(&comparison->causes, rest);
}

static void add_layer(struct comparison *comparison, const struct case_file *file, enum layer layer)
{
    ARRAY(struct suspect) family = {0};
    size_t judged = 0, first = comparison->causes.count;
    for (size_t i = 0; i < file->subjects->list.count; i++) {
        if (file->subjects->list.items[i].layer != layer)
            continue;
        struct suspect suspect = measure(file, i);
        const double *levels_ns = suspect.cause.levels_ns;
        if (levels_ns[SIDE_REF] >= LEAST_SHARE * file->steps_ns[SIDE_REF] || levels_ns[SIDE_CMP] >= LEAST_SHARE * file->steps_ns[SIDE_CMP]) {
            array_push(&family, suspect);
            judged += suspect.is_on_both && !suspect.subject->is_wait;
        }
    }
    struct standard standard;
    standard_init(&standard, file->settings->alpha, judged);
    array_for_each (suspect, &family) {
        struct cause cause = suspect->cause;
        cause.verdict = judge(file, family.items, family.count, suspect, &standard);
        cause.name = arena_strdup(&comparison->arena, cause.name);
        cause.kind = arena_strdup(&comparison->arena, cause.kind);
        array_push(&comparison->causes, cause);
    }
    if (family.count && layer == comparison->timed_layer)
        add_remainder(comparison, file, layer, first);
    array_free(&family);
}

static int by_size(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    int a_place = a->is_wait ? 2 : a->is_remainder, b_place = b->is_wait ? 2 : b->is_remainder;
    if (a_place != b_place)
        return COMPARE(a_place, b_place);
    int order = COMPARE(fabs(cause_delta_ns(b)), fabs(cause_delta_ns(a)));
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : COMPARE(a->layer, b->layer);
}

void causes_find(struct comparison *comparison, const struct case_file *file)
{
    add_layer(comparison, file, LAYER_DEVICE);
    add_layer(comparison, file, LAYER_HOST);
    array_sort(&comparison->causes, by_size);
}

double causes_explained_ns(const struct comparison *comparison, double sign)
{
    double sums_ns[LAYER_COUNT] = {0};
    array_for_each (cause, &comparison->causes)
        sums_ns[cause->layer] += cause_is_proven(cause) ? sign * cause_delta_ns(cause) : 0;
    return fmax(sums_ns[LAYER_DEVICE], sums_ns[LAYER_HOST]);
}
