/* KServe v2 over HTTP: sends what kserve/json.c encodes, and checks the replies. */
#include "io/json/json.h"
#include "io/json/json_buffer.h"
#include "io/stream.h"
#include "load/kserve/json.h"
#include "net/http1.h"

#include <math.h>

/* Enough of a reply to see that it is one, when nobody wants its outputs. */
enum { CHECKED_BYTES = 2048 };

/* An empty `model` stands for all models. */
static void append_model_path(buffer *path, const char *model, const char *version)
{
    buffer_append_text(path, "/v2/models");
    if (*model) {
        buffer_append_text(path, "/");
        http1_append_segment(path, model);
    }
    if (*version) {
        buffer_append_text(path, "/versions/");
        http1_append_segment(path, version);
    }
}

static void append_query_path(buffer *path, const struct query *query)
{
    switch (query->question) {
    case ASK_SERVER:
        buffer_append_text(path, "/v2");
        break;
    case ASK_METADATA:
        append_model_path(path, query->name, query->version);
        break;
    case ASK_CONFIG:
        append_model_path(path, query->name, query->version);
        buffer_append_text(path, "/config");
        break;
    case ASK_STATISTICS:
        append_model_path(path, query->name, query->version);
        buffer_append_text(path, "/stats");
        break;
    case ASK_REGISTER_MEMORY:
        buffer_printf(path, "/v2/systemsharedmemory/region/%s/register", query->name);
        break;
    case ASK_UNREGISTER_MEMORY:
        buffer_printf(path, "/v2/systemsharedmemory/region/%s/unregister", query->name);
        break;
    }
}

static void append_registration(buffer *body, const struct query *query)
{
    struct lap_json json = json_buffer_writer(body);
    lap_json_begin_object(&json);
    lap_json_string_member(&json, "key", query->key);
    lap_json_uint_member(&json, "offset", 0);
    lap_json_uint_member(&json, "byte_size", query->size);
    lap_json_end_object(&json);
}

/* These are POSTs, and their answers say nothing. */
static bool is_about_memory(const struct query *query)
{
    return query->question == ASK_REGISTER_MEMORY || query->question == ASK_UNREGISTER_MEMORY;
}

static void prepare_query(struct client *client, const struct query *query, struct arena *arena,
                          struct call *call)
{
    buffer path = {0};
    buffer body = {0};
    buffer head = {0};
    append_query_path(&path, query);
    if (query->question == ASK_REGISTER_MEMORY)
        append_registration(&body, query);
    struct http1_body post = {"application/json", body.count};
    http1_write_head(&head, &client->endpoint, buffer_text(&path), is_about_memory(query) ? &post : NULL);
    buffer_append(&head, body.items, body.count);
    call->head = slice_of(buffer_finish(&head, arena));
    array_free(&path);
    array_free(&body);
}

static json_object *read_answer(const struct query *query, struct slice reply)
{
    struct error ignored;
    if (is_about_memory(query))
        return json_object_new_object();
    return json_tree_parse(reply, &ignored);
}

/* The HTTP head and the JSON's opening. `exchange` is NULL for a request that is in no sequence. */
static void write_head(buffer *head, const struct client *client, const struct payload *payload,
                       const struct exchange *exchange)
{
    buffer opening = {0};
    buffer path = {0};
    kserve_json_append_opening(&opening, client, exchange);
    append_model_path(&path, client->model, client->version);
    buffer_append_text(&path, "/infer");
    struct http1_body body = {"application/json", opening.count + payload->size};
    if (kserve_json_sends_binary(client)) {
        body.type = "application/octet-stream";
        body.json_size = opening.count + payload->json_size;
    }
    head->count = 0;
    http1_write_head(head, &client->endpoint, buffer_text(&path), &body);
    buffer_append(head, opening.items, opening.count);
    array_free(&opening);
    array_free(&path);
}

static bool encode(struct client *client, struct arena *arena, struct payload *payload, struct error *err)
{
    if (!kserve_json_encode_shared(client, arena, payload, err))
        return false;
    buffer head = {0};
    write_head(&head, client, payload, NULL);
    payload->head = slice_of(buffer_finish(&head, arena));
    return true;
}

/* An output in binary takes its bytes from the start of `binary`. */
static bool decode_output(json_object *output, struct slice *binary, struct arena *arena,
                          struct tensor *tensor)
{
    double size = json_tree_number(json_tree_get(output, "parameters"), "binary_data_size");
    *tensor = (struct tensor){json_tree_text(output, "name"),
                              datatype_named(json_tree_text(output, "datatype")), .bytes = slice_of("")};
    if (!tensor->name || !tensor->type || size < 0 || size > (double)binary->size)
        return false;
    if (!isnan(size)) {
        tensor->bytes = (struct slice){binary->bytes, (size_t)size};
        *binary = (struct slice){binary->bytes + tensor->bytes.size, binary->size - tensor->bytes.size};
        return true;
    }
    buffer bytes = {0};
    struct error ignored;
    json_object *data = json_tree_get(output, "data");
    bool ok = !data || tensor_append_json(&bytes, tensor->type, data, &ignored);
    tensor->bytes.size = bytes.count;
    tensor->bytes.bytes = buffer_finish(&bytes, arena);
    return ok;
}

