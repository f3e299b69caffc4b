#include "load/llm/replies/reply.h"

#include "load/llm/replies/events.h"

/* With more tokens than this for each event, the first event probably held several. */
#define MOST_TOKENS_PER_EVENT 1.5
enum { LEAST_EXPORTED_GAP_NS = 10 };

struct reply *reply_start(struct exchange *exchange)
{
    struct llm *llm = exchange->client->state;
    array_extend(&llm->replies, (size_t)exchange->slot + 1);
    struct reply **slot = &llm->replies.items[exchange->slot];
    if (!*slot)
        *slot = memory_new(1, sizeof **slot);
    struct reply *reply = *slot;
    timing_free(&reply->record.gaps);
    sse_reset(&reply->sse);
    /* The buffers keep their memory. */
    *reply = (struct reply){.record.counts = {.input = NO_VALUE, .cached = NO_VALUE, .output = NO_VALUE},
                            .record.turn = 1,
                            .server = llm->servers.items,
                            .sse = reply->sse,
                            .body = reply->body,
                            .answer = reply->answer,
                            .other_choices_ns = reply->other_choices_ns};
    answer_clear(&reply->answer);
    reply->answer.is_item = llm->api == API_RESPONSES;
    reply->other_choices_ns.count = 0;
    exchange->call.context = reply;
    exchange->tokens = &reply->record;
    return reply;
}

/* Passes an event or a whole reply to the export, as a response with one BYTES tensor. */
static void export_text(struct exchange *exchange, struct slice text, bool is_event, int64_t at_ns)
{
    struct llm *llm = exchange->client->state;
    buffer *out = &llm->scratch;
    out->count = 0;
    size_t framing = is_event ? strlen("data: \n\n") : 0;
    tensor_append_length(out, text.size + framing);
    if (is_event)
        buffer_append_text(out, "data: ");
    size_t start = out->count;
    buffer_append(out, text.bytes, text.size);
    if (is_event) {
        for (size_t i = start; i < out->count; i++) {
            if (out->items[i] == '\n')
                out->items[i] = ' ';
        }
        buffer_append_text(out, "\n\n");
    }
    /* genai-perf divides by the time between the first event and the last, which one read can hold. */
    if (exchange->response_count)
        at_ns = MAX(at_ns, exchange->last_response_ns + LEAST_EXPORTED_GAP_NS);
    struct tensor response = {"response", datatype_named("BYTES"), .bytes = buffer_slice(out)};
    client_take_response(exchange, at_ns, &response, 1);
}

static void check_model(struct client *client, struct slice model)
{
    struct llm *llm = client->state;
    const char *asked = llm->asked_model;
    if (!asked || model.size == 0)
        return;
    llm->asked_model = NULL;
    buffer plain = {0};
    /* The name is still escaped, and some servers write a slash as \/. */
    for (size_t i = 0; i < model.size; i++) {
        if (model.bytes[i] != '\\')
            buffer_append(&plain, &model.bytes[i], 1);
    }
    if (!text_starts_with(buffer_text(&plain), asked))
        load_report_warn(llm->report, "the model %s was asked for, but the server answers as %s", asked,
                         secrets_quote(&client->endpoint.secrets, &llm->report->arena, buffer_slice(&plain)));
    array_free(&plain);
}

static void flush_gaps(struct reply *reply)
{
    for_each (gap_ns, reply->recent_gaps_ns, reply->recent_gap_count)
        timing_add(&reply->record.gaps, *gap_ns, 0);
    reply->recent_gap_count = 0;
}

static void note_gap(struct reply *reply, int64_t gap_ns)
{
    reply->recent_gaps_ns[reply->recent_gap_count++] = gap_ns;
    if (reply->recent_gap_count == COUNT_OF(reply->recent_gaps_ns))
        flush_gaps(reply);
}

static int64_t *last_ns_of(struct reply *reply, size_t choice)
{
    if (choice == 0)
        return &reply->first_choice_ns;
    array_extend(&reply->other_choices_ns, choice);
    return &reply->other_choices_ns.items[choice - 1];
}

static void note_tokens(struct reply *reply, const struct reply_event *event, int64_t last_send_ns)
{
    struct token_record *record = &reply->record;
    if (!record->first_ns && event->output_tokens > 0)
        record->first_tokens = event->output_tokens;
    if (record->last_ns <= last_send_ns)
        record->events_before_send = record->counts.events;
    reply->has_reasoning |= event->has_reasoning;
    for (uint64_t left = event->choices_with_tokens; left; left &= left - 1) {
        int64_t *last_ns = last_ns_of(reply, (size_t)__builtin_ctzll(left));
        if (*last_ns)
            note_gap(reply, reply->read_ns - *last_ns);
        record->choice_count += *last_ns == 0;
        record->counts.bunched_events += *last_ns == reply->read_ns;
        record->counts.events++;
        *last_ns = reply->read_ns;
        record->last_ns = reply->read_ns;
        if (!record->first_ns)
            record->first_ns = reply->read_ns;
    }
    if (event->text.size && !record->first_content_ns)
        record->first_content_ns = reply->read_ns;
}

static event_reader *reader_for(enum llm_api api)
{
    if (api == API_RESPONSES)
        return events_read_response;
    return api == API_MESSAGES ? events_read_message : events_read_choices;
}

static bool parse_event(enum llm_api api, buffer *text, struct reply_event *event, buffer *content)
{
    struct json json;
    json_walk_start(&json, text);
    *event = reply_event_empty();
    return json_peek(&json) == '{' && reader_for(api)(&json, event, content) &&
           json_skip_space(json.at) == json.end;
}

