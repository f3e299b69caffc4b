#include "load/generator/generator.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "load/generator/counting.h"

#include <math.h>

#define DELAYED_NS NS_PER_MS     /* a request sent later than this counts as delayed */
#define TICK_NS (50 * NS_PER_MS) /* the longest wait between checks for timeouts and interrupts */
#define LONGEST_STREAM_NS (1800 * NS_PER_SECOND)
#define BACK_OFF_NS (10 * NS_PER_MS)
enum {
    BURST = 64, /* replies are read between bursts, or sending a backlog would add to their latency */
    EXPIRY_BURST = 4096, /* the most unsent requests to time out in one step */
    GRACE_FACTOR = 3,    /* the end of a level waits this many times the slowest success */
};

static struct request *take_request(struct generator *generator)
{
    struct request *request = NULL;
    if (generator->idle.count) {
        request = generator->idle.items[--generator->idle.count];
    } else {
        request = memory_new(1, sizeof *request);
        request->generator = generator;
        request->exchange.client = generator->client;
        request->exchange.slot = generator->request_count++;
    }
    list_append(&generator->active, &request->link);
    generator->in_flight++;
    return request;
}

static void recycle_request(struct request *request)
{
    struct generator *generator = request->generator;
    if (request->sequence_slot)
        sequences_release(generator->sequences, request->sequence_slot, &request->exchange);
    if (request->is_to_cancel)
        list_remove(&generator->to_cancel, &request->cancel_link);
    request->responses.count = 0;
    list_remove(&generator->active, &request->link);
    array_push(&generator->idle, request);
    generator->in_flight--;
}

static bool is_scheduled(const struct generator *generator)
{
    return !generator->users.count && !generator->is_closing_sequences;
}

/* Spreads the cancelled requests evenly among the others. */
static bool is_to_cancel(const struct generator *generator, uint64_t order)
{
    double percent = generator->report->plan.cancel_percent;
    return floor((double)(order + 1) * percent / 100) > floor((double)order * percent / 100);
}

static void send_request(struct generator *generator, struct sequence_slot *sequence_slot, int64_t now)
{
    struct request *request = take_request(generator);
    struct exchange *exchange = &request->exchange;
    size_t step;
    if (sequence_slot)
        step = sequences_take(generator->sequences, sequence_slot, generator->budget, exchange);
    else
        step = generator->next_payload++;
    exchange->payload = &generator->requests->payloads[step % generator->requests->count];
    if (generator->client->protocol->prepare) {
        generator->client->protocol->prepare(exchange);
        now = now_ns();
    }
    exchange->start_ns = generator->client->last_send_ns = now;
    request->order = generator->sent_count++;
    request->is_counted = generator->phase.is_counted;
    request->is_to_cancel = is_to_cancel(generator, request->order);
    if (request->is_to_cancel)
        list_append(&generator->to_cancel, &request->cancel_link);
    request->sequence_slot = sequence_slot;
    request->due_ns = now;
    if (is_scheduled(generator)) {
        request->due_ns = generator->schedule.due_ns;
        schedule_advance(&generator->schedule);
    }
    generator->budget--;
    if (!generator->first_due_ns)
        generator->first_due_ns = request->due_ns;
    health_note_start(&generator->health, now);

    struct window *window = generator->window;
    if (window) {
        int64_t lag_ns = now - request->due_ns;
        window->sent++;
        window->delayed += lag_ns > DELAYED_NS;
        window->sums.lag_ns += (double)lag_ns;
        window->max_lag_ns = MAX(window->max_lag_ns, lag_ns);
    }
    client_send(exchange);
}

/* After HTTP 429 without Retry-After. Until a request has succeeded, it lasts as long as any is in flight. */
static int64_t usual_back_off_ns(const struct generator *generator)
{
    const struct window *window = generator->window;
    if (window && window->latencies_ns.count)
        return MAX(llround(window->sums.call_ns / (double)window->latencies_ns.count), BACK_OFF_NS);
    if (generator->health.slowest_ns || generator->in_flight == 0)
        return MAX(MAX(generator->health.slowest_ns, generator->report->trial_ns), BACK_OFF_NS);
    return LONGEST_STREAM_NS;
}

/* When a closed loop can next send, unless a request ends before then. */
static int64_t next_user_ns(struct generator *generator, int64_t now)
{
    int64_t change_ns;
    size_t open = users_count_open(&generator->users, now, usual_back_off_ns(generator), &change_ns);
    if (generator->in_flight >= open)
        return change_ns;
    int64_t ready_ns = generator->resume_ns;
    if (generator->client->protocol->ready_ns) {
        int64_t turn_ns = generator->client->protocol->ready_ns(generator->client, open);
        ready_ns = MAX(ready_ns, turn_ns);
    }
    return MIN(ready_ns, change_ns);
}

