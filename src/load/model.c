#include "load/model.h"

#include <math.h>

enum { MAX_TREE_SIZE = 1000, MAX_TREE_DEPTH = 32 };

struct work {
    struct model *model;
    struct client *client;
    struct load_report *report;
    struct error *err;
    bool has_config;
    bool is_kserve; /* it answers the first question */
};

struct model_tensor *model_find(const model_tensor_list *tensors, const char *name)
{
    array_for_each (tensor, tensors) {
        if (text_is(tensor->name, name))
            return tensor;
    }
    return NULL;
}

static bool read_extensions(struct work *work)
{
    json_object *server = client_ask(work->client, (struct query){ASK_SERVER}, work->err),
                *list = json_tree_get(server, "extensions");
    if (!server && !work->err->is_foreign)
        return error_wrap(work->err, "failed to get model metadata");
    for (size_t i = 0; i < json_tree_length(list); i++) {
        work->model->has_statistics |= text_is(json_tree_as_text(json_tree_at(list, i)), "statistics");
        work->model->has_binary_tensors |=
            text_is(json_tree_as_text(json_tree_at(list, i)), "binary_tensor_data");
    }
    work->is_kserve = server != NULL;
    json_object_put(server);
    return true;
}

static bool read_tensors(struct work *work, json_object *list, model_tensor_list *tensors)
{
    for (size_t i = 0; i < json_tree_length(list); i++) {
        json_object *entry = json_tree_at(list, i);
        struct model_tensor tensor = {
            arena_strdup(&work->report->arena, json_tree_as_text(json_tree_get(entry, "name"))),
            datatype_named(json_tree_text(entry, "datatype"))};
        if (!tensor.type || !shape_from_json(json_tree_get(entry, "shape"), &tensor.shape))
            return error_set(work->err, "the model's tensor %s has an unknown datatype or a bad shape",
                             tensor.name);
        array_push(tensors, tensor);
    }
    return true;
}

static bool read_metadata(struct work *work)
{
    json_object *metadata = client_ask(
        work->client, (struct query){ASK_METADATA, work->client->model, work->client->version}, work->err);
    if (!metadata && !work->is_kserve && work->client->protocol == &kserve_http)
        return error_wrap(
            work->err, "failed to get model metadata for %s (a language model needs --service-kind openai)",
            work->client->model);
    if (!metadata)
        return error_wrap(work->err, "failed to get model metadata for %s", work->client->model);
    bool ok = read_tensors(work, json_tree_get(metadata, "inputs"), &work->model->inputs) &&
              read_tensors(work, json_tree_get(metadata, "outputs"), &work->model->outputs);
    json_object_put(metadata);
    return ok;
}