/* False if the request has failed. */
static bool take_json(struct exchange *exchange, buffer *json, struct reply_event *event)
{
    struct reply *reply = reply_of(exchange);
    struct token_counts *counts = &reply->record.counts;
    const struct llm *llm = exchange->client->state;
    if (!parse_event(llm->api, json, event, reply->keeps_answer ? &reply->answer.text : NULL))
        call_fail(&exchange->call, FAULT_MALFORMED, "it is not a JSON object");
    else if (event->is_error)
        call_fail(&exchange->call, FAULT_SERVER, json->items);
    else if (event->bad_ending)
        call_fail(&exchange->call, FAULT_SERVER, event->bad_ending);
    if (exchange->call.fault)
        return false;
    check_model(exchange->client, event->model);
    reply->is_finished |= event->is_finished;
    if (event->has_tool_calls && reply->keeps_answer)
        answer_add_tool_calls(&reply->answer, buffer_slice(json));
    if (event->reasoning_tokens != NO_VALUE)
        reply->reasoning_tokens = event->reasoning_tokens;
    if (event->input_tokens != NO_VALUE)
        counts->input = event->input_tokens;
    if (event->cached_tokens != NO_VALUE)
        counts->cached = event->cached_tokens;
    if (event->output_tokens != NO_VALUE) {
        counts->output = event->output_tokens;
        reply->usage_sum += event->output_tokens;
        reply->usage_count++;
    }
    return true;
}

static void on_event(void *context, struct slice text, bool is_error)
{
    struct exchange *exchange = context;
    buffer *data = &((struct llm *)exchange->client->state)->scratch;
    struct reply *reply = reply_of(exchange);
    struct reply_event event;
    if (reply->is_done || exchange->call.fault)
        return;
    if (exchange->client->on_outputs)
        export_text(exchange, text, true, reply->read_ns);
    data->count = 0;
    buffer_append(data, text.bytes, text.size);
    if (is_error) {
        call_fail(&exchange->call, FAULT_SERVER, buffer_text(data));
    } else if (!slice_starts_with(text, "{") && slice_is(slice_trim(text), "[DONE]")) {
        reply->is_done = true;
    } else if (take_json(exchange, data, &event) && event.choices_with_tokens) {
        note_tokens(reply, &event, exchange->client->last_send_ns);
        exchange->client->progress_ns = reply->read_ns;
    }
}

void reply_take_events(struct call *call, struct slice bytes, int64_t at_ns)
{
    struct reply *reply = call->context;
    reply->read_ns = at_ns;
    if (!sse_feed(&reply->sse, bytes, on_event, call))
        call_fail(call, FAULT_TOO_LARGE, "an event is longer than the limit of 64 MiB");
}

/* Reasoning that is not streamed is done before the first token event. */
static void count_first_tokens(struct reply *reply)
{
    struct token_record *record = &reply->record;
    if (record->first_tokens || record->counts.events <= record->choice_count)
        return;
    int64_t hidden = reply->has_reasoning ? 0 : reply->reasoning_tokens;
    record->first_tokens = 1 + hidden / record->choice_count;
    record->counts.bundled =
        (double)(record->counts.output - hidden) > MOST_TOKENS_PER_EVENT * (double)record->counts.events;
}

static void end_stream(struct call *call, struct reply *reply, bool has_final_event)
{
    struct token_counts *counts = &reply->record.counts;
    if (call->fault == FAULT_RESET && (has_final_event ? reply->is_finished : reply->is_done))
        call->fault = FAULT_NONE;
    if (has_final_event && !reply->is_finished)
        call_fail(call, FAULT_SERVER, "the stream ended without its final event");
    if (!reply->is_done && !reply->is_finished)
        call_fail(call, FAULT_SERVER, "the stream ended with neither [DONE] nor a finish_reason");
    /* llama.cpp gives the usage of each choice, not of all. */
    if (reply->record.choice_count > 1 && reply->usage_count == reply->record.choice_count &&
        counts->output < counts->events)
        counts->output = reply->usage_sum;
    counts->counted_by_events = counts->output == NO_VALUE;
    if (counts->counted_by_events)
        counts->output = counts->events;
    counts->untimed = counts->events < 2 && counts->output > 1;
    count_first_tokens(reply);
    flush_gaps(reply);
}

static void end_whole_reply(struct exchange *exchange)
{
    struct call *call = &exchange->call;
    struct reply_event event;
    if (call->fault || !take_json(exchange, &call->body, &event))
        return;
    if (!event.has_results)
        call_fail(call, FAULT_MALFORMED, "it has neither choices nor data, results or output");
    if (exchange->client->on_outputs)
        export_text(exchange, buffer_slice(&call->body), false, call->end_ns);
}

void reply_end(struct exchange *exchange)
{
    struct call *call = &exchange->call;
    struct reply *reply = reply_of(exchange);
    struct token_record *record = &reply->record;
    enum llm_api api = ((const struct llm *)exchange->client->state)->api;
    if (call->is_event_stream)
        end_stream(call, reply, api == API_RESPONSES || api == API_MESSAGES);
    else
        end_whole_reply(exchange);
    record->counts.reconnects = call->was_resent;
    record->counts.stopped_short = record->counts.output != NO_VALUE && !record->counts.counted_by_events &&
                                   record->counts.output < reply->asked_tokens;
    exchange->response_count = record->counts.events;
    exchange->first_response_ns = record->first_ns;
    exchange->last_response_ns = record->last_ns;
    client_time_transfers(exchange);
    if (!call->fault)
        exchange->client->progress_ns = call->end_ns;
}

void reply_free(struct reply *reply)
{
    if (!reply)
        return;
    timing_free(&reply->record.gaps);
    sse_free(&reply->sse);
    array_free(&reply->body);
    answer_free(&reply->answer);
    array_free(&reply->other_choices_ns);
    free(reply);
}