static int64_t next_send_ns(struct generator *generator, int64_t now)
{
    if (generator->users.count)
        return next_user_ns(generator, now);
    return is_scheduled(generator) ? generator->schedule.due_ns : generator->resume_ns;
}

/* Returns when it should be called again, if nothing ends before then. */
static int64_t send_due(struct generator *generator)
{
    for (int burst = 0; burst < BURST; burst++) {
        if (generator->is_closing_sequences)
            generator->budget = generator->sequences->open_count;
        else if (generator->health.stop_reason)
            return INT64_MAX;
        if (generator->budget == 0)
            return INT64_MAX;
        int64_t now = now_ns();
        int64_t ready_ns = next_send_ns(generator, now);
        if (is_scheduled(generator) ? ready_ns > generator->stop_ns : now >= generator->stop_ns) {
            generator->budget = 0;
            return INT64_MAX;
        }
        if (now < ready_ns)
            return MIN(ready_ns, generator->stop_ns);
        if (!generator->users.count && generator->in_flight >= generator->max_in_flight) {
            generator->held_back++;
            return INT64_MAX;
        }
        struct sequence_slot *sequence_slot = NULL;
        if (generator->sequences) {
            sequence_slot = sequences_find_slot(generator->sequences, generator->budget);
            if (!sequence_slot)
                return INT64_MAX;
        }
        send_request(generator, sequence_slot, now);
    }
    return 0;
}

/* A request can fail while it is being sent, and then must not start the next from inside. */
static int64_t send_unless_sending(struct generator *generator)
{
    if (generator->is_sending)
        return 0;
    generator->is_sending = true;
    int64_t next_ns = send_due(generator);
    generator->is_sending = false;
    return next_ns;
}

/* A closed loop would otherwise spin on a port that refuses it, or use its requests up on instant refusals.
 */
static void back_off(struct generator *generator, const struct call *call)
{
    if (generator->health.failing_since_ns)
        generator->resume_ns = call->end_ns + BACK_OFF_NS;
    if (generator->users.count && generator->report->plan.is_llm && call->status == HTTP_TOO_MANY_REQUESTS)
        array_push(&generator->users.back_offs, (struct back_off){call->end_ns, call->retry_after_ns});
}

static void on_done(struct exchange *exchange)
{
    struct request *request = (struct request *)exchange;
    struct generator *generator = request->generator;
    generator->last_end_ns = exchange->call.end_ns;
    if (!exchange->call.fault && exchange->response_count == 0)
        requests_validate(exchange, NULL, 0);
    if (exchange->call.fault) {
        counting_add_failure(request);
        back_off(generator, &exchange->call);
    } else {
        counting_add_success(request);
    }
    recycle_request(request);
    send_unless_sending(generator);
}

static void on_outputs(struct exchange *exchange, const struct tensor *outputs, size_t count)
{
    struct request *request = (struct request *)exchange;
    requests_validate(exchange, outputs, count);
    if (request->generator->export)
        export_add_response(&request->responses, exchange->last_response_ns, outputs, count);
    if (exchange->response_count > 1 && (int64_t)request->responses.count > LIMIT_REPLY_BYTES)
        call_fail_size(&exchange->call);
}

void generator_open(struct generator *generator, bool validates)
{
    generator->client->on_done = on_done;
    generator->client->on_outputs = validates || generator->export ? on_outputs : NULL;
}

void generator_start(struct generator *generator, struct phase phase)
{
    const struct load_plan *plan = &generator->report->plan;
    if (generator->client->protocol->restart)
        generator->client->protocol->restart(generator->client, phase.is_counted);
    int64_t now = now_ns();
    size_t concurrency = phase.mode == LOAD_CONCURRENCY ? (size_t)phase.level : 0;
    int64_t ramp_ns = phase.is_ramp ? phase.duration_ns : 0;
    generator->phase = phase;
    generator->budget = phase.budget;
    generator->stop_ns = phase.duration_ns ? now + phase.duration_ns : INT64_MAX;
    generator->first_due_ns = generator->last_end_ns = generator->held_back = 0;
    generator->next_payload = generator->sent_count = 0;
    generator->ramp_tokens = 0;
    users_start(&generator->users, concurrency, ramp_ns, now);
    struct sequences *sequences = generator->sequences;
    if (sequences && concurrency)
        sequences_set_slots(sequences, concurrency, true);
    else if (sequences)
        sequences_set_slots(sequences, (size_t)sequences->options.slot_count, sequences->options.is_serial);
    if (concurrency)
        return;
    schedule_start(&generator->schedule, phase.level, ramp_ns, now);
    if (plan->is_llm && !plan->has_script && phase.budget != ENDLESS)
        schedule_fit(&generator->schedule, phase.budget);
}

static void time_out(struct call *call, const char *what, int64_t timeout_ns, int64_t now)
{
    struct error detail;
    error_format(&detail, "%s in %s; --timeout sets that", what, format_duration(timeout_ns).text);
    call_fail(call, FAULT_TIMEOUT, detail.message);
    call->end_ns = now;
}

