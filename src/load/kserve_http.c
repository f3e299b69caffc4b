/* KServe v2 over HTTP, with Triton's binary tensors. */
#include "io/json.h"
#include "load/client.h"
#include "net/http1.h"

#include <inttypes.h>
#include <math.h>

/* Enough of a reply to see that it is one, when nobody wants its outputs. */
enum { CHECKED_BYTES = 2048, CURSOR_PADDING = 128 };

static struct transport *open_transport(struct client *client)
{
    return http1_open(client->loop, &client->endpoint);
}

static void append_model_path(buffer *path, const char *model, const char *version)
{
    buffer_append_text(path, *model ? "/v2/models/" : "/v2/models");
    http1_append_segment(path, model);
    buffer_append_text(path, *version ? "/versions/" : "");
    http1_append_segment(path, version);
}

static void prepare_query(struct client *client, const struct query *query, struct arena *arena,
                          struct call *call)
{
    buffer path = {0}, head = {0};
    const char *body = NULL;
    if (query->question == ASK_SERVER) {
        buffer_append_text(&path, "/v2");
    } else if (query->question <= ASK_STATISTICS) {
        append_model_path(&path, query->name, query->version);
        buffer_append_text(&path, query->question == ASK_CONFIG       ? "/config"
                                  : query->question == ASK_STATISTICS ? "/stats"
                                                                      : "");
    } else {
        buffer_printf(&path, "/v2/systemsharedmemory/region/%s/%s", query->name,
                      query->key ? "register" : "unregister");
        body = query->key ? arena_printf(arena, "{\"key\":\"%s\",\"offset\":0,\"byte_size\":%zu}", query->key,
                                         query->size)
                          : "";
    }
    http1_write_head(&head, &client->endpoint, buffer_text(&path),
                     body ? &(struct http1_body){"application/json", strlen(body), 0} : NULL);
    buffer_append_text(&head, body ? body : "");
    call->head = slice_of(buffer_finish(&head, arena));
    array_free(&path);
}

static json_object *read_answer(const struct query *query, struct slice reply)
{
    struct error ignored;
    return query->question > ASK_STATISTICS ? json_object_new_object() : json_tree_parse(reply, &ignored);
}

static void append_shared(buffer *json, const char *region, size_t offset, size_t size)
{
    buffer_printf(
        json,
        ",\"parameters\":{\"shared_memory_region\":\"%s\",\"shared_memory_byte_size\":%zu,\"shared_memory_offset\":%zu}",
        region, size, offset);
}

static bool append_input(buffer *json, const struct client *client, const struct request_input *input,
                         struct error *err)
{
    buffer_append_text(json, "{\"name\":");
    json_tree_append_string(json, slice_of(input->name));
    buffer_append_text(json, ",\"shape\":");
    shape_append(json, &input->shape);
    buffer_printf(json, ",\"datatype\":\"%s\"", input->type->name);
    if (client->input_region) {
        append_shared(json, client->input_region, input->shared_offset, input->size);
    } else if (!client->sends_json) {
        buffer_printf(json, ",\"parameters\":{\"binary_data_size\":%zu}", input->size);
    } else {
        buffer_append_text(json, ",\"data\":[");
        for (size_t i = 0; i < input->item_count; i++) {
            buffer_append_text(json, i && input->size ? "," : "");
            if (!tensor_write_json(json, input->type, input->items[i]))
                return error_set(
                    err, "input %s holds NaN, infinity or bytes that are not UTF-8, which JSON cannot carry",
                    input->name);
        }
        buffer_append_text(json, "]");
    }
    buffer_append_text(json, "}");
    return true;
}

static void append_outputs(buffer *json, const struct client *client)
{
    array_for_each (output, &client->outputs) {
        buffer_append_text(json,
                           output == client->outputs.items ? ",\"outputs\":[{\"name\":" : ",{\"name\":");
        json_tree_append_string(json, slice_of(output->name));
        if (client->output_region)
            append_shared(json, client->output_region, output->shared_offset, output->shared_size);
        else if (!client->receives_json)
            buffer_append_text(json, ",\"parameters\":{\"binary_data\":true}");
        buffer_append_text(json, output == array_last(&client->outputs) ? "}]" : "}");
    }
}

/* The start of the JSON, which alone differs between the requests of a sequence. */
static void append_opening(buffer *json, const struct client *client, const struct exchange *exchange)
{
    buffer members = {0};
    if (exchange)
        buffer_printf(&members, ",\"sequence_id\":%" PRIu64 ",\"sequence_start\":%s,\"sequence_end\":%s",
                      exchange->sequence.id, exchange->sequence.is_start ? "true" : "false",
                      exchange->sequence.is_end ? "true" : "false");
    if (client->outputs.count == 0 && !client->receives_json)
        buffer_append_text(&members, ",\"binary_data_output\":true");
    array_for_each (parameter, &client->parameters) {
        buffer_append_text(&members, ",");
        json_tree_append_string(&members, slice_of(parameter->name));
        buffer_append_text(&members, ":");
        if (parameter->type == PARAMETER_TEXT)
            json_tree_append_string(&members, slice_of(parameter->text));
        else if (parameter->type == PARAMETER_BOOL)
            buffer_append_text(&members, parameter->integer ? "true" : "false");
        else
            buffer_printf(&members, "%" PRId64, parameter->integer);
    }
    buffer_append_text(json, "{");
    if (members.count)
        buffer_printf(json, "\"parameters\":{%s},", members.items + 1);
    array_free(&members);
}

