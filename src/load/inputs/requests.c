#include "load/inputs/requests.h"

/* Of each tensor in shared memory. */
enum { ALIGNMENT = 64 };

/* `size` steps of the dataset from `first`, going round to its start. */
struct batch {
    const struct dataset *dataset;
    size_t first;
    size_t size;
};

static const struct step *step_of(const struct batch *batch, size_t item)
{
    return &batch->dataset->steps.items[(batch->first + item) % batch->dataset->steps.count];
}

static size_t reserve(size_t *used, size_t size)
{
    size_t offset = *used;
    *used += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return offset;
}

static bool build_input(struct requests *requests, const struct batch *batch, const struct model_tensor *spec,
                        size_t index, struct request_input *input, struct error *err)
{
    const struct tensor *first = &step_of(batch, 0)->inputs[index];
    size_t count = spec->is_batched ? batch->size : 1;
    struct slice *items = arena_new(&requests->arena, struct slice, count);
    *input = (struct request_input){spec->name, first->type, first->shape, items, count};
    for (size_t item = 0; item < count; item++) {
        const struct tensor *tensor = &step_of(batch, item)->inputs[index];
        if (tensor->type != first->type || !shape_equals(&tensor->shape, &first->shape))
            return error_set(err, "input %s %s steps of one batch", spec->name,
                             tensor->type == first->type ? "differs in shape between" : "is in only some");
        items[item] = tensor->bytes;
        input->size += tensor->bytes.size;
    }
    if ((int64_t)input->size >= LIMIT_TENSOR_BYTES || (spec->is_batched && first->shape.rank == MAX_RANK))
        return error_set(err, "input %s is past the limit of 2 GiB or of %d dimensions", spec->name,
                         MAX_RANK);
    if (spec->is_batched) {
        memmove(input->shape.dims + 1, input->shape.dims, input->shape.rank * sizeof *input->shape.dims);
        input->shape.rank++;
        input->shape.dims[0] = (int64_t)count;
    }
    input->shared_offset = reserve(&requests->input_bytes, input->size);
    return true;
}

static bool build_expected(struct arena *arena, const struct batch *batch, const struct model *model,
                           struct payload *payload, struct error *err)
{
    struct tensor *expected = arena_new(arena, struct tensor, model->outputs.count);
    payload->expected = expected;
    for (size_t i = 0; i < model->outputs.count; i++) {
        buffer bytes = {0};
        size_t given = 0;
        for (size_t item = 0; item < batch->size; item++) {
            const struct tensor *tensors = step_of(batch, item)->expected;
            if (tensors && tensors[i].type) {
                buffer_append(&bytes, tensors[i].bytes.bytes, tensors[i].bytes.size);
                given++;
            }
        }
        expected[i] = (struct tensor){model->outputs.items[i].name,
                                      given ? model->outputs.items[i].type : NULL, .bytes.size = bytes.count};
        expected[i].bytes.bytes = buffer_finish(&bytes, arena);
        if (given && given < batch->size)
            return error_set(err, "output %s is expected of only some steps of one batch", expected[i].name);
    }
    return true;
}

static bool build_payload(struct requests *requests, const struct batch *batch, const struct model *model,
                          struct payload *payload, struct error *err)
{
    struct request_input *inputs = arena_new(&requests->arena, struct request_input, model->inputs.count);
    payload->inputs = inputs;
    for (size_t i = 0; i < model->inputs.count; i++) {
        if (!build_input(requests, batch, &model->inputs.items[i], i, &inputs[payload->input_count], err))
            return false;
        /* An optional input that the batch lacks is left out. */
        payload->input_count += inputs[payload->input_count].type != NULL;
    }
    return !batch->dataset->has_expectations || build_expected(&requests->arena, batch, model, payload, err);
}

bool requests_build(struct requests *requests, const struct dataset *dataset, const struct model *model,
                    struct client *client, size_t batch_size, size_t output_size, struct error *err)
{
    array_for_each (output, &model->outputs) {
        int64_t elements = shape_elements(&output->shape);
        size_t size = output_size;
        if (elements > 0 && output->type->size)
            size = (size_t)elements * output->type->size * (output->is_batched ? batch_size : 1);
        array_push(&client->outputs,
                   (struct request_output){output->name, reserve(&requests->output_bytes, size), size});
    }

    /* Each request takes the next steps, until one would start where the first did. */
    requests->payloads = arena_new(&requests->arena, struct payload, dataset->steps.count);
    struct batch batch = {dataset, 0, batch_size};
    do {
        if (!build_payload(requests, &batch, model, &requests->payloads[requests->count++], err))
            return false;
        batch.first = (batch.first + batch_size) % dataset->steps.count;
    } while (batch.first != 0);
    return true;
}

bool requests_encode(struct requests *requests, struct client *client, struct error *err)
{
    for (size_t i = 0; i < requests->count; i++) {
        if (!client->protocol->encode(client, &requests->arena, &requests->payloads[i], err))
            return false;
    }
    return true;
}

void requests_validate(struct exchange *exchange, const struct tensor *outputs, size_t count)
{
    for (size_t i = 0; exchange->payload->expected && i < exchange->client->outputs.count; i++) {
        const struct tensor *expected = &exchange->payload->expected[i];
        const struct tensor *found = NULL;
        for (size_t index = 0; index < count; index++) {
            if (text_is(outputs[index].name, expected->name))
                found = &outputs[index];
        }
        bool is_right = found && found->bytes.size == expected->bytes.size &&
                        memcmp(found->bytes.bytes, expected->bytes.bytes, found->bytes.size) == 0;
        if (expected->type && !is_right) {
            struct error detail;
            error_format(&detail, "output %s doesn't match the expected output", expected->name);
            call_fail(&exchange->call, FAULT_WRONG_OUTPUT, detail.message);
        }
    }
}
