#include "analysis/summarize.h"

#include "analysis/coverage.h"
#include "analysis/kinds.h"
#include "analysis/steps.h"
#include "analysis/waiting.h"

/* A device event that wholly covers this many others of its stream was probably mistimed. */
enum { SUSPECT_COVERED = 8, SUSPECT_LOOK_AHEAD = 64 };

/* What is known of one of the trace's operations. */
struct tally {
    uint32_t rows[LAYER_COUNT]; /* its index in the summary plus 1, or 0 */
    size_t last_sample;
    int64_t count;
    int64_t total_ns;
};

struct work {
    struct trace *trace;
    struct summary *summary;
    struct recording *recording;
    struct step_index steps;
    enum kind *kinds;
    bool *is_idle;
    struct tally *tallies;
};

static bool reserve_durations(const struct trace *trace, struct summary *summary, struct error *err)
{
    array_for_each (track, &trace->tracks) {
        array_for_each (span, &track->spans) {
            if (!summary_reserve_time(summary, span->dur_ns, err))
                return false;
        }
    }
    array_for_each (lump, &trace->lumps) {
        if (!summary_reserve_time(summary, lump->total_ns, err) ||
            !summary_reserve_time(summary, lump->count, err))
            return false;
    }
    return summary_reserve_time(summary, graph_bound(&trace->graph), err);
}

static void find_clock_skew(struct damage *damage, const struct step_index *steps, const struct track *track)
{
    array_for_each (span, &track->spans) {
        const struct launch *launch = steps_launch(steps, span);
        if (launch && span_is_placed(track, span) && span->start_ns < launch->span->start_ns)
            damage_note(damage, DAMAGE_CLOCK_SKEW, NO_VALUE);
    }
}

static void find_suspect_durations(struct damage *damage, const struct track *track)
{
    const struct span *spans = track->spans.items;
    for (size_t i = 0; i < track->spans.count; i++) {
        size_t covered = 0, end = MIN(track->spans.count, i + SUSPECT_LOOK_AHEAD);
        for (size_t j = i + 1; j < end && spans[j].start_ns < span_end_ns(&spans[i]); j++)
            covered += span_end_ns(&spans[j]) <= span_end_ns(&spans[i]);
        if (covered >= SUSPECT_COVERED)
            damage_note(damage, DAMAGE_SUSPECT_DURATION, NO_VALUE);
    }
}

static uint32_t row_of(struct work *work, uint32_t op_index, enum layer layer)
{
    uint32_t *row = &work->tallies[op_index].rows[layer];
    if (*row == 0) {
        const struct op *op = &work->trace->ops.items[op_index];
        *row = 1 + summary_op(work->summary, layer, trace_text(work->trace, op->category),
                              trace_text(work->trace, op->name), work->kinds[op_index]);
    }
    return *row - 1;
}

/* Spans come in order of time, so most add to the operation's latest sample. */
static void add_sample(struct recording *recording, struct tally *tally, struct op_sample sample)
{
    struct op_sample *last = recording->samples.count ? &recording->samples.items[tally->last_sample] : NULL;
    if (last && last->op == sample.op && last->step == sample.step) {
        last->self_ns += sample.self_ns;
    } else {
        tally->last_sample = recording->samples.count;
        array_push(&recording->samples, sample);
    }
}

static void add_track(struct work *work, const struct track *track)
{
    array_for_each (span, &track->spans) {
        struct tally *tally = &work->tallies[span->op];
        uint32_t row = row_of(work, span->op, track->layer);
        struct summary_op *op = &work->summary->ops.items[row];
        if (work->is_idle[track->thread] && kind_is_waiting(work->kinds[span->op])) {
            timing_add(&op->idle, span->dur_ns, span->self_ns);
            continue;
        }
        timing_add(&op->work, span->dur_ns, span->self_ns);
        if (track->layer > LAST_WORK_LAYER)
            continue;
        tally->count++;
        tally->total_ns += span->dur_ns;
        uint32_t step = steps_find(&work->steps, work->trace, track, span);
        if (step != NO_STEP && work->steps.steps.items[step].is_sampled)
            add_sample(work->recording, tally, (struct op_sample){row, step, span->self_ns});
    }
}