static void write_head(buffer *head, const struct client *client, const struct payload *payload,
                       const struct exchange *exchange)
{
    buffer opening = {0}, path = {0};
    append_opening(&opening, client, exchange);
    append_model_path(&path, client->model, client->version);
    buffer_append_text(&path, "/infer");
    bool is_binary = !client->sends_json && !client->input_region;
    struct http1_body body = {is_binary ? "application/octet-stream" : "application/json",
                              opening.count + payload->size,
                              is_binary ? opening.count + payload->json_size : 0};
    head->count = 0;
    http1_write_head(head, &client->endpoint, buffer_text(&path), &body);
    buffer_append(head, opening.items, opening.count);
    array_free(&opening);
    array_free(&path);
}

static bool encode(struct client *client, struct arena *arena, struct payload *payload, struct error *err)
{
    struct part_builder builder = {arena};
    buffer *json = &builder.small;
    bool ok = true;
    buffer_append_text(json, "\"inputs\":[");
    for (size_t i = 0; ok && i < payload->input_count; i++) {
        buffer_append_text(json, i ? "," : "");
        ok = append_input(json, client, &payload->inputs[i], err);
    }
    buffer_append_text(json, "]");
    append_outputs(json, client);
    buffer_append_text(json, "}");
    payload->json_size = json->count;
    for (size_t i = 0; !client->sends_json && !client->input_region && i < payload->input_count; i++) {
        for (size_t item = 0; item < payload->inputs[i].item_count; item++)
            parts_add(&builder, payload->inputs[i].items[item]);
    }
    parts_finish(&builder, payload);

    buffer head = {0};
    write_head(&head, client, payload, NULL);
    payload->head = slice_of(buffer_finish(&head, arena));
    return ok;
}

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
    json_object *reply = json_tree_parse((struct slice){buffer_text(body), json_size}, &ignored),
                *list = json_tree_get(reply, "outputs");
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
    array_reserve(body, size + CURSOR_PADDING);
    memset(body->items + size, 0, CURSOR_PADDING);
    struct json json;
    json_start(&json, body->items, body->items + size, 0);
    if (json_peek(&json) != '{' || !(json_skip(&json) || (size < json_size && json_ran_out(&json))))
        return false;
    client_take_response(exchange, exchange->call.end_ns, NULL, 0);
    return true;
}

/* Finds, without parsing, what makes a well-formed body a failure. A key cannot show inside a string, where
 * quotes are escaped. */
static void check_contents(struct call *call, size_t json_size)
{
    static const char size_key[] = "\"binary_data_size\"";
    struct slice json = {buffer_text(&call->body), MIN(json_size, call->body.count)};
    double binary_size = 0;
    for (const char *at = json.bytes, *end = at + json.size;
         (at = memmem(at, (size_t)(end - at), size_key, sizeof size_key - 1)) != NULL;) {
        double size = 0;
        for (at += sizeof size_key - 1; at < end && (*at == ':' || *at == ' ' || is_digit(*at)); at++)
            size = is_digit(*at) ? size * 10 + (*at - '0') : size;
        binary_size += size;
    }
    if (binary_size > (double)call->body_bytes - (double)json_size) {
        call_fail(call, FAULT_MALFORMED, "the body is shorter than its tensors");
    } else if (!slice_contains(json, "\"outputs\"") && slice_contains(json, "\"error\"")) {
        call_fail(call, FAULT_SERVER, "");
        buffer_append(&call->detail, json.bytes, json.size);
    }
}

static void on_done(struct call *call)
{
    struct exchange *exchange = (struct exchange *)call;
    int64_t json_size = call->json_bytes >= 0 ? call->json_bytes : call->body_bytes;
    if (!call->fault)
        check_contents(call, (size_t)json_size);
    if (!call->fault &&
        (json_size > call->body_bytes ||
         !(exchange->client->on_outputs ? decode_reply : check_reply)(exchange, (size_t)json_size)))
        call_fail(call, FAULT_MALFORMED, "the body is not an inference response");
    exchange->send_ns = (call->sent_ns ? call->sent_ns : call->end_ns) - exchange->start_ns;
    exchange->receive_ns = call->first_byte_ns ? call->end_ns - call->first_byte_ns : 0;
    client_finish(exchange);
}

static void send_request(struct exchange *exchange)
{
    struct client *client = exchange->client;
    struct call *call = &exchange->call;
    if (exchange->sequence.id)
        write_head(&exchange->head, client, exchange->payload, exchange);
    call->head = exchange->sequence.id ? buffer_slice(&exchange->head) : exchange->payload->head;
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

const struct protocol kserve_http = {"HTTP", open_transport, prepare_query,  read_answer,
                                     encode, send_request,   cancel_request, NULL};
