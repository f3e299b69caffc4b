/* What each finding's advice would win. Which findings there will be is known only once summaries are merged,
 * so this tries every change that has a notable time at stake in the recording. */
#include "analysis/steps/typical_steps.h"

#include <math.h>

/* The steps that are replayed hold about this many spans, or this part of a larger trace. A single step is
 * replayed whatever its size, and a trace without steps only if it is small. */
enum {
    REPLAYED_SPANS = 20000,
    REPLAYED_PART = 40,
    MOST_REPLAYED_STEPS = 8,
    MOST_SPANS_WITHOUT_STEPS = 100000
};

/* Shares of the window, and of the work. They are below those of the findings, since ranks differ. */
#define LEAST_STAKE 0.02
#define LEAST_DOMINANT 0.2
/* Steps whose mean is further from the usual step do not stand for all. */
#define MOST_ERROR 0.15
/* A larger difference between profiled steps and others is waiting, as for a full queue. */
#define LEAST_HOST_FACTOR 0.25

/* A scenario, and the change that replays it. */
struct trial {
    enum scenario scenario;
    const char *subject;
    struct change change;
};

typedef ARRAY(struct trial) trial_list;

static void try_if(trial_list *trials, const struct analysis_context *analysis, int64_t stake_ns,
                   enum scenario scenario, struct change change)
{
    const struct recording *recording = analysis->recording;
    int64_t window_ns =
        recording->devices.count ? recording_device_window_ns(recording) : recording->window_ns;
    if ((double)stake_ns > LEAST_STAKE * (double)window_ns)
        array_push(trials, (struct trial){scenario, "", change});
}

static void list_causes(const struct analysis_context *analysis, trial_list *trials)
{
    const struct breakdowns *breakdowns = &analysis->summary->breakdowns;
    int64_t stalls_ns[STALL_COUNT] = {0};
    int64_t pageable_ns = 0;
    int64_t unfused_ns = 0;
    int64_t attention_ns = 0;
    array_for_each (row, &breakdowns->stalls)
        amount_add(&stalls_ns[row->cause], row->ns);
    array_for_each (row, &breakdowns->pageable)
        amount_add(&pageable_ns, row->work.covered_ns);
    array_for_each (row, &breakdowns->unfused)
        amount_add(&unfused_ns, row->work.covered_ns);
    array_for_each (row, &breakdowns->attention)
        amount_add(&attention_ns, row->work.covered_ns);
    try_if(trials, analysis, stalls_ns[STALL_LAUNCH], SCENARIO_HOST, (struct change){SELECT_HOST});
    try_if(trials, analysis, stalls_ns[STALL_SYNC], SCENARIO_SYNCS, (struct change){SELECT_SYNCS});
    try_if(trials, analysis, stalls_ns[STALL_INPUT], SCENARIO_INPUT, (struct change){SELECT_INPUT});
    try_if(trials, analysis, pageable_ns, SCENARIO_PAGEABLE,
           (struct change){SELECT_TAG, .number = TAG_PAGEABLE});
    try_if(trials, analysis, unfused_ns / 4, SCENARIO_UNFUSED,
           (struct change){SELECT_TAG, 0.5, .number = TAG_UNFUSED});
    try_if(trials, analysis, attention_ns, SCENARIO_UNFUSED_ATTENTION,
           (struct change){SELECT_TAG, 0.5, .number = TAG_UNFUSED_ATTENTION});
}

/* Two points, between which any speed-up is interpolated. */
static void try_faster(trial_list *trials, enum scenario scenario, const char *subject, struct change change)
{
    array_push(trials, (struct trial){scenario, subject, change});
    change.factor = 0.5;
    array_push(trials, (struct trial){scenario, subject, change});
}

static void list_device_work(const struct analysis_context *analysis, trial_list *trials)
{
    struct pool names = {0};
    ARRAY(struct work_row) sums = {0};
    double unowned_ns[KIND_COUNT] = {0};
    double all_ns = 0;
    array_for_each (row, &analysis->summary->breakdowns.work) {
        if (row->kind == KIND_COMMUNICATION)
            continue;
        uint32_t id = pool_intern_text(&names, row->name);
        if (id >= sums.count)
            array_push(&sums, (struct work_row){row->name});
        work_sums_add(&sums.items[id].work, &row->work);
        unowned_ns[row->kind] += row->owner == OWNER_NONE ? (double)row->work.covered_ns : 0;
        all_ns += (double)row->work.covered_ns;
    }
    array_for_each (sum, &sums) {
        if ((double)sum->work.covered_ns > LEAST_DOMINANT * all_ns)
            try_faster(trials, SCENARIO_OPERATION, sum->name,
                       (struct change){SELECT_LABEL, .text = sum->name});
    }
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (kind_is_product(kind) && unowned_ns[kind] > LEAST_DOMINANT * all_ns)
            try_faster(trials, SCENARIO_KIND, kind_name(kind), (struct change){SELECT_KIND, .number = kind});
    }
    pool_free(&names);
    array_free(&sums);
}

