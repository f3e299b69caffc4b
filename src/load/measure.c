#include "load/measure.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "load/llm/request_log.h"
#include "load/screen/level_warnings.h"
#include "load/server/statistics.h"
#include "load/stability.h"

#include <inttypes.h>
#include <math.h>

/* As in perf_analyzer, a time window is longer than --measurement-interval. */
#define TIME_WINDOW_FACTOR 1.2
#define MOST_REQUESTS 1e18

/* The state of measuring one level. */
struct level_run {
    struct meter *meter;
    struct generator *generator;
    const struct load_plan *plan;
    struct load_level level;
    const char *name;    /* as "concurrency 4" */
    size_t first_record; /* the level's first among the report's requests */
    int64_t sending_ns;  /* how long a counted open loop sent for; otherwise 0 */

    struct window_ring ring;
    json_object *statistics[RING]; /* the server's, from each window's start; NULL if it gave none */
    int64_t successes_when_statistics_failed; /* -1 if they have not failed */
};

bool meter_must_stop(const struct meter *meter)
{
    const struct generator *generator = meter->generator;
    return interrupt_signal() || generator->health.stop_reason ||
           (generator->export && generator->export->failure);
}

static void draw_progress(struct level_run *run, int64_t now)
{
    const struct window *window = run->generator->window;
    struct progress *progress = &run->meter->progress;
    if (!window || window->latencies_ns.count == 0) {
        progress_draw(progress, "%s: %s, %zu in flight, %" PRId64 " errors", run->name,
                      window ? "waiting for a reply" : "warming up", run->generator->in_flight,
                      run->generator->health.errors);
        return;
    }
    double count = (double)window->latencies_ns.count;
    progress_draw(progress,
                  "%s, window %" PRId64 ": %.1f infer/s, mean latency %s, %zu in flight, %" PRId64 " errors",
                  run->name, run->ring.count + 1,
                  count * (double)run->plan->batch_size * 1e9 / (double)MAX(now - window->start_ns, 1),
                  format_duration((int64_t)(window->sums.latency_ns / count)).text, run->generator->in_flight,
                  run->generator->health.errors);
}

static void step(void *context, int64_t until_ns)
{
    struct level_run *run = context;
    if (run->meter->server_metrics) {
        int64_t scrape_ns = server_metrics_tick(run->meter->server_metrics, now_ns());
        until_ns = MIN(until_ns, scrape_ns);
    }
    if (progress_is_due(&run->meter->progress))
        draw_progress(run, now_ns());
    generator_step(run->generator, until_ns);
}

/* A server that has stopped answering is not asked again until a request succeeds. */
static void read_statistics(struct level_run *run)
{
    json_object **slot = &run->statistics[run->ring.count % RING];
    const struct health *health = &run->generator->health;
    int64_t successes = health->finished - health->errors;
    json_object_put(*slot);
    *slot = NULL;
    if (!run->meter->model->has_statistics || meter_must_stop(run->meter) ||
        run->successes_when_statistics_failed == successes)
        return;
    struct error err;
    *slot = statistics_read(run->generator->client, run->meter->model, &err);
    if (!*slot && !interrupt_signal()) {
        run->successes_when_statistics_failed = health->finished - health->errors;
        load_report_warn(run->meter->report, "the server's statistics could not be read: %s", err.message);
    }
}

static void open_window(struct level_run *run, int64_t now)
{
    run->generator->window = &run->ring.windows[run->ring.count % RING];
    window_open(run->generator->window, now);
}

static void close_window(struct level_run *run, int64_t now)
{
    struct window *window = &run->ring.windows[run->ring.count % RING];
    window_close(window, now);
    if (run->generator->export)
        export_add_window(run->generator->export, window->start_ns, now);
    struct pass *pass = &run->ring.passes[run->ring.count++ % RING];
    *pass = (struct pass){run->ring.count, window_throughput(window, run->plan),
                          window_latency_ns(window, run->plan), window_deviation_ns(window)};
    progress_clear(&run->meter->progress);
    run->meter->observer.on_pass(run->meter->observer.context, pass);
}

static struct phase phase_of(const struct level_run *run, int64_t budget, bool is_counted)
{
    return (struct phase){run->plan->mode, run->level.level, budget, .is_counted = is_counted};
}

static void send_all(struct level_run *run, struct phase phase)
{
    generator_start(run->generator, phase);
    while (!generator_is_idle(run->generator) && !meter_must_stop(run->meter))
        step(run, INT64_MAX);
}

/* Its last requests are still in flight when the measurement begins. */
static void ramp_up(struct level_run *run)
{
    struct phase phase = phase_of(run, ENDLESS, false);
    phase.duration_ns = run->plan->ramp_ns;
    phase.is_ramp = true;
    generator_start(run->generator, phase);
    while (now_ns() < run->generator->stop_ns && !meter_must_stop(run->meter))
        step(run, run->generator->stop_ns);
}