static void expire(struct generator *generator, int64_t now)
{
    int64_t timeout_ns = health_timeout_ns(&generator->health);
    /* A language model that still gives tokens is busy, not stuck. */
    if (!generator->health.fixed_timeout_ns && generator->client->progress_ns > MAX(now - timeout_ns, 0))
        timeout_ns = MAX(timeout_ns, LONGEST_STREAM_NS);
    while (generator->active.first) {
        struct request *oldest = list_first(&generator->active, struct request, link);
        if (now - oldest->exchange.start_ns < timeout_ns)
            break;
        time_out(&oldest->exchange.call, "no whole reply", timeout_ns, now);
        generator->client->protocol->cancel(&oldest->exchange);
        client_finish(&oldest->exchange);
    }
    if (!is_scheduled(generator))
        return;
    /* Requests that are overdue by a whole timeout fail unsent, but for those that must end sequences. */
    int64_t reserved = generator->sequences ? generator->sequences->open_count : 0;
    for (int i = 0; i < EXPIRY_BURST && generator->budget > reserved; i++) {
        if (now - generator->schedule.due_ns < timeout_ns)
            break;
        struct request unsent = {.generator = generator,
                                 .order = generator->sent_count++,
                                 .due_ns = generator->schedule.due_ns,
                                 .is_counted = generator->phase.is_counted};
        time_out(&unsent.exchange.call, "no turn to be sent", timeout_ns, now);
        counting_add_failure(&unsent);
        call_free(&unsent.exchange.call);
        schedule_advance(&generator->schedule);
        generator->budget--;
    }
}

/* Closes the connections whose time has come. Returns when the next one's will. */
static int64_t cancel_due(struct generator *generator, int64_t now)
{
    while (generator->to_cancel.first) {
        struct request *request = list_first(&generator->to_cancel, struct request, cancel_link);
        int64_t cancel_ns = request->exchange.start_ns + generator->report->plan.cancel_after_ns;
        /* The server cannot give up what it never got. */
        if (!request->exchange.call.sent_ns)
            return MAX(cancel_ns, now + DELAYED_NS);
        if (now < cancel_ns)
            return cancel_ns;
        generator->client->protocol->cancel(&request->exchange);
        generator->last_end_ns = now;
        counting_add_cancelled(request, now);
        recycle_request(request);
    }
    return INT64_MAX;
}

void generator_step(struct generator *generator, int64_t until_ns)
{
    int64_t now = now_ns();
    bool was_idle = generator_is_idle(generator);
    expire(generator, now);
    cancel_due(generator, now);
    int64_t next_ns = send_unless_sending(generator);
    int64_t cancel_ns = cancel_due(generator, now);
    next_ns = MIN(next_ns, cancel_ns);
    /* Whole ticks, so that the timer is seldom set again. */
    int64_t tick_ns = (now / TICK_NS + 1) * TICK_NS;
    if (was_idle || !generator_is_idle(generator))
        loop_wait(generator->client->loop, MIN(until_ns, MIN(next_ns, tick_ns)));
}

/* Waits a little for the generator to be idle, and cancels the rest. Returns how many requests those were. */
static size_t drain(struct generator *generator)
{
    int64_t start_ns = now_ns();
    while (!generator_is_idle(generator)) {
        bool is_hurried = interrupt_signal() || generator->health.stop_reason;
        int64_t grace_ns = is_hurried ? 0 : GRACE_FACTOR * generator->health.slowest_ns;
        int64_t deadline_ns = start_ns + MAX(NS_PER_SECOND, grace_ns);
        if (now_ns() >= deadline_ns)
            break;
        generator_step(generator, deadline_ns);
    }
    size_t abandoned = generator->in_flight;
    while (generator->active.first) {
        struct request *request = list_first(&generator->active, struct request, link);
        generator->client->protocol->cancel(&request->exchange);
        recycle_request(request);
    }
    generator->budget = 0;
    return abandoned;
}

size_t generator_stop(struct generator *generator)
{
    generator->window = NULL;
    generator->budget = 0;
    size_t abandoned = drain(generator);
    if (generator->sequences) {
        generator->is_closing_sequences = true;
        generator->budget = generator->sequences->open_count;
        abandoned += drain(generator);
        generator->is_closing_sequences = false;
    }
    return abandoned;
}

void generator_free(struct generator *generator)
{
    for (size_t i = 0; i < generator->idle.count; i++) {
        struct request *request = generator->idle.items[i];
        call_free(&request->exchange.call);
        array_free(&request->exchange.head);
        array_free(&request->responses);
        free(request);
    }
    array_free(&generator->idle);
    array_free(&generator->schedule.gaps_ns);
    array_free(&generator->users.back_offs);
    array_free(&generator->health.kinds);
}
