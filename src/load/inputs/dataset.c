#include "load/inputs/dataset.h"

#include "base/random.h"
#include "io/folder.h"
#include "io/stream.h"

#include <dirent.h>
#include <errno.h>

static bool check_shape(const struct model_tensor *spec, const struct shape *shape, struct error *err)
{
    if (shape_elements(shape) != FREE_DIMENSION)
        return true;
    return error_set(
        err,
        "input %s contains dynamic shape, provide shapes to send along with the request: --shape %s:d1,d2",
        spec->name, spec->name);
}

bool dataset_fill(struct dataset *dataset, struct tensor *tensor, const struct model_tensor *spec,
                  const struct shape *shape, struct slice bytes, bool is_input, struct error *err)
{
    if (!shape)
        shape = &spec->shape;
    long long count = tensor_count_elements(spec->type, bytes);
    long long wanted = shape_elements(shape);
    if (is_input && !check_shape(spec, shape, err))
        return false;
    if (count < 0)
        return error_set(err, "%s: %zu bytes are not whole elements of type %s", spec->name, bytes.size,
                         spec->type->name);
    if (is_input && count != wanted)
        return error_set(err, "input %s has %lld elements, but its shape needs %lld", spec->name, count,
                         wanted);
    *tensor = (struct tensor){
        spec->name, spec->type, *shape, {arena_copy(&dataset->arena, bytes.bytes, bytes.size), bytes.size}};
    return true;
}

static struct step *add_only_step(struct dataset *dataset, const struct model *model)
{
    array_push(&dataset->streams, (struct step_range){0, 1});
    array_push(&dataset->steps,
               (struct step){arena_new(&dataset->arena, struct tensor, model->inputs.count)});
    return dataset->steps.items;
}

