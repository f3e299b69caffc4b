#include "load/measure.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "load/level_warnings.h"
#include "load/statistics.h"

#include <inttypes.h>
#include <math.h>

#define TIME_WINDOW_FACTOR 1.2
/* The finished windows that count, and the one that is filling. */
enum { RING = STABLE_WINDOWS + 1 };

struct work {
    struct meter *meter;
    struct generator *generator;
    const struct load_plan *plan;
    struct load_level level;
    const char *name; /* as "concurrency 4" */

    int64_t count; /* of finished windows; all below go by a window's number, modulo RING */
    struct window windows[RING];
    struct pass passes[RING];
    json_object *statistics[RING]; /* from the window's start; NULL if the server gave none */
    int64_t successes_when_statistics_failed;
};

bool meter_must_stop(const struct meter *meter)
{
    const struct generator *generator = meter->generator;
    return interrupt_signal() || generator->health.verdict ||
           (generator->export && generator->export->failure);
}

static void draw_progress(struct work *work, int64_t now)
{
    const struct window *window = work->generator->window;
    struct progress *progress = &work->meter->progress;
    if (!window || window->latencies_ns.count == 0) {
        progress_draw(progress, "%s: %s, %zu in flight, %" PRId64 " errors", work->name,
                      window ? "waiting for a reply" : "warming up", work->generator->in_flight,
                      work->generator->health.errors);
        return;
    }
    double count = (double)window->latencies_ns.count;
    progress_draw(progress,
                  "%s, window %" PRId64 ": %.1f infer/s, mean latency %s, %zu in flight, %" PRId64 " errors",
                  work->name, work->count + 1,
                  count * (double)work->plan->batch_size * 1e9 / (double)MAX(now - window->start_ns, 1),
                  format_duration((int64_t)(window->sums.latency_ns / count)).text,
                  work->generator->in_flight, work->generator->health.errors);
}

static void step(void *context, int64_t until_ns)
{
    struct work *work = context;
    if (work->meter->gpu_metrics) {
        int64_t scrape_ns = gpu_metrics_tick(work->meter->gpu_metrics, now_ns());
        until_ns = MIN(until_ns, scrape_ns);
    }
    if (progress_is_due(&work->meter->progress))
        draw_progress(work, now_ns());
    generator_step(work->generator, until_ns);
}

/* A server that has stopped answering is not asked again until a request succeeds. */
static void read_statistics(struct work *work)
{
    json_object **slot = &work->statistics[work->count % RING];
    const struct health *health = &work->generator->health;
    int64_t successes = health->finished - health->errors;
    json_object_put(*slot);
    *slot = NULL;
    if (!work->meter->model->has_statistics || meter_must_stop(work->meter) ||
        work->successes_when_statistics_failed == successes)
        return;
    struct error err;
    *slot = statistics_read(work->generator->client, work->meter->model, &err);
    if (!*slot && !interrupt_signal()) {
        work->successes_when_statistics_failed = health->finished - health->errors;
        load_report_warn(work->meter->report, "the server's statistics could not be read: %s", err.message);
    }
}

static void open_window(struct work *work, int64_t now)
{
    work->generator->window = &work->windows[work->count % RING];
    window_open(work->generator->window, now);
}

static void close_window(struct work *work, int64_t now)
{
    struct window *window = &work->windows[work->count % RING];
    window_close(window, now);
    if (work->generator->export)
        export_add_window(work->generator->export, window->start_ns, now);
    struct pass *pass = &work->passes[work->count++ % RING];
    *pass = (struct pass){work->count, window_throughput(window, work->plan),
                          window_latency_ns(window, work->plan), window_deviation_ns(window)};
    progress_clear(&work->meter->progress);
    work->meter->observer.on_pass(work->meter->observer.context, pass);
}

static void send_all(struct work *work, int64_t count)
{
    generator_start(work->generator, work->plan->mode, work->level.level, count);
    while (!generator_is_idle(work->generator) && !meter_must_stop(work->meter))
        step(work, INT64_MAX);
}

static void measure_count(struct work *work)
{
    struct generator *generator = work->generator;
    open_window(work, now_ns());
    send_all(work, work->plan->request_count);
    generator->window->start_ns = generator->first_due_ns ? generator->first_due_ns : now_ns();
    generator->window = NULL;
    /* N requests at a rate take N gaps, so the span includes the one after the last, if that is not over yet.
     * Otherwise five requests at 5 a second would read as 6.2. */
    int64_t end_ns = MAX(generator->last_end_ns, generator->first_due_ns);
    /* The wait for the last reply is no sign of overload, as far as one request alone takes it too. */
    if (work->plan->mode != LOAD_CONCURRENCY)
        end_ns = MAX(end_ns - work->meter->report->trial_ns, generator->schedule.due_ns);
    close_window(work, meter_must_stop(work->meter) ? now_ns() : end_ns);
    work->level.is_stable = !meter_must_stop(work->meter);
    read_statistics(work);
}