static void read_own_config(struct work *work, json_object *config)
{
    work->has_config = true;
    work->model->max_batch_size =
        (int64_t)fmin(fmax(json_tree_number(config, "max_batch_size"), 0), INT32_MAX);
    json_object *list = json_tree_get(config, "input");
    for (size_t i = 0; i < json_tree_length(list); i++) {
        struct model_tensor *input =
            model_find(&work->model->inputs, json_tree_as_text(json_tree_get(json_tree_at(list, i), "name")));
        if (input) {
            input->is_optional = json_tree_is_true(json_tree_at(list, i), "optional");
            input->is_shape_tensor = json_tree_is_true(json_tree_at(list, i), "is_shape_tensor");
        }
    }
    work->model->is_decoupled =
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

static bool read_tree(struct work *work, const char *name, const char *version, size_t depth)
{
    struct model *model = work->model;
    struct model_statistics node = {arena_strdup(&work->report->arena, name),
                                    arena_strdup(&work->report->arena, version), depth};
    if (is_among_siblings(model, &node))
        return true;
    if (depth > MAX_TREE_DEPTH || model->tree.count == MAX_TREE_SIZE)
        return error_set(work->err, "the ensemble has more than %d steps, or contains itself", MAX_TREE_SIZE);
    json_object *config = client_ask(work->client, (struct query){ASK_CONFIG, name, version}, work->err);
    if (!config && (depth > 0 || !work->err->is_foreign))
        return error_wrap(work->err, "failed to get model config for %s", name);

    node.has_cache = json_tree_is_true(json_tree_get(config, "response_cache"), "enable");
    array_push(&model->tree, node);
    model->has_sequences |= json_tree_get(config, "sequence_batching") != NULL;
    if (config && depth == 0)
        read_own_config(work, config);

    bool ok = true;
    json_object *steps = json_tree_get(json_tree_get(config, "ensemble_scheduling"), "step");
    for (size_t i = 0; ok && i < json_tree_length(steps); i++) {
        json_object *step = json_tree_at(steps, i);
        ok = read_tree(work, json_tree_as_text(json_tree_get(step, "model_name")),
                       json_tree_number(step, "model_version") > 0 ? json_tree_text(step, "model_version")
                                                                   : "",
                       depth + 1);
    }
    json_object_put(config);
    return ok;
}

static bool read_composing_models(struct work *work, const text_list *names)
{
    array_for_each (text, names) {
        const char *colon = strchr(*text, ':');
        if (!read_tree(work, arena_copy(&work->report->arena, *text, strcspn(*text, ":")),
                       colon ? colon + 1 : "", 1))
            return false;
    }
    return true;
}

static bool add_given_tensors(struct work *work, const text_list *texts)
{
    array_for_each (text, texts) {
        char *name = arena_strdup(&work->report->arena, *text), *dims = strrchr(name, ':');
        char *type = dims ? memrchr(name, ':', (size_t)(dims - name)) : NULL;
        struct model_tensor tensor = {name};
        if (type)
            *type = *dims = '\0';
        if (!type || (tensor.type = datatype_named(type + 1)) == NULL ||
            !shape_parse(dims + 1, &tensor.shape))
            return error_set(work->err, "--tensor takes NAME:TYPE:d1,d2, such as x:FP32:-1,4, not \"%s\"",
                             *text);
        if (model_find(&work->model->inputs, name))
            *model_find(&work->model->inputs, name) = tensor;
        else
            array_push(&work->model->inputs, tensor);
    }
    return work->model->inputs.count > 0 || work->has_config ||
           error_set(work->err,
                     "the server does not describe the inputs of %s; give each as --tensor NAME:TYPE:d1,d2",
                     work->client->model);
}

/* Without a config, a free first dimension is taken to be the batch. */
static void take_off_batches(struct work *work, model_tensor_list *tensors)
{
    array_for_each (tensor, tensors) {
        struct shape *shape = &tensor->shape;
        tensor->is_batched =
            shape->rank > 0 && (work->has_config ? work->model->max_batch_size > 0 && !tensor->is_shape_tensor
                                                 : shape->dims[0] == FREE_DIMENSION);
        if (tensor->is_batched)
            memmove(shape->dims, shape->dims + 1, --shape->rank * sizeof *shape->dims);
    }
}

static bool apply_shape(struct work *work, const char *text)
{
    const char *colon = strrchr(text, ':');
    struct shape shape;
    if (!colon || !shape_parse(colon + 1, &shape) || shape_elements(&shape) <= 0)
        return error_set(work->err, "--shape takes NAME:d1,d2 with sizes above 0, not \"%s\"", text);
    struct model_tensor *input =
        model_find(&work->model->inputs, arena_copy(&work->report->arena, text, (size_t)(colon - text)));
    if (input && !work->has_config && input->is_batched && shape.rank == input->shape.rank + 1) {
        input->is_batched = false;
        input->shape = shape;
    } else if (input && shape_elements(&input->shape) == FREE_DIMENSION) {
        input->shape = shape;
    } else if (!input || !shape_equals(&input->shape, &shape)) {
        load_report_warn(work->report, "--shape %s has no effect: %s", text,
                         input ? "that input's shape is fixed" : "the model has no such input");
    }
    return true;
}

static bool check_batch(struct work *work)
{
    struct model *model = work->model;
    long long size = work->report->plan.batch_size;
    bool takes_batches = model->max_batch_size > 0 || !work->has_config;
    array_for_each (input, &model->inputs)
        takes_batches = takes_batches && (input->is_batched || input->is_shape_tensor);
    if (size > 1 && (!takes_batches || model->has_sequences))
        return error_set(work->err, "-b %lld: %s takes %s", size, work->client->model,
                         model->has_sequences ? "sequences, so its batch size is 1" : "no batches");
    return size <= MAX(model->max_batch_size, 1) || !work->has_config ||
           error_set(work->err, "-b %lld: the max_batch_size of %s is %lld", size, work->client->model,
                     (long long)model->max_batch_size);
}

bool model_describe(struct model *model, struct client *client, const struct model_options *options,
                    struct load_report *report, struct error *err)
{
    struct work work = {model, client, report, err};
    if (!read_extensions(&work) || !read_metadata(&work) ||
        !read_tree(&work, client->model, client->version, 0) ||
        !read_composing_models(&work, &options->composing_models) ||
        !add_given_tensors(&work, &options->tensors))
        return false;
    take_off_batches(&work, &model->inputs);
    take_off_batches(&work, &model->outputs);
    array_for_each (text, &options->shapes) {
        if (!apply_shape(&work, *text))
            return false;
    }
    return check_batch(&work);
}

void model_free(struct model *model)
{
    array_free(&model->inputs);
    array_free(&model->outputs);
    array_free(&model->tree);
}
