#include "load/generator/counting.h"

#include <math.h>

/* NULL if the request is not measured. */
static struct window *window_of(const struct request *request)
{
    return request->is_counted ? request->generator->window : NULL;
}

/* Returns a record without figures, or NULL unless the server is a language model. */
static struct request_record *add_record(const struct request *request, int64_t end_ns, const char *error)
{
    const struct token_record *tokens = request->exchange.tokens;
    struct load_report *report = request->generator->report;
    if (!report->plan.is_llm)
        return NULL;
    array_push(&report->requests,
               (struct request_record){request->generator->phase.level, request->order, request->due_ns,
                                       end_ns, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE,
                                       tokens ? tokens->turn : NO_VALUE, .error = error});
    return array_last(&report->requests);
}

static double share_before_send(const struct token_record *tokens)
{
    return (double)tokens->events_before_send / (double)MAX(tokens->counts.events, 1);
}

static void count_tokens(const struct request *request, struct window *window, int64_t latency_ns)
{
    const struct token_record *tokens = request->exchange.tokens;
    token_window_add(&window->tokens, tokens, request->due_ns, latency_ns,
                     &request->generator->report->plan.limits);
    struct request_record *record = add_record(request, request->exchange.call.end_ns, NULL);
    if (tokens->first_ns)
        record->ttft_ns = tokens->first_ns - request->due_ns;
    record->tpot_ns = token_record_tpot_ns(tokens);
    record->latency_ns = latency_ns;
    record->input_tokens = tokens->counts.input;
    record->cached_tokens = tokens->counts.cached;
    record->output_tokens = tokens->counts.output;
    record->share_before_send = share_before_send(tokens);
}

/* The ramp's last requests keep their users while the measurement begins, so their tokens are the server's
 * work in that time. */
static void count_ramp_tokens(const struct request *request)
{
    struct generator *generator = request->generator;
    const struct token_record *tokens = request->exchange.tokens;
    if (!tokens || !generator->window || !generator->first_due_ns || tokens->counts.output == NO_VALUE)
        return;
    double share = 1;
    if (tokens->first_ns && tokens->first_ns < generator->first_due_ns)
        share = fmax((double)(tokens->last_ns - generator->first_due_ns), 0) /
                (double)MAX(tokens->last_ns - tokens->first_ns, 1);
    if (generator->budget == 0 && tokens->last_ns > generator->client->last_send_ns)
        share = fmax(share - (1 - share_before_send(tokens)), 0);
    generator->ramp_tokens += share * (double)tokens->counts.output;
}

void counting_add_success(struct request *request)
{
    struct generator *generator = request->generator;
    const struct exchange *exchange = &request->exchange;
    int64_t first_ns = exchange->call.end_ns;
    int64_t last_ns = exchange->call.end_ns;
    if (exchange->response_count) {
        first_ns = exchange->first_response_ns;
        last_ns = exchange->last_response_ns;
    }
    health_note_success(&generator->health, exchange->call.end_ns - exchange->start_ns);
    struct window *window = window_of(request);
    if (!window) {
        count_ramp_tokens(request);
        return;
    }
    array_push(&window->latencies_ns, last_ns - request->due_ns);
    window->sequences += exchange->sequence.is_end;
    window->responses += exchange->response_count;
    window->sums.latency_ns += (double)(last_ns - request->due_ns);
    window->sums.first_response_ns += (double)(first_ns - request->due_ns);
    window->sums.call_ns += (double)(last_ns - exchange->start_ns);
    window->sums.send_ns += (double)exchange->send_ns;
    window->sums.receive_ns += (double)exchange->receive_ns;
    if (exchange->tokens)
        count_tokens(request, window, last_ns - request->due_ns);
    if (generator->export)
        export_add_request(generator->export, exchange, request->due_ns, &request->responses);
}

void counting_add_failure(struct request *request)
{
    struct generator *generator = request->generator;
    const struct call *call = &request->exchange.call;
    const char *kind = health_note_failure(&generator->health, generator->client, call);
    if (!window_of(request))
        return;
    generator->window->errors++;
    add_record(request, call->end_ns, kind);
}

void counting_add_cancelled(struct request *request, int64_t now)
{
    if (!window_of(request))
        return;
    request->generator->window->cancelled++;
    add_record(request, now, "cancelled");
}