static void add_lump(struct work *work, const struct lump *lump)
{
    uint32_t row = row_of(work, lump->op, lump->layer);
    timing_add_lump(&work->summary->ops.items[row].work, lump->count, lump->total_ns);
    if (lump->layer <= LAST_WORK_LAYER) {
        work->tallies[lump->op].count += lump->count;
        work->tallies[lump->op].total_ns += lump->total_ns;
    }
}

static int by_op_and_step(const void *left, const void *right)
{
    const struct op_sample *a = left, *b = right;
    return a->op != b->op ? COMPARE(a->op, b->op) : COMPARE(a->step, b->step);
}

static void join_samples(struct recording *recording)
{
    array_sort(&recording->samples, by_op_and_step);
    struct op_sample *samples = recording->samples.items;
    size_t kept = 0;
    for (size_t i = 0; i < recording->samples.count; i++) {
        if (kept > 0 && by_op_and_step(&samples[kept - 1], &samples[i]) == 0)
            samples[kept - 1].self_ns += samples[i].self_ns;
        else
            samples[kept++] = samples[i];
    }
    recording->samples.count = kept;
}

static void add_totals(struct work *work)
{
    const struct trace *trace = work->trace;
    for (size_t i = 0; i < trace->ops.count; i++) {
        const struct tally *tally = &work->tallies[i];
        if (trace->ops.items[i].type && tally->count)
            summary_add_op_type(work->summary, trace_text(trace, trace->ops.items[i].type), tally->count,
                                tally->total_ns);
    }
    for (uint32_t i = 0; i < work->summary->ops.count; i++) {
        const struct timing *timing = &work->summary->ops.items[i].work;
        array_push(&work->recording->totals, (struct op_total){i, timing->count, timing->self_ns});
    }
    for (size_t i = 0; i < trace->threads.count; i++)
        work->recording->idle_thread_count += work->is_idle[i];
}

static void add_spans(struct trace *trace, struct summary *summary, struct recording *recording)
{
    struct work work = {trace, summary, recording, .kinds = kinds_classify(trace)};
    work.is_idle = waiting_find_idle_threads(trace, work.kinds);
    work.tallies = memory_new(trace->ops.count, sizeof *work.tallies);
    steps_index(trace, &work.steps);
    array_for_each (track, &trace->tracks) {
        add_track(&work, track);
        if (track->layer == LAYER_DEVICE)
            find_clock_skew(&recording->damage, &work.steps, track);
        if (track->layer == LAYER_DEVICE && !track->nests)
            find_suspect_durations(&recording->damage, track);
    }
    array_for_each (lump, &trace->lumps)
        add_lump(&work, lump);
    join_samples(recording);
    add_totals(&work);

    recording->steps = work.steps.steps;
    work.steps.steps = (step_list){0};
    steps_free(&work.steps);
    free(work.tallies);
    free(work.is_idle);
    free(work.kinds);
}

struct recording *summarize_header(const struct trace *trace, const char *file, const char *format,
                                   struct summary *summary)
{
    array_push(&summary->recordings, (struct recording){
                                         .file = arena_strdup(&summary->arena, file),
                                         .format = arena_strdup(&summary->arena, format),
                                         .producer = trace->producer,
                                         .rank = trace->rank,
                                         .span_count = trace->span_count,
                                         .damage = trace->damage,
                                     });
    struct recording *recording = array_last(&summary->recordings);
    for (enum trace_fact fact = 0; fact < FACT_COUNT; fact++)
        recording->facts[fact] = arena_strdup(&summary->arena, trace_text(trace, trace->facts[fact]));
    array_for_each (warning, &trace->warnings)
        array_push(&recording->warnings, arena_strdup(&summary->arena, trace_text(trace, *warning)));
    if (trace->span_count == 0 && trace->lumps.count == 0 && trace->graph.calculators.count == 0)
        damage_note(&recording->damage, DAMAGE_NO_SPANS, NO_VALUE);
    return recording;
}

bool summarize(struct trace *trace, const char *file, const char *format, struct summary *summary,
               struct error *err)
{
    struct recording *recording = summarize_header(trace, file, format, summary);
    if (!reserve_durations(trace, summary, err) || !coverage_measure(trace, summary, recording, err))
        return false;
    add_spans(trace, summary, recording);
    graph_merge(&summary->graph, &trace->graph);
    return true;
}