static struct phase counted_phase(const struct level_run *run)
{
    const struct load_plan *plan = run->plan;
    struct phase phase = phase_of(run, plan->request_count ? plan->request_count : ENDLESS, true);
    /* At a rate a duration is a count, to which the gaps can be fitted. */
    if (plan->duration_ns && plan->mode == LOAD_RATE) {
        double count = fmax(round(run->level.level * (double)plan->duration_ns / 1e9), 1);
        phase.budget = MIN(phase.budget, (int64_t)fmin(count, MOST_REQUESTS));
    } else {
        phase.duration_ns = plan->duration_ns;
    }
    return phase;
}

/* When a level of an open loop is over. N requests take N gaps, so that includes the one after the last;
 * otherwise five requests at 5 a second would read as 6.2. */
static int64_t end_open_loop(struct level_run *run, int64_t end_ns)
{
    struct generator *generator = run->generator;
    int64_t next_due_ns = MIN(generator->schedule.due_ns, generator->stop_ns);
    run->sending_ns = MAX(next_due_ns, generator->client->last_send_ns) - generator->first_due_ns;
    /* The wait for the last reply is no sign of overload, as far as one request alone takes it too. */
    if (run->plan->is_llm && !run->plan->has_script && !run->plan->has_fixed_schedule) {
        struct request_log log = request_log_close(run->meter->report, run->first_record, 0);
        end_ns = request_log_end_of_waiting(log);
    }
    return MAX(end_ns, next_due_ns);
}

static void measure_count(struct level_run *run)
{
    struct generator *generator = run->generator;
    open_window(run, now_ns());
    send_all(run, counted_phase(run));
    int64_t start_ns = generator->first_due_ns ? generator->first_due_ns : now_ns();
    generator->window->start_ns = start_ns;
    generator->window = NULL;
    int64_t end_ns = MAX(generator->last_end_ns, start_ns);
    if (run->plan->mode != LOAD_CONCURRENCY && generator->first_due_ns)
        end_ns = end_open_loop(run, end_ns);
    if (meter_must_stop(run->meter))
        end_ns = now_ns();
    close_window(run, end_ns);
    run->level.is_stable = !meter_must_stop(run->meter);
    read_statistics(run);
}

/* A count window is a whole number of seconds, as many as it takes for enough requests to end. */
static void fill_window(struct level_run *run)
{
    const struct load_plan *plan = run->plan;
    const struct window *window = run->generator->window;
    int64_t length_ns = NS_PER_SECOND;
    if (!plan->counts_requests)
        length_ns = llround(TIME_WINDOW_FACTOR * (double)(plan->interval_ms * NS_PER_MS));
    /* Waiting for the server's statistics may have taken the window past its end, or past several. */
    int64_t end_ns = window->start_ns;
    do {
        end_ns += length_ns;
        while (now_ns() < end_ns && !meter_must_stop(run->meter))
            step(run, end_ns);
    } while (plan->counts_requests &&
             (int64_t)window->latencies_ns.count + window->errors < plan->window_requests &&
             !meter_must_stop(run->meter));
}

static bool is_level_over(const struct level_run *run, const struct trend *trend)
{
    if (run->level.is_stable || meter_must_stop(run->meter) || run->ring.count == run->plan->max_windows)
        return true;
    return run->ring.count >= STABLE_WINDOWS && (trend->is_over_limit || trend->has_only_errors);
}

static struct trend measure_windows(struct level_run *run)
{
    struct trend trend = {0};
    generator_start(run->generator, phase_of(run, ENDLESS, true));
    open_window(run, now_ns());
    for (bool is_done = false; !is_done;) {
        fill_window(run);
        int64_t now = now_ns();
        close_window(run, now);
        trend = window_ring_trend(&run->ring, run->plan);
        run->level.is_stable =
            trend.is_throughput_stable && trend.is_latency_stable && !meter_must_stop(run->meter);
        is_done = is_level_over(run, &trend);
        if (is_done)
            run->generator->window = NULL;
        else
            open_window(run, now);
        read_statistics(run);
        if (run->meter->server_metrics && run->ring.count >= STABLE_WINDOWS)
            server_metrics_forget(run->meter->server_metrics,
                                  run->ring.windows[window_ring_first(&run->ring) % RING].start_ns);
    }
    if (run->plan->is_async && run->ring.count == run->plan->max_windows && !run->level.is_stable &&
        trend.is_throughput_stable && !meter_must_stop(run->meter)) {
        run->level.is_stable = true;
        run->level.has_unstable_latency = true;
    }
    return trend;
}

static bool has_windows(const struct load_plan *plan)
{
    return !plan->request_count && !plan->duration_ns;
}

static void judge_requests(struct level_run *run, const struct window *pooled)
{
    struct load_level *level = &run->level;
    const struct generator *generator = run->generator;
    int64_t last_send_ns = generator->client->last_send_ns;
    struct request_log log = request_log_close(run->meter->report, run->first_record, pooled->start_ns);
    level->is_overloaded = level->is_open_loop && request_log_shows_overload(log);
    level->is_in_step = run->plan->turns > 1 && run->plan->request_count && request_log_is_even(log);
    level->back_off_share = users_back_off_share(&generator->users, last_send_ns);
    level->steady_output_throughput = NAN;
    /* Windows end while the load is still on. */
    if (has_windows(run->plan) && level->tokens.counts.output != NO_VALUE)
        level->steady_output_throughput = level_per_second(level, level->tokens.counts.output);
    else if (last_send_ns > pooled->start_ns)
        level->steady_output_throughput =
            (request_log_tokens_by(log, last_send_ns) + generator->ramp_tokens) * 1e9 /
            (double)(last_send_ns - pooled->start_ns);
}