static void list_host_work(const struct analysis_context *analysis, trial_list *trials)
{
    const struct summary *summary = analysis->summary;
    double all_ns = 0;
    array_for_each (op, &summary->ops)
        all_ns += op->layer == LAYER_HOST ? (double)op->work.self_ns : 0;
    array_for_each (outside, &summary->breakdowns.outside)
        all_ns -= outside->is_python ? 0 : (double)outside->self_ns;
    array_for_each (op, &summary->ops) {
        if (op->layer == LAYER_HOST && (double)op->work.self_ns > LEAST_DOMINANT * all_ns &&
            (double)summary_within_steps(summary, op).self_ns > LEAST_DOMINANT * all_ns)
            try_faster(trials, SCENARIO_OPERATION, op->name, (struct change){SELECT_LABEL, .text = op->name});
    }
}

/* The step from one length of communication to the next, as a percentage; 0 if there is none. Only a rank of
 * a job needs those between all and nothing. */
static uint32_t communication_stride(const struct analysis_context *analysis)
{
    const struct recording *recording = analysis->recording;
    int64_t ns = 0;
    array_for_each (device, &recording->devices)
        ns = MAX(ns, device->covered.comm_ns);
    if (ns == 0)
        return 0;
    if (recording->rank == NO_VALUE || recording->memberships.count == 0)
        return 100;
    return ns > recording->window_ns / 5 ? 25 : 50;
}

/* The predictions that are wanted, with no time yet, and the change of each. */
struct plan {
    prediction_list predictions;
    ARRAY(struct change) changes;
};

static struct plan make_plan(const struct analysis_context *analysis)
{
    trial_list trials = {0};
    array_push(&trials, (struct trial){SCENARIO_NONE, "", {SELECT_DEVICE, 1}});
    list_causes(analysis, &trials);
    if (analysis_has_devices(analysis))
        list_device_work(analysis, &trials);
    else
        list_host_work(analysis, &trials);
    uint32_t stride = communication_stride(analysis);
    struct plan plan = {0};
    array_for_each (trial, &trials) {
        bool varies = stride && (stride < 100 || trial->scenario == SCENARIO_NONE);
        for (uint32_t percent = varies ? 0 : 100; percent <= 100; percent += MAX(stride, 1)) {
            array_push(&plan.predictions,
                       (struct prediction){trial->scenario, trial->subject,
                                           (uint32_t)(100 * trial->change.factor), percent});
            array_push(&plan.changes, trial->change);
        }
    }
    array_free(&trials);
    return plan;
}

/* The share of the host's own time that is not the profiler's, where `laptime record` has measured that.
 * Beside a device it decides how far a change can go before the host sets the pace. */
static double unprofiled_host_factor(const struct analysis_context *analysis, struct replay *replay)
{
    enum { HALVINGS = 7 };
    double on_ns = (double)recording_number(analysis->recording, FACT_PROFILED_STEP_NS);
    double off_ns = (double)recording_number(analysis->recording, FACT_UNPROFILED_STEP_NS);
    if (off_ns == 0 || on_ns <= off_ns || !analysis_has_devices(analysis) ||
        replay->unchanged.step_ns == NO_VALUE)
        return 1;
    struct change changes[] = {{SELECT_DEVICE, 0}, {SELECT_HOST, 0}};
    int64_t host_ns = replay_run(replay, changes, 1).step_ns;
    host_ns -= replay_run(replay, changes, 2).step_ns;
    double high = fmax(1 - (on_ns - off_ns) / (double)MAX(host_ns, 1), LEAST_HOST_FACTOR);

    /* The device hid a part of the profiler's time, so the host may have to be faster still for the step to
     * be as short as it was measured. */
    double low = LEAST_HOST_FACTOR;
    double shortest_ns = (double)replay_run(replay, &(struct change){SELECT_HOST, low}, 1).step_ns;
    double wanted_ns = fmax((double)replay->unchanged.step_ns * off_ns / on_ns, 1.01 * shortest_ns);
    for (int i = 0; i < HALVINGS; i++) {
        struct change middle = {SELECT_HOST, (low + high) / 2};
        if ((double)replay_run(replay, &middle, 1).step_ns > wanted_ns)
            high = middle.factor;
        else
            low = middle.factor;
    }
    return high;
}

/* What the first screen's window stands for. Without steps that is the span of the devices' work, which
 * leaves out the program's start, however long it took. */
static double window_ns_of(const struct analysis_context *analysis, struct replay_times times)
{
    bool is_of_devices = times.step_ns == NO_VALUE && analysis_has_devices(analysis);
    return (double)(is_of_devices ? times.devices_ns : replay_period_ns(times));
}

