#include "load/kserve/json.h"

#include "io/json/json_buffer.h"

static void write_shared_memory(struct lap_json *json, const char *region, size_t offset, size_t size)
{
    lap_json_begin_object_member(json, "parameters");
    lap_json_string_member(json, "shared_memory_region", region);
    lap_json_uint_member(json, "shared_memory_byte_size", size);
    lap_json_uint_member(json, "shared_memory_offset", offset);
    lap_json_end_object(json);
}

static bool write_data(struct lap_json *json, const struct request_input *input, struct error *err)
{
    lap_json_begin_array_member(json, "data");
    /* Items without elements would leave only their commas. */
    for (size_t i = 0; input->size && i < input->item_count; i++) {
        lap_json_begin_raw(json);
        if (!tensor_write_json(json->target, input->type, input->items[i]))
            return error_set(
                err, "input %s holds NaN, infinity or bytes that are not UTF-8, which JSON cannot carry",
                input->name);
    }
    lap_json_end_array(json);
    return true;
}

static bool write_input(struct lap_json *json, const struct client *client, const struct request_input *input,
                        struct error *err)
{
    lap_json_begin_object(json);
    lap_json_string_member(json, "name", input->name);
    lap_json_key(json, "shape");
    lap_json_begin_raw(json);
    shape_append(json->target, &input->shape);
    lap_json_string_member(json, "datatype", input->type->name);
    if (client->input_region) {
        write_shared_memory(json, client->input_region, input->shared_offset, input->size);
    } else if (!client->sends_json) {
        lap_json_begin_object_member(json, "parameters");
        lap_json_uint_member(json, "binary_data_size", input->size);
        lap_json_end_object(json);
    } else if (!write_data(json, input, err)) {
        return false;
    }
    lap_json_end_object(json);
    return true;
}

static void write_output(struct lap_json *json, const struct client *client,
                         const struct request_output *output)
{
    lap_json_begin_object(json);
    lap_json_string_member(json, "name", output->name);
    if (client->output_region) {
        write_shared_memory(json, client->output_region, output->shared_offset, output->shared_size);
    } else if (!client->receives_json) {
        lap_json_begin_object_member(json, "parameters");
        lap_json_bool_member(json, "binary_data", true);
        lap_json_end_object(json);
    }
    lap_json_end_object(json);
}

static bool append_tensors(buffer *out, const struct client *client, const struct payload *payload,
                           struct error *err)
{
    struct lap_json json = json_buffer_writer(out);
    lap_json_begin_array_member(&json, "inputs");
    for_each (input, payload->inputs, payload->input_count) {
        if (!write_input(&json, client, input, err))
            return false;
    }
    lap_json_end_array(&json);
    if (client->outputs.count) {
        lap_json_begin_array_member(&json, "outputs");
        array_for_each (output, &client->outputs)
            write_output(&json, client, output);
        lap_json_end_array(&json);
    }
    return true;
}

bool kserve_json_encode_shared(const struct client *client, struct arena *arena, struct payload *payload,
                               struct error *err)
{
    struct part_builder builder = {arena};
    bool ok = append_tensors(&builder.small, client, payload, err);
    buffer_append_text(&builder.small, "}"); /* ends the object that the opening begins */
    payload->json_size = builder.small.count;
    if (kserve_json_sends_binary(client)) {
        for_each (input, payload->inputs, payload->input_count) {
            for (size_t i = 0; i < input->item_count; i++)
                parts_add(&builder, input->items[i]);
        }
    }
    parts_finish(&builder, payload);
    return ok;
}

static void write_parameter(struct lap_json *json, const struct request_parameter *parameter)
{
    lap_json_escaped_key(json, parameter->name);
    if (parameter->type == PARAMETER_TEXT)
        lap_json_string(json, parameter->text);
    else if (parameter->type == PARAMETER_BOOL)
        lap_json_bool(json, parameter->integer != 0);
    else
        lap_json_int(json, parameter->integer);
}

void kserve_json_append_opening(buffer *out, const struct client *client, const struct exchange *exchange)
{
    struct lap_json json = json_buffer_writer(out);
    lap_json_begin_object(&json);
    /* With no outputs to name, one parameter asks for all of them in binary. */
    bool wants_all_binary = client->outputs.count == 0 && !client->receives_json;
    if (exchange || wants_all_binary || client->parameters.count) {
        lap_json_begin_object_member(&json, "parameters");
        if (exchange) {
            lap_json_uint_member(&json, "sequence_id", exchange->sequence.id);
            lap_json_bool_member(&json, "sequence_start", exchange->sequence.is_start);
            lap_json_bool_member(&json, "sequence_end", exchange->sequence.is_end);
        }
        if (wants_all_binary)
            lap_json_bool_member(&json, "binary_data_output", true);
        array_for_each (parameter, &client->parameters)
            write_parameter(&json, parameter);
        lap_json_end_object(&json);
    }
    lap_json_begin_raw(&json); /* the payload's parts go on from here */
}
