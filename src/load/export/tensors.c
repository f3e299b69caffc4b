#include "load/export/tensors.h"

#include "io/json/json_buffer.h"
#include "load/export/redaction.h"

/* A response is followed by its outputs, and each of those by its name and bytes. */
struct spooled_response {
    int64_t at_ns;
    size_t output_count;
};

struct spooled_output {
    const struct datatype *type;
    size_t name_size; /* with its NUL */
    size_t size;
};

/* A tensor on its way into the export. It borrows from the spool or the payload. */
struct shown_tensor {
    const char *name;
    const struct datatype *type;
    struct slice bytes;
    struct slice *strings; /* the elements, if it is of type BYTES */
    size_t string_count;
};

struct shown_response {
    int64_t at_ns;
    struct shown_tensor *outputs;
    size_t output_count;
};

typedef ARRAY(struct shown_response) response_list;

static struct shown_tensor show_tensor(struct arena *arena, const char *name, const struct datatype *type,
                                       struct slice bytes)
{
    struct shown_tensor tensor = {name, type, bytes};
    if (type->form != TYPE_BYTES)
        return tensor;
    int64_t count = tensor_count_elements(type, bytes);
    tensor.string_count = (size_t)MAX(count, 1);
    tensor.strings = arena_new(arena, struct slice, tensor.string_count);
    /* Bytes that are not whole elements are shown as one. */
    tensor.strings[0] = bytes;
    for (int64_t i = 0; i < count; i++)
        tensor_take_string(&bytes, &tensor.strings[i]);
    return tensor;
}

/* A single element has no brackets, and an empty tensor is an empty string. */
static void write_tensor(struct lap_json *json, const struct shown_tensor *tensor)
{
    lap_json_escaped_key(json, tensor->name);
    if (tensor->bytes.size == 0) {
        json_buffer_string(json, slice_of(""));
        return;
    }
    bool is_array = tensor->strings ? tensor->string_count > 1 : tensor->bytes.size > tensor->type->size;
    if (is_array)
        lap_json_begin_array(json);
    if (tensor->strings) {
        for (size_t i = 0; i < tensor->string_count; i++)
            json_buffer_string(json, tensor->strings[i]);
    } else {
        lap_json_begin_raw(json);
        tensor_write_json(json->target, tensor->type, tensor->bytes);
    }
    if (is_array)
        lap_json_end_array(json);
}

void export_add_response(buffer *responses, int64_t at_ns, const struct tensor *outputs, size_t count)
{
    struct spooled_response response = {at_ns, count};
    buffer_append(responses, (const char *)&response, sizeof response);
    for (size_t i = 0; i < count; i++) {
        struct spooled_output output = {outputs[i].type, strlen(outputs[i].name) + 1, outputs[i].bytes.size};
        buffer_append(responses, (const char *)&output, sizeof output);
        buffer_append(responses, outputs[i].name, output.name_size);
        buffer_append(responses, outputs[i].bytes.bytes, output.size);
    }
}

static response_list unspool_responses(struct arena *arena, const buffer *spooled)
{
    response_list responses = {0};
    const char *at = buffer_text(spooled);
    const char *end = at + spooled->count;
    while (at < end) {
        struct spooled_response response;
        memcpy(&response, at, sizeof response);
        at += sizeof response;
        struct shown_tensor *outputs = arena_new(arena, struct shown_tensor, response.output_count);
        for (size_t i = 0; i < response.output_count; i++) {
            struct spooled_output output;
            memcpy(&output, at, sizeof output);
            const char *name = at + sizeof output;
            outputs[i] =
                show_tensor(arena, name, output.type, (struct slice){name + output.name_size, output.size});
            at = name + output.name_size + output.size;
        }
        array_push(&responses, (struct shown_response){response.at_ns, outputs, response.output_count});
    }
    return responses;
}

static void hide_secrets(const struct secrets *secrets, struct arena *arena, const response_list *responses)
{
    ARRAY(struct slice *) texts = {0};
    array_for_each (response, responses) {
        for_each (output, response->outputs, response->output_count) {
            for (size_t i = 0; i < output->string_count; i++)
                array_push(&texts, &output->strings[i]);
        }
    }
    redact_reply(secrets, texts.items, texts.count, arena);
    array_free(&texts);
}

void export_describe_responses(const buffer *spooled, const struct secrets *secrets, int64_t unix_offset_ns,
                               buffer *times, buffer *outputs)
{
    struct arena arena = {0};
    struct lap_json times_json = json_buffer_writer(times);
    struct lap_json outputs_json = json_buffer_writer(outputs);
    response_list responses = unspool_responses(&arena, spooled);
    hide_secrets(secrets, &arena, &responses);
    array_for_each (response, &responses) {
        lap_json_int(&times_json, response->at_ns + unix_offset_ns);
        lap_json_begin_object(&outputs_json);
        for_each (output, response->outputs, response->output_count)
            write_tensor(&outputs_json, output);
        lap_json_end_object(&outputs_json);
    }
    array_free(&responses);
    arena_free(&arena);
}

const char *export_describe_inputs(struct arena *arena, const struct payload *payload)
{
    buffer members = {0};
    struct lap_json json = json_buffer_writer(&members);
    for_each (input, payload->inputs, payload->input_count) {
        buffer bytes = {0};
        for (size_t i = 0; i < input->item_count; i++)
            buffer_append(&bytes, input->items[i].bytes, input->items[i].size);
        struct shown_tensor tensor = show_tensor(arena, input->name, input->type, buffer_slice(&bytes));
        write_tensor(&json, &tensor);
        array_free(&bytes);
    }
    return buffer_finish(&members, arena);
}
