#include "load/client.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "internal/escape.h"
#include "net/http1.h"

#define PATIENCE_NS (10 * NS_PER_SECOND)
#define PATIENCE_AFTER_INTERRUPT_NS NS_PER_SECOND
#define INTERRUPT_CHECK_NS (50 * NS_PER_MS)
enum { ANSWER_BYTES = 64 * 1024 * 1024 };

bool client_open(struct client *client, struct error *err)
{
    if (!endpoint_resolve(&client->endpoint, err))
        return false;
    client->transport = client->protocol->open(client);
    client->side_transport = client->protocol->open(client);
    return true;
}

static void keep_message(struct call *call, struct slice message)
{
    /* The body is the transport's until the call is done. */
    buffer *kept = call->context;
    kept->count = 0;
    buffer_append(kept, message.bytes, message.size);
}

static void do_nothing(struct call *call)
{
    (void)call;
}

void client_call(struct client *client, struct transport *transport, struct call *call)
{
    buffer message = {0};
    call->kept_bytes = ANSWER_BYTES;
    call->limit_bytes = ANSWER_BYTES;
    call->on_message = keep_message;
    call->on_done = do_nothing;
    call->context = &message;
    transport->start(transport, call);

    /* Cleaning up after an interrupt takes calls too. */
    bool was_interrupted = interrupt_signal() != 0;
    int64_t patience_ns = MAX(client->timeout_ns, PATIENCE_NS);
    int64_t deadline_ns = now_ns() + (was_interrupted ? PATIENCE_AFTER_INTERRUPT_NS : patience_ns);
    while (!call->end_ns && now_ns() < deadline_ns && (was_interrupted || !interrupt_signal())) {
        int64_t until_ns = MIN(deadline_ns, now_ns() + INTERRUPT_CHECK_NS);
        if (client->wait)
            client->wait(client->context, until_ns);
        else
            loop_wait(client->loop, until_ns);
    }
    if (!call->end_ns) {
        transport->cancel(transport, call);
        struct error why;
        error_format(&why, "no answer in %g s; --timeout allows longer", (double)patience_ns / NS_PER_SECOND);
        call_fail(call, FAULT_TIMEOUT, interrupt_signal() ? "interrupted" : why.message);
    }
    buffer_append(&call->body, message.items, message.count);
    array_free(&message);
}

const char *client_explain(const struct client *client, struct arena *arena, const struct call *call)
{
    struct error ignored;
    struct slice words = buffer_slice(&call->detail);
    json_object *reply = NULL;
    if (call->fault == FAULT_HTTP_STATUS || call->fault == FAULT_SERVER)
        reply = json_tree_parse(words, &ignored);
    /* OpenAI's error is an object with a message, and KServe's is a string. */
    const char *message = json_tree_text(json_tree_get(reply, "error"), "message");
    if (!message)
        message = json_tree_text(json_tree_get(json_tree_get(reply, "response"), "error"), "message");
    if (!message)
        message = json_tree_text(reply, "error");
    if (!message)
        message = json_tree_text(reply, "message");
    if (message)
        words = slice_of(message);
    const char *quote = secrets_quote(&client->endpoint.secrets, arena, words);
    json_object_put(reply);
    return quote;
}

/* Whether the server is there, but does not take such a question. */
static bool is_refusal(const struct call *call)
{
    if (call->fault == FAULT_GRPC_STATUS)
        return call->status != GRPC_UNAVAILABLE && call->status != GRPC_UNAUTHENTICATED;
    if (call->fault == FAULT_HTTP_STATUS)
        return call->status < HTTP_SERVER_ERROR || call->status == HTTP_NOT_IMPLEMENTED;
    return false;
}

json_object *client_ask(struct client *client, struct query query, struct error *err)
{
    struct arena arena = {0};
    struct call call = {0};
    if (!query.version)
        query.version = "";
    client->protocol->prepare_query(client, &query, &arena, &call);
    /* The first question also teaches the load's own transport the server's limits. */
    client_call(client, query.question == ASK_SERVER ? client->transport : client->side_transport, &call);

    json_object *answer = NULL;
    if (!call.fault)
        answer = client->protocol->read_answer(&query, buffer_slice(&call.body));
    if (!answer) {
        call_fail(&call, FAULT_MALFORMED, "the answer is not KServe's");
        const char *words = client_explain(client, &arena, &call);
        const char *kind = call_fault_name(&arena, call.fault, call.status);
        if (*words)
            error_format(err, "%s (%s)", words, kind);
        else
            error_format(err, "%s", kind);
        err->is_foreign = is_refusal(&call);
    }
    call_free(&call);
    arena_free(&arena);
    return answer;
}

void client_take_response(struct exchange *exchange, int64_t at_ns, const struct tensor *outputs,
                          size_t count)
{
    if (exchange->response_count == 0)
        exchange->first_response_ns = at_ns;
    exchange->response_count++;
    exchange->last_response_ns = at_ns;
    if (exchange->client->on_outputs)
        exchange->client->on_outputs(exchange, outputs, count);
}

static void log_request(const struct exchange *exchange)
{
    const struct client *client = exchange->client;
    buffer line = {0};
    buffer_printf(&line, "> %u.%u %s %s:", exchange->slot, exchange->generation, client->protocol->name,
                  client->model);
    for (size_t i = 0; i < exchange->payload->input_count; i++) {
        const struct request_input *input = &exchange->payload->inputs[i];
        buffer_printf(&line, " %s %s", input->name, input->type->name);
        shape_append(&line, &input->shape);
    }
    array_for_each (header, &client->endpoint.headers)
        buffer_printf(&line, ", %s: [hidden]", header->name);
    if (exchange->payload->size)
        buffer_printf(&line, ", %zu bytes", exchange->payload->size);
    lap_write_printable(client->log, buffer_text(&line));
    fputc('\n', client->log);
    array_free(&line);
}

void client_send(struct exchange *exchange)
{
    exchange->generation++;
    exchange->send_ns = exchange->receive_ns = exchange->response_count = 0;
    if (exchange->client->log)
        log_request(exchange);
    exchange->client->protocol->send(exchange);
}

struct transport *client_open_http(struct client *client)
{
    return http1_open(client->loop, &client->endpoint);
}

void client_time_transfers(struct exchange *exchange)
{
    const struct call *call = &exchange->call;
    /* A call can end before all of it is sent, and before any of a body has come. */
    exchange->send_ns = (call->sent_ns ? call->sent_ns : call->end_ns) - exchange->start_ns;
    exchange->receive_ns = call->first_byte_ns ? call->end_ns - call->first_byte_ns : 0;
}

static void log_reply(const struct exchange *exchange)
{
    const struct client *client = exchange->client;
    const struct call *call = &exchange->call;
    struct arena arena = {0};
    fprintf(client->log, "< %u.%u %s after %s ", exchange->slot, exchange->generation,
            call->fault ? call_fault_name(&arena, call->fault, call->status) : "done",
            format_duration(call->end_ns - exchange->start_ns).text);
    if (call->fault)
        lap_write_printable(client->log, client_explain(client, &arena, call));
    fputc('\n', client->log);
    arena_free(&arena);
}

void client_finish(struct exchange *exchange)
{
    if (exchange->client->log)
        log_reply(exchange);
    exchange->client->on_done(exchange);
}

void client_close(struct client *client)
{
    if (client->transport) {
        if (client->protocol->close)
            client->protocol->close(client);
        client->transport->close(client->transport);
        client->side_transport->close(client->side_transport);
    }
    endpoint_free(&client->endpoint);
    array_free(&client->parameters);
    array_free(&client->outputs);
}