static void append_generated_string(buffer *bytes, const struct dataset_options *options, uint64_t *seed)
{
    static const char alphabet[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    if (options->string_data) {
        tensor_append_string(bytes, slice_of(options->string_data));
        return;
    }
    buffer text = {0};
    for (int64_t i = 0; i < options->string_length; i++)
        buffer_append(&text, &alphabet[random_next(seed) % (sizeof alphabet - 1)], 1);
    tensor_append_string(bytes, buffer_slice(&text));
    array_free(&text);
}

static double generated_element_bytes(const struct datatype *type, const struct dataset_options *options)
{
    if (type->form != TYPE_BYTES)
        return (double)type->size;
    if (options->string_data)
        return TENSOR_LENGTH_BYTES + (double)strlen(options->string_data);
    return TENSOR_LENGTH_BYTES + (double)options->string_length;
}

static bool generate(struct dataset *dataset, const struct model *model,
                     const struct dataset_options *options, bool is_zero, struct error *err)
{
    struct step *step = add_only_step(dataset, model);
    uint64_t seed = 0;
    dataset->is_generated = true;
    array_for_each (spec, &model->inputs) {
        int64_t count = shape_elements(&spec->shape);
        if (spec->is_shape_tensor)
            return error_set(
                err, "input %s is a shape tensor, which cannot be generated; give it with --input-data",
                spec->name);
        if (!check_shape(spec, &spec->shape, err))
            return false;
        if ((double)count * generated_element_bytes(spec->type, options) >= (double)LIMIT_TENSOR_BYTES)
            return error_set(err, "input %s is larger than the limit of 2 GiB", spec->name);

        buffer bytes = {0};
        for (int64_t i = 0; i < count; i++) {
            if (spec->type->form == TYPE_BYTES)
                append_generated_string(&bytes, options, &seed);
            else if (is_zero)
                tensor_append_bits(&bytes, spec->type, 0);
            else
                tensor_append_random(&bytes, spec->type, &seed);
        }
        bool ok = dataset_fill(dataset, &step->inputs[spec - model->inputs.items], spec, NULL,
                               buffer_slice(&bytes), true, err);
        array_free(&bytes);
        if (!ok)
            return false;
    }
    return true;
}

/* Not through a stream: raw bytes may happen to look like gzip, or like a byte order mark. */
static bool read_raw(const char *path, buffer *bytes, struct error *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(err, "%s", strerror(errno));
    char block[64 * 1024];
    while ((int64_t)bytes->count < LIMIT_TENSOR_BYTES) {
        size_t size = fread(block, 1, sizeof block, file);
        if (size == 0)
            break;
        buffer_append(bytes, block, size);
    }
    bool ok = true;
    if (ferror(file))
        ok = error_set(err, "%s", strerror(errno));
    else if ((int64_t)bytes->count >= LIMIT_TENSOR_BYTES)
        ok = error_set(err, "larger than the limit of 2 GiB");
    fclose(file);
    return ok;
}

/* Each line is one BYTES element. */
static bool read_lines(const char *path, buffer *bytes, struct error *err)
{
    struct stream stream;
    bool ok = stream_open_whole(&stream, path, err);
    for (const char *at = stream.next, *end; ok && at < stream.end; at = end + 1) {
        end = memchr(at, '\n', (size_t)(stream.end - at));
        if (!end)
            end = stream.end;
        tensor_append_string(bytes, slice_between(at, end - (end > at && end[-1] == '\r')));
    }
    stream_close(&stream);
    return ok;
}

static bool read_tensor_file(struct dataset *dataset, const struct model *model, const char *folder,
                             const char *name, struct error *err)
{
    struct step *step = dataset->steps.items;
    const struct model_tensor *input = model_find(&model->inputs, name);
    const struct model_tensor *spec = input;
    if (!spec)
        spec = model_find(&model->outputs, name);
    const char *path = arena_printf(&dataset->arena, "%s/%s", folder, name);
    if (!spec)
        return error_set(err, "%s: the model has no input or output of that name", path);
    struct tensor *tensor;
    if (input) {
        tensor = &step->inputs[spec - model->inputs.items];
    } else {
        if (!step->expected)
            step->expected = arena_new(&dataset->arena, struct tensor, model->outputs.count);
        dataset->has_expectations = true;
        tensor = &step->expected[spec - model->outputs.items];
    }

    buffer bytes = {0};
    bool is_read;
    if (spec->type->form == TYPE_BYTES)
        is_read = read_lines(path, &bytes, err);
    else
        is_read = read_raw(path, &bytes, err);
    bool ok = is_read && dataset_fill(dataset, tensor, spec, NULL, buffer_slice(&bytes), input != NULL, err);
    array_free(&bytes);
    return ok || error_wrap(err, "%s", path);
}

static bool read_folder(struct dataset *dataset, const struct model *model, const char *path,
                        struct error *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return error_set(err, "%s: %s", path, strerror(errno));
    const struct step *step = add_only_step(dataset, model);
    bool ok = true;
    for (const struct dirent *entry = readdir(folder); ok && entry; entry = readdir(folder)) {
        if (entry->d_name[0] != '.')
            ok = read_tensor_file(dataset, model, path, entry->d_name, err);
    }
    closedir(folder);
    for (size_t i = 0; ok && i < model->inputs.count; i++) {
        if (!step->inputs[i].type && !model->inputs.items[i].is_optional)
            return error_set(err, "%s: there is no file for input %s", path, model->inputs.items[i].name);
    }
    return ok;
}

bool dataset_load(struct dataset *dataset, const struct model *model, const struct dataset_options *options,
                  struct error *err)
{
    const text_list *sources = &options->sources;
    if (sources->count == 0)
        return generate(dataset, model, options, false, err);
    array_for_each (source, sources) {

        bool is_generated = text_is(*source, "random") || text_is(*source, "zero");
        bool is_folder = !is_generated && folder_exists(*source);
        if ((is_generated || is_folder) && sources->count > 1)
            return error_set(err, "--input-data %s cannot be given with other input data", *source);
        if (is_folder)
            return read_folder(dataset, model, *source, err);
        if (is_generated)
            return generate(dataset, model, options, text_is(*source, "zero"), err);
        if (!dataset_read_json(dataset, model, *source, err))
            return error_wrap(err, "%s", *source);
    }
    return true;
}

void dataset_free(struct dataset *dataset)
{
    array_free(&dataset->steps);
    array_free(&dataset->streams);
    arena_free(&dataset->arena);
}
