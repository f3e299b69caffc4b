#include "load/llm/openai.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "load/llm/events.h"
#include "load/llm/token_window.h"
#include "net/http1.h"
#include "net/sse.h"

#define FIRST_PAUSE_NS (250 * NS_PER_MS)
#define LAST_PAUSE_NS NS_PER_SECOND
enum { WHOLE_REPLY_BYTES = 256 * 1024 * 1024, LEAST_EXPORTED_GAP_NS = 10 };

struct reply {
    struct token_record record;
    struct sse sse;
    buffer body;    /* of the request */
    buffer content; /* in a chat */
    struct slice part;
    struct chat *chat;
    ARRAY(int64_t) last_ns; /* by choice */
    int64_t read_ns;
    int64_t asked_tokens;
    int64_t usage_count, usage_sum;
    bool is_finished;
    bool is_done;
};

static struct reply *reply_of(const struct exchange *exchange)
{
    return exchange->call.context;
}

/* Each is a response of the export, which has the length of a tensor's string before it. */
static void export_text(struct exchange *exchange, struct slice text, bool is_event, int64_t at_ns)
{
    struct llm *llm = exchange->client->state;
    buffer *out = &llm->scratch;
    out->count = 0;
    buffer_append_text(out, is_event ? "    data: " : "    ");
    size_t start = out->count;
    endpoint_append_hidden(&exchange->client->endpoint, text, out);
    for (size_t i = start; is_event && i < out->count; i++)
        out->items[i] = (char)(out->items[i] == '\n' ? ' ' : out->items[i]);
    buffer_append_text(out, is_event ? "\n\n" : "");
    /* genai-perf divides by the time between the first event and the last, which one read can hold. */
    at_ns = exchange->response_count ? MAX(at_ns, exchange->last_response_ns + LEAST_EXPORTED_GAP_NS) : at_ns;
    client_take_response(exchange, at_ns,
                         &(struct tensor){"response", datatype_named("BYTES"), .bytes = buffer_slice(out)},
                         1);
}

static void check_model(struct client *client, struct slice model)
{
    struct llm *llm = client->state;
    if (llm->has_checked_model || model.size == 0)
        return;
    llm->has_checked_model = true;
    buffer plain = {0};
    for (size_t i = 0; i < model.size; i++)
        buffer_append(&plain, &model.bytes[i], model.bytes[i] != '\\');
    if (*client->model && !text_starts_with(buffer_text(&plain), client->model))
        load_report_warn(llm->report, "the model %s was asked for, but the server answers as %s",
                         client->model,
                         endpoint_quote(&client->endpoint, &llm->report->arena, buffer_slice(&plain)));
    array_free(&plain);
}

static void note_tokens(struct reply *reply, const struct reply_event *event)
{
    struct token_record *record = &reply->record;
    for (uint64_t left = event->choices_with_tokens; left; left &= left - 1) {
        size_t index = (size_t)__builtin_ctzll(left);
        array_extend(&reply->last_ns, index + 1);
        int64_t *last_ns = &reply->last_ns.items[index];
        if (*last_ns)
            timing_add(&record->gaps, reply->read_ns - *last_ns, 0);
        record->choice_count += *last_ns == 0;
        record->counts.bunched_events += *last_ns == reply->read_ns;
        record->counts.events++;
        *last_ns = record->last_ns = reply->read_ns;
        record->first_ns = record->first_ns ? record->first_ns : reply->read_ns;
    }
    if (event->has_content && !record->first_content_ns)
        record->first_content_ns = reply->read_ns;
}

/* False if the request has failed. */
static bool take_json(struct exchange *exchange, buffer *json, struct reply_event *event)
{
    struct reply *reply = reply_of(exchange);
    struct token_counts *counts = &reply->record.counts;
    if (!reply_event_parse(json, event, reply->chat ? &reply->content : NULL))
        call_fail(&exchange->call, FAULT_MALFORMED, "it is not a JSON object");
    else if (event->is_error)
        call_fail(&exchange->call, FAULT_SERVER, json->items);
    if (exchange->call.fault)
        return false;
    check_model(exchange->client, event->model);
    reply->is_finished |= event->is_finished;
    counts->input = event->input_tokens == NO_VALUE ? counts->input : event->input_tokens;
    counts->cached = event->cached_tokens == NO_VALUE ? counts->cached : event->cached_tokens;
    if (event->output_tokens != NO_VALUE) {
        counts->output = event->output_tokens;
        reply->usage_sum += event->output_tokens;
        reply->usage_count++;
    }
    return true;
}