static void fill_window(struct work *work)
{
    const struct load_plan *plan = work->plan;
    const struct window *window = work->generator->window;
    int64_t length_ns = plan->counts_requests
                            ? NS_PER_SECOND
                            : llround(TIME_WINDOW_FACTOR * (double)(plan->interval_ms * NS_PER_MS));
    /* Waiting for the server's statistics may have taken the window past its end, or past several. */
    int64_t end_ns = window->start_ns;
    do {
        end_ns += length_ns;
        while (now_ns() < end_ns && !meter_must_stop(work->meter))
            step(work, end_ns);
    } while (plan->counts_requests &&
             (int64_t)window->latencies_ns.count + window->errors < plan->window_requests &&
             !meter_must_stop(work->meter));
}

/* What the last three windows show. */
struct trend {
    bool is_throughput_stable;
    bool is_latency_stable;
    bool is_over_limit;
    bool has_empty;
    bool has_only_errors;
};

static struct trend read_trend(const struct work *work)
{
    struct trend trend = {.has_only_errors = true};
    double throughputs[] = {INFINITY, 0}, latencies[] = {INFINITY, 0},
           factor = 1 + work->plan->stability_percent / 100;
    for (int64_t i = MAX(work->count - STABLE_WINDOWS, 0); i < work->count; i++) {
        const struct pass *pass = &work->passes[i % RING];
        bool has_success = pass->latency_ns != NO_VALUE, has_errors = work->windows[i % RING].errors > 0;
        trend.has_empty |= !has_success && !has_errors;
        trend.has_only_errors &= !has_success && has_errors;
        trend.is_over_limit |= has_success && work->plan->latency_limit_ms &&
                               pass->latency_ns / NS_PER_MS >= work->plan->latency_limit_ms;
        throughputs[0] = fmin(throughputs[0], pass->throughput);
        throughputs[1] = fmax(throughputs[1], pass->throughput);
        latencies[0] = fmin(latencies[0], (double)pass->latency_ns);
        latencies[1] = fmax(latencies[1], (double)pass->latency_ns);
    }
    bool can_be_stable = work->count >= STABLE_WINDOWS && throughputs[0] > 0;
    trend.is_throughput_stable = can_be_stable && throughputs[1] <= throughputs[0] * factor;
    trend.is_latency_stable = can_be_stable && latencies[1] <= latencies[0] * factor;
    return trend;
}

static struct trend measure_windows(struct work *work)
{
    struct trend trend = {0};
    generator_start(work->generator, work->plan->mode, work->level.level, ENDLESS);
    open_window(work, now_ns());
    for (bool is_done = false; !is_done;) {
        fill_window(work);
        int64_t now = now_ns();
        close_window(work, now);
        trend = read_trend(work);
        work->level.is_stable =
            trend.is_throughput_stable && trend.is_latency_stable && !meter_must_stop(work->meter);
        is_done = work->level.is_stable || meter_must_stop(work->meter) ||
                  work->count == work->plan->max_windows ||
                  (work->count >= STABLE_WINDOWS && (trend.is_over_limit || trend.has_only_errors));
        if (is_done)
            work->generator->window = NULL;
        else
            open_window(work, now);
        read_statistics(work);
        if (work->meter->gpu_metrics && work->count >= STABLE_WINDOWS)
            gpu_metrics_forget(work->meter->gpu_metrics,
                               work->windows[(work->count - STABLE_WINDOWS) % RING].start_ns);
    }
    if (work->plan->is_async && work->count == work->plan->max_windows && !work->level.is_stable &&
        trend.is_throughput_stable && !meter_must_stop(work->meter)) {
        work->level.is_stable = true;
        work->level.has_unstable_latency = true;
    }
    return trend;
}

