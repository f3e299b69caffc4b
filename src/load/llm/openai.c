#include "load/llm/openai.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "load/llm/replies/reply.h"
#include "net/http1.h"

#define INTERRUPT_CHECK_NS (50 * NS_PER_MS)
/* A probe that gets HTTP 429 waits this long, and then twice as long each time. */
#define FIRST_PAUSE_NS (250 * NS_PER_MS)
#define LAST_PAUSE_NS NS_PER_SECOND
enum { WHOLE_REPLY_BYTES = 256 * 1024 * 1024 };

static void end_turn(struct exchange *exchange, bool has_reply)
{
    struct llm *llm = exchange->client->state;
    struct reply *reply = reply_of(exchange);
    const struct answer *answer = has_reply ? &reply->answer : NULL;
    if (reply->script_chat)
        script_end_turn(&llm->script, reply->script_chat, answer, now_ns());
    if (reply->chat)
        chats_end_turn(&llm->chats, reply->chat, answer, now_ns() + llm->report->plan.think_ns);
}

static void conclude(struct call *call)
{
    struct exchange *exchange = (struct exchange *)call;
    reply_end(exchange);
    end_turn(exchange, !call->fault);
}

static void on_done(struct call *call)
{
    conclude(call);
    client_finish((struct exchange *)call);
}

static void post(struct exchange *exchange, void (*when_done)(struct call *call))
{
    struct reply *reply = reply_of(exchange);
    const struct llm_server *server = reply->server;
    struct call *call = &exchange->call;
    exchange->head.count = 0;
    http1_write_head(&exchange->head, server->endpoint, server->path,
                     &(struct http1_body){"application/json", reply->part.size});
    call->head = buffer_slice(&exchange->head);
    call->parts = &reply->part;
    call->part_count = 1;
    call->kept_bytes = WHOLE_REPLY_BYTES;
    call->limit_bytes = WHOLE_REPLY_BYTES;
    call->resends_if_stale = true;
    call->on_events = reply_take_events;
    call->on_done = when_done;
    server->transport->start(server->transport, call);
}

/* Each of these two returns the number by which the request takes its server. */
static uint64_t prepare_step(struct llm *llm, struct exchange *exchange, struct reply *reply)
{
    struct script_chat *chat = script_next_chat(&llm->script);
    if (!chat) {
        const struct script_step *step = &llm->script.steps.items[llm->next_step % llm->script.steps.count];
        reply->part = slice_of(step->body);
        exchange->session_id = step->session;
        return llm->next_step++;
    }
    const struct script_step *step = script_begin_turn(&llm->script, chat, &reply->body);
    reply->part = buffer_slice(&reply->body);
    reply->script_chat = chat;
    reply->keeps_answer = true;
    reply->record.turn = chat->turn_count;
    exchange->session_id = step->session;
    return step->session_order;
}

static uint64_t prepare_turn(struct llm *llm, struct reply *reply)
{
    struct error err;
    struct chat *chat = chats_take(&llm->chats, now_ns());
    reply->is_unwritten = !prompts_write_turn(&llm->prompts, chat, &reply->body, &err);
    if (reply->is_unwritten) {
        reply->body.count = 0;
        buffer_append_text(&reply->body, err.message);
    }
    reply->part = buffer_slice(&reply->body);
    reply->chat = chat;
    reply->keeps_answer = chat->has_next;
    reply->record.turn = chat->turn_count;
    reply->asked_tokens = prompts_asked_tokens(&llm->prompts);
    return chat->number;
}

static void prepare_request(struct exchange *exchange)
{
    struct llm *llm = exchange->client->state;
    struct reply *reply = reply_start(exchange);
    uint64_t number = llm->script.steps.count ? prepare_step(llm, exchange, reply) : prepare_turn(llm, reply);
    reply->server = &llm->servers.items[number % llm->servers.count];
    exchange->own_body = reply->part;
}

static void send_request(struct exchange *exchange)
{
    struct reply *reply = reply_of(exchange);
    if (!reply->is_unwritten) {
        post(exchange, on_done);
        return;
    }
    call_reset(&exchange->call);
    call_fail(&exchange->call, FAULT_BAD_INPUT, buffer_text(&reply->body));
    exchange->call.end_ns = now_ns();
    on_done(&exchange->call);
}

static void cancel_request(struct exchange *exchange)
{
    struct transport *transport = reply_of(exchange)->server->transport;
    transport->cancel(transport, &exchange->call);
    end_turn(exchange, false);
}

static void restart(struct client *client, bool is_counted)
{
    struct llm *llm = client->state;
    chats_restart(&llm->chats);
    prompts_restart(&llm->prompts, is_counted);
}

static int64_t ready_ns(struct client *client, size_t users)
{
    struct llm *llm = client->state;
    if (llm->script.chats.count == 0)
        return chats_ready_ns(&llm->chats, users);
    const struct script_chat *chat = script_next_chat(&llm->script);
    return chat ? chat->ready_ns : INT64_MAX;
}

static void close_other_servers(struct client *client)
{
    const struct llm *llm = client->state;
    for (size_t i = 1; llm && i < llm->servers.count; i++) {
        struct llm_server *server = &llm->servers.items[i];
        if (!server->transport)
            continue;
        server->transport->close(server->transport);
        endpoint_free(server->endpoint);
    }
}

const struct protocol openai = {"HTTP",
                                client_open_http,
                                .send = send_request,
                                .cancel = cancel_request,
                                .close = close_other_servers,
                                .restart = restart,
                                .ready_ns = ready_ns,
                                .prepare = prepare_request};

/* The timeout runs from the last token, since a long reply may take any time. */
static void send_probe(struct client *client, struct exchange *exchange, const struct probe *probe)
{
    int64_t timeout_ns = probe->timeout_ns;
    exchange->client = client;
    exchange->start_ns = now_ns();
    struct reply *reply = reply_start(exchange);
    reply->part = probe->body;
    reply->server = probe->server;
    post(exchange, conclude);
    while (!exchange->call.end_ns && now_ns() - MAX(exchange->start_ns, client->progress_ns) < timeout_ns &&
           !interrupt_signal())
        loop_wait(client->loop, now_ns() + INTERRUPT_CHECK_NS);
    if (!exchange->call.end_ns) {
        cancel_request(exchange);
        call_fail(&exchange->call, FAULT_TIMEOUT,
                  interrupt_signal() ? "interrupted" : "no whole reply in time; --timeout sets that");
    }
}

int64_t openai_probe(struct client *client, struct exchange *exchange, const struct probe *probe)
{
    send_probe(client, exchange, probe);
    for (int64_t pause_ns = FIRST_PAUSE_NS;
         exchange->call.status == HTTP_TOO_MANY_REQUESTS && pause_ns <= LAST_PAUSE_NS; pause_ns *= 2) {
        for (int64_t until_ns = now_ns() + pause_ns; now_ns() < until_ns && !interrupt_signal();)
            loop_wait(client->loop, until_ns);
        send_probe(client, exchange, probe);
    }
    if (exchange->call.fault)
        return NO_VALUE;
    return exchange->tokens->counts.input;
}

void llm_free(struct llm *llm)
{
    array_for_each (reply, &llm->replies)
        reply_free(*reply);
    array_free(&llm->replies);
    array_free(&llm->scratch);
    array_free(&llm->servers);
    chats_restart(&llm->chats);
    prompts_free(&llm->prompts);
    script_free(&llm->script);
}