static void on_event(void *context, buffer *data, bool is_error)
{
    struct exchange *exchange = context;
    struct reply *reply = reply_of(exchange);
    struct reply_event event;
    if (reply->is_done || exchange->call.fault)
        return;
    if (exchange->client->on_outputs)
        export_text(exchange, buffer_slice(data), true, reply->read_ns);
    if (is_error) {
        call_fail(&exchange->call, FAULT_SERVER, buffer_text(data));
    } else if (slice_is(slice_trim(buffer_slice(data)), "[DONE]")) {
        reply->is_done = true;
    } else if (take_json(exchange, data, &event)) {
        note_tokens(reply, &event);
        exchange->client->progress_ns =
            event.choices_with_tokens ? reply->read_ns : exchange->client->progress_ns;
    }
}

static void on_events(struct call *call, struct slice bytes, int64_t at_ns)
{
    struct reply *reply = call->context;
    reply->read_ns = at_ns;
    if (!sse_feed(&reply->sse, bytes, on_event, call))
        call_fail(call, FAULT_TOO_LARGE, "an event is longer than the limit of 64 MiB");
}

static void end_stream(struct call *call, struct reply *reply)
{
    struct token_counts *counts = &reply->record.counts;
    if (call->fault == FAULT_RESET && reply->is_done)
        call->fault = FAULT_NONE;
    if (!reply->is_done && !reply->is_finished)
        call_fail(call, FAULT_SERVER, "the stream ended with neither [DONE] nor a finish_reason");
    /* llama.cpp gives the usage of each choice, not of all. */
    if (reply->record.choice_count > 1 && reply->usage_count == reply->record.choice_count &&
        counts->output < counts->events)
        counts->output = reply->usage_sum;
    counts->counted_by_events = counts->output == NO_VALUE;
    counts->output = counts->counted_by_events ? counts->events : counts->output;
    counts->untimed = counts->events < 2 && counts->output > 1;
}

static void end_whole_reply(struct exchange *exchange)
{
    struct call *call = &exchange->call;
    struct reply_event event;
    if (call->fault || !take_json(exchange, &call->body, &event))
        return;
    if (!event.has_results)
        call_fail(call, FAULT_MALFORMED, "it has neither choices nor data");
    if (exchange->client->on_outputs)
        export_text(exchange, buffer_slice(&call->body), false, call->end_ns);
}

static void end_turn(struct exchange *exchange, bool has_reply)
{
    struct reply *reply = reply_of(exchange);
    if (reply->chat)
        chat_end_turn(&((struct llm *)exchange->client->state)->script, reply->chat,
                      has_reply ? &reply->content : NULL, now_ns());
}

static void conclude(struct call *call)
{
    struct exchange *exchange = (struct exchange *)call;
    struct reply *reply = reply_of(exchange);
    struct token_record *record = &reply->record;
    if (call->is_event_stream)
        end_stream(call, reply);
    else
        end_whole_reply(exchange);
    record->counts.reconnects = call->was_resent;
    record->counts.stopped_short = record->counts.output != NO_VALUE && !record->counts.counted_by_events &&
                                   record->counts.output < reply->asked_tokens;
    exchange->response_count = record->counts.events;
    exchange->first_response_ns = record->first_ns;
    exchange->last_response_ns = record->last_ns;
    exchange->send_ns = (call->sent_ns ? call->sent_ns : call->end_ns) - exchange->start_ns;
    exchange->receive_ns = call->first_byte_ns ? call->end_ns - call->first_byte_ns : 0;
    exchange->client->progress_ns = call->fault ? exchange->client->progress_ns : call->end_ns;
    end_turn(exchange, !call->fault);
}

static void on_done(struct call *call)
{
    conclude(call);
    client_finish((struct exchange *)call);
}

static struct reply *start_reply(struct exchange *exchange)
{
    struct llm *llm = exchange->client->state;
    array_extend(&llm->replies, (size_t)exchange->slot + 1);
    struct reply **slot = &llm->replies.items[exchange->slot];
    struct reply *reply = *slot = *slot ? *slot : memory_new(1, sizeof *reply);
    timing_free(&reply->record.gaps);
    sse_reset(&reply->sse);
    *reply = (struct reply){
        {{NO_VALUE, NO_VALUE, NO_VALUE}}, reply->sse, reply->body, reply->content, .last_ns = reply->last_ns};
    reply->content.count = reply->last_ns.count = 0;
    exchange->call.context = reply;
    exchange->tokens = &reply->record;
    return reply;
}