static void pool_windows(struct work *work)
{
    struct meter *meter = work->meter;
    struct load_level *level = &work->level;
    int64_t first = MAX(work->count - STABLE_WINDOWS, 0);
    struct window *pooled = &work->windows[first % RING];
    array_free(&work->windows[(first + STABLE_WINDOWS) % RING].latencies_ns);
    for (int64_t i = first + 1; i < work->count; i++)
        window_absorb(pooled, &work->windows[i % RING]);
    window_summarize(pooled, work->plan, level);
    level->window_count = work->count;

    json_object *before = work->statistics[first % RING], *after = work->statistics[work->count % RING];
    level->models =
        before && after ? statistics_between(&meter->report->arena, meter->model, before, after) : NULL;
    level->model_count = level->models ? meter->model->tree.count : 0;
    if (before && after && !level->models)
        load_report_warn(
            meter->report,
            "at %s the server's statistics went backwards, as when a model is reloaded, so they are left out",
            work->name);
    if (meter->gpu_metrics)
        gpu_metrics_summarize(meter->gpu_metrics, pooled->start_ns, pooled->end_ns, level);
}

static enum level_outcome judge(const struct work *work, const struct trend *trend)
{
    const struct load_level *level = &work->level;
    int64_t limit_ms = work->plan->latency_limit_ms;
    if (level->failure || (meter_must_stop(work->meter) && !level->is_stable) ||
        (level->requests == 0 && level->errors > 0))
        return LEVEL_BROKEN;
    if (limit_ms &&
        (level->latency_ns / NS_PER_MS >= limit_ms || (trend->is_over_limit && !level->is_stable)))
        return LEVEL_OVER_LIMIT;
    if (load_plan_seeks_goodput(work->plan) && level->requests &&
        !level_meets_limits(level, &work->plan->limits))
        return LEVEL_OVER_LIMIT;
    if (trend->has_empty)
        return LEVEL_EMPTY;
    return level->is_stable ? LEVEL_STABLE : LEVEL_UNSTABLE;
}

bool meter_meet_others(struct meter *meter, bool has_ended)
{
    enum { POLL_MS = 2 };
    bool have_all_ended = false;
    if (!meter->mpi || interrupt_signal())
        return true;
    meter->generator->window = NULL;
    meter->mpi->cast_vote(has_ended);
    while (!meter->mpi->is_vote_over(&have_all_ended) && !interrupt_signal())
        generator_step(meter->generator, now_ns() + POLL_MS * NS_PER_MS);
    return have_all_ended;
}

const struct load_level *measure_level(struct meter *meter, double value)
{
    struct load_report *report = meter->report;
    struct generator *generator = meter->generator;
    struct work work = {meter,
                        generator,
                        &report->plan,
                        {value},
                        arena_printf(&report->arena, "%s %g", load_mode_name(report->plan.mode), value),
                        .successes_when_statistics_failed = -1};
    struct trend trend = {0};
    meter->observer.on_level_start(meter->observer.context, value);
    generator->client->wait = step;
    generator->client->context = &work;
    if (generator->export)
        export_begin_level(generator->export, &report->plan, value);

    if (report->plan.warm_up_count)
        send_all(&work, report->plan.warm_up_count);
    read_statistics(&work);
    if (!meter_must_stop(meter) && report->plan.request_count)
        measure_count(&work);
    else if (!meter_must_stop(meter))
        trend = measure_windows(&work);

    meter_meet_others(meter, false);
    bool is_finished = !interrupt_signal() || work.level.is_stable;
    work.level.failure = generator->health.verdict;
    generator->client->wait = NULL;
    size_t abandoned = generator_stop(generator);
    meter->progress.next_draw_ns = 0;
    if (generator->export) {
        if (progress_is_due(&meter->progress))
            progress_draw(&meter->progress, "%s: writing %s", work.name, generator->export->sink.path);
        export_end_level(generator->export);
    }
    progress_clear(&meter->progress);
    health_take_counts(&generator->health, &work.level);
    report->error_count += work.level.errors;
    if (meter->gpu_metrics && report->plan.is_llm && !meter_must_stop(meter))
        gpu_metrics_refresh(meter->gpu_metrics, generator->client);
    pool_windows(&work);
    for (size_t i = 0; i < RING; i++) {
        array_free(&work.windows[i].latencies_ns);
        token_window_free(&work.windows[i].tokens);
        json_object_put(work.statistics[i]);
    }
    if (!is_finished && !work.level.errors)
        return NULL;

    work.level.failure = work.level.failure ? work.level.failure : generator->health.verdict;
    work.level.outcome = judge(&work, &trend);
    level_warnings_add(report, &work.level, work.name, generator, abandoned);
    array_push(&report->levels, work.level);
    meter->observer.on_level_end(meter->observer.context, array_last(&report->levels));
    return array_last(&report->levels);
}
