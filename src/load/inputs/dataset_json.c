/* perf_analyzer's input files: {"data": [STEP, ...]}, or a list of such lists for sequences, and beside it
 * "validation_data" of the same form. */
#include "load/inputs/dataset.h"

#include <openssl/evp.h>

static bool decode_base64(json_object *text, buffer *bytes, struct error *err)
{
    int size = json_object_get_string_len(text);
    int written = 0;
    int rest = 0;
    array_extend(bytes, (size_t)size + 4);
    unsigned char *out = (unsigned char *)bytes->items;
    EVP_ENCODE_CTX *context = memory_check(EVP_ENCODE_CTX_new());
    EVP_DecodeInit(context);
    /* OpenSSL takes a hyphen for the end of the text. */
    bool ok = json_object_is_type(text, json_type_string) && !strchr(json_object_get_string(text), '-') &&
              EVP_DecodeUpdate(context, out, &written, (const unsigned char *)json_object_get_string(text),
                               size) >= 0 &&
              EVP_DecodeFinal(context, out + written, &rest) >= 0;
    EVP_ENCODE_CTX_free(context);
    bytes->count = (size_t)written + (size_t)rest;
    return ok || error_set(err, "\"b64\" is not base64");
}

static bool read_content(json_object *content, const struct datatype *type, buffer *bytes, struct error *err)
{
    json_object *base64 = json_tree_get(content, "b64");
    if (base64)
        return decode_base64(base64, bytes, err);
    return tensor_append_json(bytes, type, content, err);
}

/* A value is its content, or an object with "content" and perhaps "shape". */
static bool read_value(struct dataset *dataset, struct tensor *tensor, const struct model_tensor *spec,
                       json_object *value, bool is_input, struct error *err)
{
    json_object *content = json_tree_get(value, "content");
    json_object *dims = json_tree_get(value, "shape");
    struct shape shape;
    if (!shape_from_json(dims, &shape)) {
        error_format(err, "the shape is not a list of sizes");
        return error_wrap(err, "%s", spec->name);
    }
    buffer bytes = {0};
    bool ok;
    if (read_content(content ? content : value, spec->type, &bytes, err))
        ok = dataset_fill(dataset, tensor, spec, dims ? &shape : NULL, buffer_slice(&bytes), is_input, err);
    else
        ok = error_wrap(err, "%s", spec->name);
    array_free(&bytes);
    return ok;
}

/* Makes one tensor for each of `specs`. */
static bool read_tensors(struct dataset *dataset, const model_tensor_list *specs, json_object *step,
                         bool are_inputs, struct tensor **result, struct error *err)
{
    if (!json_object_is_type(step, json_type_object))
        return error_set(err, "it is not an object; streams and steps cannot be mixed");
    struct tensor *tensors = arena_new(&dataset->arena, struct tensor, specs->count);
    json_tree_for_each(member, step)
    {
        const char *name = json_tree_key(member);
        const struct model_tensor *spec = model_find(specs, name);
        if (!spec && !text_is(name, "model"))
            return error_set(err, "the model has no %s \"%s\"", are_inputs ? "input" : "output", name);
        if (spec && !read_value(dataset, &tensors[spec - specs->items], spec, json_tree_value(member),
                                are_inputs, err))
            return false;
    }
    for (size_t i = 0; are_inputs && i < specs->count; i++) {
        if (!tensors[i].type && !specs->items[i].is_optional)
            return error_set(err, "input %s is missing", specs->items[i].name);
    }
    *result = tensors;
    return true;
}

/* Appends to the last stream. */
static bool read_steps(struct dataset *dataset, const struct model *model, json_object *steps,
                       json_object *expected, struct error *err)
{
    if (json_tree_length(steps) == 0)
        return error_set(err,
                         "\"data\" must be a list of steps, or of lists of steps, and none may be empty");
    if (expected && json_tree_length(expected) != json_tree_length(steps))
        return error_set(err, "\"validation_data\" does not have as many steps as \"data\"");
    for (size_t i = 0; i < json_tree_length(steps); i++) {
        struct step step = {0};
        if (!read_tensors(dataset, &model->inputs, json_tree_at(steps, i), true, &step.inputs, err))
            return error_wrap(err, "step %zu", i + 1);
        if (expected &&
            !read_tensors(dataset, &model->outputs, json_tree_at(expected, i), false, &step.expected, err))
            return error_wrap(err, "step %zu", i + 1);
        dataset->has_expectations |= expected != NULL;
        array_push(&dataset->steps, step);
        array_last(&dataset->streams)->count++;
    }
    return true;
}

static bool read_document(struct dataset *dataset, const struct model *model, json_object *document,
                          struct error *err)
{
    json_object *data = json_tree_get(document, "data");
    json_object *expected = json_tree_get(document, "validation_data");
    bool has_streams = json_object_is_type(json_tree_at(data, 0), json_type_array);
    if (dataset->streams.count && has_streams != dataset->has_streams)
        return error_set(err, "streams and steps cannot be mixed between files");
    dataset->has_streams = has_streams;
    if (!has_streams) {
        /* The plain steps of all files form one stream. */
        array_extend(&dataset->streams, 1);
        return read_steps(dataset, model, data, expected, err);
    }
    if (expected && json_tree_length(expected) != json_tree_length(data))
        return error_set(err, "\"validation_data\" does not have as many streams as \"data\"");
    for (size_t i = 0; i < json_tree_length(data); i++) {
        array_push(&dataset->streams, (struct step_range){dataset->steps.count, 0});
        if (!read_steps(dataset, model, json_tree_at(data, i), json_tree_at(expected, i), err))
            return error_wrap(err, "stream %zu", i + 1);
    }
    return true;
}

bool dataset_read_json(struct dataset *dataset, const struct model *model, const char *path,
                       struct error *err)
{
    json_object *document = json_tree_read(path, err);
    bool ok = document && read_document(dataset, model, document, err);
    json_object_put(document);
    return ok;
}