static bool decode_reply(struct exchange *exchange, size_t json_size)
{
    const buffer *body = &exchange->call.body;
    struct arena arena = {0};
    struct error ignored;
    json_object *reply = json_tree_parse((struct slice){buffer_text(body), json_size}, &ignored);
    json_object *list = json_tree_get(reply, "outputs");
    struct slice binary = {buffer_text(body) + json_size, body->count - json_size};
    struct tensor *outputs = arena_new(&arena, struct tensor, json_tree_length(list));
    bool ok = reply != NULL;
    for (size_t i = 0; ok && i < json_tree_length(list); i++)
        ok = decode_output(json_tree_at(list, i), &binary, &arena, &outputs[i]);
    if (ok)
        client_take_response(exchange, exchange->call.end_ns, outputs, json_tree_length(list));
    json_object_put(reply);
    arena_free(&arena);
    return ok;
}

/* Whether what was kept is a JSON object, or the start of one. */
static bool check_reply(struct exchange *exchange, size_t json_size)
{
    buffer *body = &exchange->call.body;
    size_t size = MIN(json_size, body->count);
    array_reserve(body, size + STREAM_PADDING);
    memset(body->items + size, 0, STREAM_PADDING);
    struct json json;
    json_start(&json, body->items, body->items + size, 0);
    if (json_peek(&json) != '{')
        return false;
    bool is_cut_short = size < json_size;
    if (!json_skip(&json) && !(is_cut_short && json_ran_out(&json)))
        return false;
    client_take_response(exchange, exchange->call.end_ns, NULL, 0);
    return true;
}

/* The sum of the sizes of the binary tensors, found without parsing. A key cannot show inside a string, where
 * quotes are escaped. */
static double declared_binary_size(struct slice json)
{
    static const char size_key[] = "\"binary_data_size\"";
    const char *end = json.bytes + json.size;
    const char *at = memmem(json.bytes, json.size, size_key, sizeof size_key - 1);
    double total = 0;
    while (at) {
        double size = 0;
        for (at += sizeof size_key - 1; at < end && (*at == ':' || *at == ' ' || is_digit(*at)); at++) {
            if (is_digit(*at))
                size = size * 10 + (*at - '0');
        }
        total += size;
        at = memmem(at, (size_t)(end - at), size_key, sizeof size_key - 1);
    }
    return total;
}

/* Finds what makes a well-formed body a failure. */
static void check_contents(struct call *call, size_t json_size)
{
    struct slice json = {buffer_text(&call->body), MIN(json_size, call->body.count)};
    if (declared_binary_size(json) > (double)call->body_bytes - (double)json_size) {
        call_fail(call, FAULT_MALFORMED, "the body is shorter than its tensors");
    } else if (!slice_contains(json, "\"outputs\"") && slice_contains(json, "\"error\"")) {
        call_fail(call, FAULT_SERVER, "");
        buffer_append(&call->detail, json.bytes, json.size);
    }
}

static bool take_reply(struct exchange *exchange, int64_t json_size)
{
    if (json_size > exchange->call.body_bytes)
        return false;
    if (exchange->client->on_outputs)
        return decode_reply(exchange, (size_t)json_size);
    return check_reply(exchange, (size_t)json_size);
}

static void on_done(struct call *call)
{
    struct exchange *exchange = (struct exchange *)call;
    int64_t json_size = call->json_bytes >= 0 ? call->json_bytes : call->body_bytes;
    if (!call->fault)
        check_contents(call, (size_t)json_size);
    if (!call->fault && !take_reply(exchange, json_size))
        call_fail(call, FAULT_MALFORMED, "the body is not an inference response");
    client_time_transfers(exchange);
    client_finish(exchange);
}

static void send_request(struct exchange *exchange)
{
    struct client *client = exchange->client;
    struct call *call = &exchange->call;
    if (exchange->sequence.id) {
        write_head(&exchange->head, client, exchange->payload, exchange);
        call->head = buffer_slice(&exchange->head);
    } else {
        call->head = exchange->payload->head;
    }
    call->parts = exchange->payload->parts;
    call->part_count = exchange->payload->part_count;
    call->kept_bytes = client->on_outputs ? SIZE_MAX : CHECKED_BYTES;
    call->limit_bytes = LIMIT_REPLY_BYTES;
    call->on_done = on_done;
    client->transport->start(client->transport, call);
}

static void cancel_request(struct exchange *exchange)
{
    exchange->client->transport->cancel(exchange->client->transport, &exchange->call);
}

const struct protocol kserve_http = {"HTTP", client_open_http, prepare_query,  read_answer,
                                     encode, send_request,     cancel_request, NULL};
