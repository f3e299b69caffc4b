#include "load/server/model.h"

#include <math.h>

enum { MAX_TREE_SIZE = 1000, MAX_TREE_DEPTH = 32 };

struct model_reader {
    struct model *model;
    struct client *client;
    struct load_report *report;
    struct error *err;
    bool has_config; /* the server gave Triton's config of the model */
    bool is_kserve;  /* the server answered the question about itself */
};

struct model_tensor *model_find(const model_tensor_list *tensors, const char *name)
{
    array_for_each (tensor, tensors) {
        if (text_is(tensor->name, name))
            return tensor;
    }
    return NULL;
}

static bool read_extensions(struct model_reader *reader)
{
    json_object *server = client_ask(reader->client, (struct query){ASK_SERVER}, reader->err);
    json_object *list = json_tree_get(server, "extensions");
    if (!server && !reader->err->is_foreign)
        return error_wrap(reader->err, "failed to get model metadata");
    for (size_t i = 0; i < json_tree_length(list); i++) {
        reader->model->has_statistics |= text_is(json_tree_as_text(json_tree_at(list, i)), "statistics");
        reader->model->has_binary_tensors |=
            text_is(json_tree_as_text(json_tree_at(list, i)), "binary_tensor_data");
    }
    reader->is_kserve = server != NULL;
    json_object_put(server);
    return true;
}

static bool read_tensors(struct model_reader *reader, json_object *list, model_tensor_list *tensors)
{
    for (size_t i = 0; i < json_tree_length(list); i++) {
        json_object *entry = json_tree_at(list, i);
        struct model_tensor tensor = {
            arena_strdup(&reader->report->arena, json_tree_as_text(json_tree_get(entry, "name"))),
            datatype_named(json_tree_text(entry, "datatype"))};
        if (!tensor.type || !shape_from_json(json_tree_get(entry, "shape"), &tensor.shape))
            return error_set(
                reader->err,
                "the model's tensor %s has an unknown datatype, a bad shape, or more than the limit of %d dimensions",
                tensor.name, MAX_RANK);
        array_push(tensors, tensor);
    }
    return true;
}

static bool read_metadata(struct model_reader *reader)
{
    json_object *metadata =
        client_ask(reader->client,
                   (struct query){ASK_METADATA, reader->client->model, reader->client->version}, reader->err);
    if (!metadata && !reader->is_kserve && reader->client->protocol == &kserve_http)
        return error_wrap(
            reader->err, "failed to get model metadata for %s (a language model needs --service-kind openai)",
            reader->client->model);
    if (!metadata)
        return error_wrap(reader->err, "failed to get model metadata for %s", reader->client->model);
    bool ok = read_tensors(reader, json_tree_get(metadata, "inputs"), &reader->model->inputs) &&
              read_tensors(reader, json_tree_get(metadata, "outputs"), &reader->model->outputs);
    json_object_put(metadata);
    return ok;
}

static void read_own_config(struct model_reader *reader, json_object *config)
{
    reader->has_config = true;
    reader->model->max_batch_size =
        (int64_t)fmin(fmax(json_tree_number(config, "max_batch_size"), 0), INT32_MAX);
    json_object *list = json_tree_get(config, "input");
    for (size_t i = 0; i < json_tree_length(list); i++) {
        struct model_tensor *input = model_find(
            &reader->model->inputs, json_tree_as_text(json_tree_get(json_tree_at(list, i), "name")));
        if (input) {
            input->is_optional = json_tree_is_true(json_tree_at(list, i), "optional");
            input->is_shape_tensor = json_tree_is_true(json_tree_at(list, i), "is_shape_tensor");
        }
    }
    reader->model->is_decoupled =
        json_tree_is_true(json_tree_get(config, "model_transaction_policy"), "decoupled");
}

static bool is_among_siblings(const struct model *model, const struct model_statistics *node)
{
    for (size_t i = model->tree.count; i-- > 0 && model->tree.items[i].depth >= node->depth;) {
        const struct model_statistics *other = &model->tree.items[i];
        if (other->depth == node->depth && text_is(other->name, node->name) &&
            text_is(other->version, node->version))
            return true;
    }
    return false;
}

/* A config says -1 for the latest version, which a query leaves unnamed. */
static const char *version_of_step(json_object *step)
{
    if (json_tree_number(step, "model_version") > 0)
        return json_tree_text(step, "model_version");
    return "";
}

/* Adds a model and, if it is an ensemble, its steps. Only the model under load may lack a config. */
static bool read_tree(struct model_reader *reader, const char *name, const char *version, size_t depth)
{
    struct model *model = reader->model;
    struct model_statistics node = {arena_strdup(&reader->report->arena, name),
                                    arena_strdup(&reader->report->arena, version), depth};
    if (is_among_siblings(model, &node))
        return true;
    if (depth > MAX_TREE_DEPTH || model->tree.count == MAX_TREE_SIZE)
        return error_set(reader->err, "the ensemble has more than %d steps, or contains itself",
                         MAX_TREE_SIZE);
    json_object *config = client_ask(reader->client, (struct query){ASK_CONFIG, name, version}, reader->err);
    if (!config && (depth > 0 || !reader->err->is_foreign))
        return error_wrap(reader->err, "failed to get model config for %s", name);

    node.has_cache = json_tree_is_true(json_tree_get(config, "response_cache"), "enable");
    array_push(&model->tree, node);
    model->has_sequences |= json_tree_get(config, "sequence_batching") != NULL;
    if (config && depth == 0)
        read_own_config(reader, config);

    bool ok = true;
    json_object *steps = json_tree_get(json_tree_get(config, "ensemble_scheduling"), "step");
    for (size_t i = 0; ok && i < json_tree_length(steps); i++) {
        json_object *step = json_tree_at(steps, i);
        ok = read_tree(reader, json_tree_as_text(json_tree_get(step, "model_name")), version_of_step(step),
                       depth + 1);
    }
    json_object_put(config);
    return ok;
}