/* The part of that for which the devices computed: the busiest in a step, or without steps all. */
static double compute_ns_of(const struct analysis_context *analysis, struct step_range steps)
{
    const struct step_extent *extents = analysis->steps.extents.items;
    double ns = 0;
    array_for_each (device, &analysis->devices) {
        if (steps.end == 0) {
            ns += device->is_used ? (double)device_time_measure(device, device->whole, NULL).compute_ns : 0;
            continue;
        }
        struct interval stretch = {extents[steps.first].timed.start_ns, extents[steps.end - 1].timed.end_ns};
        ns = fmax(ns, (double)device_time_measure(device, stretch, NULL).compute_ns /
                          (double)(steps.end - steps.first));
    }
    return ns;
}

static bool changes_only_host(enum scenario scenario)
{
    return scenario == SCENARIO_HOST || scenario == SCENARIO_SYNCS || scenario == SCENARIO_INPUT;
}

static void run_plan(const struct analysis_context *analysis, struct plan *plan, struct replay *replay,
                     double compute_ns, double weight_ns)
{
    struct change host = {SELECT_HOST, unprofiled_host_factor(analysis, replay)};
    struct replay_times unchanged = host.factor < 1 ? replay_run(replay, &host, 1) : replay->unchanged;
    double unchanged_ns = fmax(window_ns_of(analysis, unchanged), 1);
    for (size_t i = 0; i < plan->predictions.count; i++) {
        struct prediction *prediction = &plan->predictions.items[i];
        struct change changes[] = {
            plan->changes.items[i], {SELECT_COMMUNICATION, prediction->communication_percent / 100.0}, host};
        double share = 1;
        if (prediction->scenario != SCENARIO_NONE || prediction->communication_percent < 100)
            share = window_ns_of(analysis, replay_run(replay, changes, COUNT_OF(changes))) / unchanged_ns;
        /* A replay lets the kernels of streams that the host kept apart run side by side, at no cost. */
        if (changes_only_host(prediction->scenario))
            share = fmax(share, compute_ns / unchanged_ns);
        amount_add(&prediction->ns, (int64_t)fmin(fmin(share, 1) * weight_ns, 0x1p62));
        plan->changes.items[i].is_used |= changes[0].is_used || prediction->scenario == SCENARIO_NONE;
    }
}

/* `weight_ns` is the time that the steps stand for. */
static bool predict(struct analysis_context *analysis, struct plan *plan, struct step_range steps,
                    double weight_ns)
{
    dependencies_list graphs = {0};
    struct replay replay;
    bool ok = dependency_graphs_replay(analysis, steps, &graphs, &replay);
    if (!ok && graphs.count)
        analysis->recording->doubt = DOUBT_CYCLE;
    if (ok && replay_unexplained_share(&replay) > REPLAY_MOST_UNEXPLAINED) {
        analysis->recording->doubt = DOUBT_UNEXPLAINED;
        ok = false;
    }
    ok = ok && replay_rank_count(&replay) == graphs.count;
    if (ok)
        run_plan(analysis, plan, &replay, compute_ns_of(analysis, steps), weight_ns);
    replay_close(&replay);
    dependencies_list_free(&graphs);
    return ok;
}

static bool predict_steps(struct analysis_context *analysis, struct plan *plan)
{
    int64_t span_count = MAX(analysis->recording->span_count, 1);
    int64_t affordable =
        MAX(REPLAYED_SPANS, span_count / REPLAYED_PART) * (int64_t)analysis->steps.steps.count / span_count;
    bool has_any = false;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        struct typical_steps typical =
            typical_steps_find(analysis, stage, (size_t)MAX(MIN(affordable, MOST_REPLAYED_STEPS), 1));
        if (typical.all_count == 0)
            continue;
        if (typical.error > MOST_ERROR) {
            analysis->recording->doubt = DOUBT_STEPS_VARY;
            return false;
        }
        if (!predict(analysis, plan, typical.range, typical.all_ns))
            return false;
        has_any = true;
    }
    return has_any;
}

static bool predict_recording(struct analysis_context *analysis, struct plan *plan)
{
    /* Requests that run side by side have no one period to shorten. */
    if (dependency_graphs_all_steps(analysis).end > 0)
        return !analysis->steps.are_concurrent && predict_steps(analysis, plan);
    return analysis->steps.steps.count == 0 && analysis->recording->span_count <= MOST_SPANS_WITHOUT_STEPS &&
           predict(analysis, plan, (struct step_range){0}, (double)analysis->recording->window_ns);
}

void predictions_run(struct analysis_context *analysis)
{
    struct plan plan = make_plan(analysis);
    bool is_worthwhile = plan.predictions.count > 1 || analysis->recording->rank != NO_VALUE;
    if (is_worthwhile && predict_recording(analysis, &plan)) {
        /* What selected nothing ran on a thread that the replay does not follow. */
        for (size_t i = 0; i < plan.predictions.count; i++) {
            if (plan.changes.items[i].is_used)
                array_push(&analysis->recording->predictions, plan.predictions.items[i]);
        }
    }
    array_free(&plan.predictions);
    array_free(&plan.changes);
}