static void post(struct exchange *exchange, struct slice body, void (*when_done)(struct call *call))
{
    struct client *client = exchange->client;
    struct call *call = &exchange->call;
    reply_of(exchange)->part = body;
    exchange->head.count = 0;
    http1_write_head(&exchange->head, &client->endpoint, ((struct llm *)client->state)->path,
                     &(struct http1_body){"application/json", body.size});
    call->head = buffer_slice(&exchange->head);
    call->parts = &reply_of(exchange)->part;
    call->part_count = 1;
    call->kept_bytes = WHOLE_REPLY_BYTES;
    call->limit_bytes = WHOLE_REPLY_BYTES;
    call->resends_if_stale = true;
    call->on_events = on_events;
    call->on_done = when_done;
    client->transport->start(client->transport, call);
}

static void send_request(struct exchange *exchange)
{
    struct llm *llm = exchange->client->state;
    struct reply *reply = start_reply(exchange);
    const struct script_step *step = NULL;
    reply->chat = script_next_chat(&llm->script);
    if (reply->chat)
        step = chat_begin_turn(&llm->script, reply->chat, &reply->body);
    else if (llm->script.steps.count)
        step = &llm->script.steps.items[llm->next_step++ % llm->script.steps.count];
    else
        reply->asked_tokens = prompts_write_next(&llm->prompts, &reply->body);
    struct slice body = step && !reply->chat ? slice_of(step->body) : buffer_slice(&reply->body);

    if (exchange->client->on_outputs) {
        exchange->own_inputs.count = 0;
        buffer_append_text(&exchange->own_inputs, "\"payload\":");
        json_tree_append_string(&exchange->own_inputs, body);
        if (step && step->session)
            buffer_printf(&exchange->own_inputs, ",\"session_id\":%s", step->session);
    }
    post(exchange, body, on_done);
}

static void cancel_request(struct exchange *exchange)
{
    exchange->client->transport->cancel(exchange->client->transport, &exchange->call);
    end_turn(exchange, false);
}

static int64_t ready_ns(struct client *client)
{
    struct script *script = &((struct llm *)client->state)->script;
    const struct chat *chat = script_next_chat(script);
    return chat ? chat->ready_ns : script->chats.count ? INT64_MAX : 0;
}

static struct transport *open_transport(struct client *client)
{
    return http1_open(client->loop, &client->endpoint);
}

const struct protocol openai = {"HTTP", open_transport, .send = send_request, .cancel = cancel_request,
                                .ready_ns = ready_ns};

static void probe(struct client *client, struct exchange *exchange, int64_t word_count, int64_t timeout_ns)
{
    exchange->client = client;
    exchange->start_ns = now_ns();
    struct reply *reply = start_reply(exchange);
    struct prompts *prompts = &((struct llm *)client->state)->prompts;
    if (word_count)
        prompts_write_probe(prompts, word_count, &reply->body);
    else
        prompts_write_next(prompts, &reply->body);
    post(exchange, buffer_slice(&reply->body), conclude);
    while (!exchange->call.end_ns && now_ns() - MAX(exchange->start_ns, client->progress_ns) < timeout_ns &&
           !interrupt_signal())
        loop_wait(client->loop, now_ns() + 50 * NS_PER_MS);
    if (!exchange->call.end_ns) {
        cancel_request(exchange);
        call_fail(&exchange->call, FAULT_TIMEOUT,
                  interrupt_signal() ? "interrupted" : "no whole reply in time; --timeout sets that");
    }
}

int64_t openai_probe(struct client *client, struct exchange *exchange, int64_t word_count, int64_t timeout_ns)
{
    probe(client, exchange, word_count, timeout_ns);
    for (int64_t pause_ns = FIRST_PAUSE_NS;
         exchange->call.status == HTTP_TOO_MANY_REQUESTS && pause_ns <= LAST_PAUSE_NS; pause_ns *= 2) {
        for (int64_t until_ns = now_ns() + pause_ns; now_ns() < until_ns && !interrupt_signal();)
            loop_wait(client->loop, until_ns);
        probe(client, exchange, word_count, timeout_ns);
    }
    return exchange->call.fault ? NO_VALUE : exchange->tokens->counts.input;
}

void llm_free(struct llm *llm)
{
    array_for_each (slot, &llm->replies) {
        struct reply *reply = *slot;
        if (!reply)
            continue;
        timing_free(&reply->record.gaps);
        sse_free(&reply->sse);
        array_free(&reply->body);
        array_free(&reply->content);
        array_free(&reply->last_ns);
        free(reply);
    }
    array_free(&llm->replies);
    array_free(&llm->scratch);
    prompts_free(&llm->prompts);
    script_free(&llm->script);
}