static bool read_composing_models(struct model_reader *reader, const text_list *names)
{
    array_for_each (text, names) {
        const char *colon = strchr(*text, ':');
        if (!read_tree(reader, arena_copy(&reader->report->arena, *text, strcspn(*text, ":")),
                       colon ? colon + 1 : "", 1))
            return false;
    }
    return true;
}

/* Takes NAME:TYPE:d1,d2, and cuts `text` up. The name may have colons in it. */
static bool parse_tensor(char *text, struct model_tensor *tensor)
{
    char *dims = strrchr(text, ':');
    if (!dims)
        return false;
    *dims = '\0';
    char *type = strrchr(text, ':');
    if (!type)
        return false;
    *type = '\0';
    *tensor = (struct model_tensor){text, datatype_named(type + 1)};
    return tensor->type && shape_parse(dims + 1, &tensor->shape);
}

static bool add_given_tensors(struct model_reader *reader, const text_list *texts)
{
    model_tensor_list *inputs = &reader->model->inputs;
    array_for_each (text, texts) {
        struct model_tensor tensor;
        if (!parse_tensor(arena_strdup(&reader->report->arena, *text), &tensor))
            return error_set(reader->err, "--tensor takes NAME:TYPE:d1,d2, such as x:FP32:-1,4, not \"%s\"",
                             *text);
        struct model_tensor *known = model_find(inputs, tensor.name);
        if (known)
            *known = tensor;
        else
            array_push(inputs, tensor);
    }
    if (inputs->count == 0 && !reader->has_config)
        return error_set(
            reader->err,
            "the server does not describe the inputs of %s; give each as --tensor NAME:TYPE:d1,d2",
            reader->client->model);
    return true;
}

/* Without a config, a free first dimension is taken to be the batch. */
static bool has_batch_dimension(const struct model_reader *reader, const struct model_tensor *tensor)
{
    if (tensor->shape.rank == 0)
        return false;
    if (reader->has_config)
        return reader->model->max_batch_size > 0 && !tensor->is_shape_tensor;
    return tensor->shape.dims[0] == FREE_DIMENSION;
}

/* Leaves each tensor with the shape of one item. */
static void take_off_batches(const struct model_reader *reader, model_tensor_list *tensors)
{
    array_for_each (tensor, tensors) {
        struct shape *shape = &tensor->shape;
        tensor->is_batched = has_batch_dimension(reader, tensor);
        if (tensor->is_batched) {
            shape->rank--;
            memmove(shape->dims, shape->dims + 1, shape->rank * sizeof *shape->dims);
        }
    }
}

static bool apply_shape(struct model_reader *reader, const char *text)
{
    const char *colon = strrchr(text, ':');
    struct shape shape;
    if (!colon || !shape_parse(colon + 1, &shape) || shape_elements(&shape) <= 0)
        return error_set(reader->err,
                         "--shape takes NAME:d1,d2 with sizes above 0 and at most %d dimensions, not \"%s\"",
                         MAX_RANK, text);
    struct model_tensor *input =
        model_find(&reader->model->inputs, arena_copy(&reader->report->arena, text, (size_t)(colon - text)));
    if (input && !reader->has_config && input->is_batched && shape.rank == input->shape.rank + 1) {
        /* The user gave every dimension, so the first was no batch after all. */
        input->is_batched = false;
        input->shape = shape;
    } else if (input && shape_elements(&input->shape) == FREE_DIMENSION) {
        input->shape = shape;
    } else if (!input || !shape_equals(&input->shape, &shape)) {
        load_report_warn(reader->report, "--shape %s has no effect: %s", text,
                         input ? "that input's shape is fixed" : "the model has no such input");
    }
    return true;
}

static bool check_batch(struct model_reader *reader)
{
    struct model *model = reader->model;
    long long size = reader->report->plan.batch_size;
    bool takes_batches = model->max_batch_size > 0 || !reader->has_config;
    array_for_each (input, &model->inputs)
        takes_batches = takes_batches && (input->is_batched || input->is_shape_tensor);
    if (size > 1 && (!takes_batches || model->has_sequences))
        return error_set(reader->err, "-b %lld: %s takes %s", size, reader->client->model,
                         model->has_sequences ? "sequences, so its batch size is 1" : "no batches");
    if (reader->has_config && size > MAX(model->max_batch_size, 1))
        return error_set(reader->err, "-b %lld: the max_batch_size of %s is %lld", size,
                         reader->client->model, (long long)model->max_batch_size);
    return true;
}

bool model_describe(struct model *model, struct client *client, const struct model_options *options,
                    struct load_report *report, struct error *err)
{
    struct model_reader reader = {model, client, report, err};
    if (!read_extensions(&reader) || !read_metadata(&reader) ||
        !read_tree(&reader, client->model, client->version, 0) ||
        !read_composing_models(&reader, &options->composing_models) ||
        !add_given_tensors(&reader, &options->tensors))
        return false;
    take_off_batches(&reader, &model->inputs);
    take_off_batches(&reader, &model->outputs);
    array_for_each (text, &options->shapes) {
        if (!apply_shape(&reader, *text))
            return false;
    }
    return check_batch(&reader);
}

void model_free(struct model *model)
{
    array_free(&model->inputs);
    array_free(&model->outputs);
    array_free(&model->tree);
}