static void pool_windows(struct level_run *run)
{
    struct meter *meter = run->meter;
    struct load_level *level = &run->level;
    struct window *pooled = window_ring_pool(&run->ring);
    window_summarize(pooled, run->plan, level);
    level->window_count = run->ring.count;
    if (run->sending_ns)
        level->sending_ns = run->sending_ns;
    if (run->plan->is_llm)
        judge_requests(run, pooled);

    json_object *before = run->statistics[window_ring_first(&run->ring) % RING];
    json_object *after = run->statistics[run->ring.count % RING];
    if (before && after)
        level->models = statistics_between(&meter->report->arena, meter->model, before, after);
    if (level->models)
        level->model_count = meter->model->tree.count;
    else if (before && after)
        load_report_warn(
            meter->report,
            "at %s the server's statistics went backwards, as when a model is reloaded, so they are left out",
            run->name);
    if (meter->server_metrics)
        server_metrics_summarize(meter->server_metrics, pooled->start_ns, pooled->end_ns, level);
}

static enum level_outcome judge(const struct level_run *run, const struct trend *trend)
{
    const struct load_level *level = &run->level;
    if (level->failure || (meter_must_stop(run->meter) && !level->is_stable) ||
        (level->requests == 0 && level->errors > 0))
        return LEVEL_BROKEN;
    if (level_is_over_latency(level, run->plan) || (trend->is_over_limit && !level->is_stable))
        return LEVEL_OVER_LIMIT;
    if (load_plan_seeks_goodput(run->plan) && level->requests &&
        !level_meets_limits(level, &run->plan->limits))
        return LEVEL_OVER_LIMIT;
    if (trend->has_empty)
        return LEVEL_EMPTY;
    return level->is_stable ? LEVEL_STABLE : LEVEL_UNSTABLE;
}

bool meter_barrier(struct meter *meter, bool has_ended)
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

/* Stops the load and writes the level's part of the export. Returns how many requests had no reply. */
static size_t stop_load(struct level_run *run)
{
    struct generator *generator = run->generator;
    struct progress *progress = &run->meter->progress;
    generator->client->wait = NULL;
    size_t abandoned = generator_stop(generator);
    progress->next_draw_ns = 0;
    if (generator->export) {
        if (progress_is_due(progress))
            progress_draw(progress, "%s: writing %s", run->name, generator->export->sink.path);
        export_end_level(generator->export);
    }
    progress_clear(progress);
    return abandoned;
}

/* Fills in the level's figures, and frees what they came from. */
static void collect_figures(struct level_run *run)
{
    struct meter *meter = run->meter;
    health_take_counts(&run->generator->health, &run->level);
    meter->report->error_count += run->level.errors;
    if (meter->server_metrics && run->plan->is_llm && !meter_must_stop(meter))
        server_metrics_refresh(meter->server_metrics, run->generator->client);
    pool_windows(run);
    window_ring_free(&run->ring);
    for (size_t i = 0; i < RING; i++)
        json_object_put(run->statistics[i]);
}

const struct load_level *measure_level(struct meter *meter, double value)
{
    struct load_report *report = meter->report;
    struct generator *generator = meter->generator;
    struct level_run run = {
        .meter = meter,
        .generator = generator,
        .plan = &report->plan,
        .level = {value, .is_open_loop = report->plan.mode != LOAD_CONCURRENCY},
        .first_record = report->requests.count,
        .name = load_level_name(&report->arena, &report->plan, value),
        .successes_when_statistics_failed = -1,
    };
    struct trend trend = {0};
    meter->observer.on_level_start(meter->observer.context, value);
    generator->client->wait = step;
    generator->client->context = &run;
    if (generator->export)
        export_begin_level(generator->export, &report->plan, value);

    if (report->plan.warm_up_count)
        send_all(&run, phase_of(&run, report->plan.warm_up_count, false));
    if (report->plan.ramp_ns && !meter_must_stop(meter))
        ramp_up(&run);
    read_statistics(&run);
    if (!meter_must_stop(meter) && !has_windows(&report->plan))
        measure_count(&run);
    else if (!meter_must_stop(meter))
        trend = measure_windows(&run);

    meter_barrier(meter, false);
    bool is_finished = !interrupt_signal() || run.level.is_stable;
    run.level.failure = generator->health.stop_reason;
    size_t abandoned = stop_load(&run);
    collect_figures(&run);
    if (!is_finished && !run.level.errors)
        return NULL;

    if (!run.level.failure)
        run.level.failure = generator->health.stop_reason;
    run.level.outcome = judge(&run, &trend);
    level_warnings_add(report, &run.level, run.name, generator, abandoned);
    array_push(&report->levels, run.level);
    meter->observer.on_level_end(meter->observer.context, array_last(&report->levels));
    return array_last(&report->levels);
}
