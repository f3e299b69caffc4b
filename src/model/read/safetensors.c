/* Reads the header of a safetensors file: a length, and then a JSON object with a member for each tensor. */
#include "base/input_limits.h"
#include "io/json/json_keys.h"
#include "io/json/json_number.h"
#include "io/proto.h"
#include "io/stream.h"
#include "model/read/weight_files.h"

#include <limits.h>

enum { LENGTH_BYTES = 8 };

static const struct dtype {
    const char *stored;
    const char *name;
    int64_t bits;
} dtypes[] = {
    {"F64", "float64", 64},
    {"F32", "float32", 32},
    {"F16", "float16", 16},
    {"BF16", "bfloat16", 16},
    {"I64", "int64", 64},
    {"I32", "int32", 32},
    {"I16", "int16", 16},
    {"I8", "int8", 8},
    {"U64", "uint64", 64},
    {"U32", "uint32", 32},
    {"U16", "uint16", 16},
    {"U8", "uint8", 8},
    {"BOOL", "bool", 8},
    {"C64", "complex64", 64},
    {"F8_E5M2", "float8_e5m2", 8},
    {"F8_E4M3", "float8_e4m3fn", 8},
    {"F8_E5M2FNUZ", "float8_e5m2fnuz", 8},
    {"F8_E4M3FNUZ", "float8_e4m3fnuz", 8},
    {"F8_E8M0", "float8_e8m0fnu", 8},
    {"F6_E2M3", "float6_e2m3fn", 6},
    {"F6_E3M2", "float6_e3m2fn", 6},
    {"F4", "float4_e2m1fn", 4},
    {0},
};

bool is_safetensors(struct slice file)
{
    /* The format has no magic number. But the upper half of the length is zero, and a brace follows it. */
    return file.size > LENGTH_BYTES && memcmp(file.bytes + 4, "\0\0\0\0{", 5) == 0;
}

enum { KEY_DTYPE = JSON_KEY_UNKNOWN + 1, KEY_SHAPE, KEY_OFFSETS, KEY_COUNT };

/* What the header says of one tensor. Its text lives in the model's arena. */
struct entry {
    const char *dtype; /* NULL if it has none */
    const char *shape; /* NULL if it has none */
    int64_t bits;      /* of an element; 0 if the dtype is unknown */
    int64_t elements;
    int64_t begin;
    int64_t end;
};

/* The header while it is read. It is walked, not loaded: a tree would be twenty times its size. */
struct header {
    struct json json;
    struct json_keys keys;
    struct arena *arena;         /* the model's */
    struct pool names;           /* of a name that comes twice, the last entry counts */
    ARRAY(struct entry) entries; /* by id in `names` */
    buffer scratch;
    bool has_long_shape;
};

/* -1 for anything but a count. */
static bool read_count(struct json *json, int64_t *count)
{
    json_peek(json);
    const char *start = json->at;
    if (!json_read_integer(json, count))
        return false;
    while (start < json->at && is_digit(*start))
        start++;
    if (start < json->at || *count < 0 || *count >= TENSOR_SIZE_LIMIT)
        *count = -1;
    return true;
}

/* Anything but an array is read as one bad count. */
static bool read_counts(struct header *header, struct dimensions *counts)
{
    struct json *json = &header->json;
    counts->count = 0;
    if (!json_take(json, '[')) {
        counts->sizes[counts->count++] = -1;
        return json_skip(json);
    }
    if (json_take(json, ']'))
        return true;
    do {
        int64_t count = 0;
        header->has_long_shape = counts->count == MOST_DIMENSIONS;
        if (header->has_long_shape || !read_count(json, &count))
            return false;
        counts->sizes[counts->count++] = count;
    } while (json_take(json, ','));
    return json_take(json, ']');
}

static bool read_dtype(struct header *header, struct entry *entry)
{
    struct json_text text;
    if (!json_read_text(&header->json, &text))
        return false;
    struct slice stored = json_decode(text, &header->scratch);
    const struct dtype *dtype = dtypes;
    while (dtype->stored && !slice_is(stored, dtype->stored))
        dtype++;
    entry->dtype = dtype->name;
    entry->bits = dtype->bits;
    if (!dtype->name && text.raw.bytes)
        entry->dtype = arena_copy(header->arena, stored.bytes, stored.size);
    return true;
}

static bool read_field(struct header *header, int key, struct entry *entry)
{
    if (key == KEY_DTYPE)
        return read_dtype(header, entry);
    if (key == JSON_KEY_UNKNOWN)
        return json_skip(&header->json);
    struct dimensions counts;
    if (!read_counts(header, &counts))
        return false;
    if (key == KEY_SHAPE) {
        entry->shape = dimensions_text(header->arena, &counts);
        entry->elements = dimensions_product(&counts);
    } else if (counts.count >= 2) {
        entry->begin = counts.sizes[0];
        entry->end = counts.sizes[1];
    }
    return true;
}

static bool read_entry(struct header *header, struct entry *entry)
{
    *entry = (struct entry){.begin = -1};
    if (json_peek(&header->json) != '{')
        return json_skip(&header->json);
    struct json_gap *gap = &header->keys.start;
    for (;;) {
        int key = json_next_key(&header->json, &header->keys, &gap);
        if (key < 0)
            return key == JSON_OBJECT_END;
        if (!read_field(header, key, entry))
            return false;
    }
}

static bool read_member(struct header *header)
{
    struct json *json = &header->json;
    struct json_text key;
    if (json_peek(json) != '"' || !json_read_text(json, &key) || !json_take(json, ':'))
        return false;
    struct slice name = json_decode(key, &header->scratch);
    if (slice_is(name, "__metadata__"))
        return json_skip(json);
    uint32_t id = pool_intern(&header->names, name.bytes, name.size);
    array_extend(&header->entries, (size_t)id + 1);
    return read_entry(header, &header->entries.items[id]);
}

static bool read_members(struct header *header)
{
    struct json *json = &header->json;
    json_take(json, '{');
    if (json_take(json, '}'))
        return true;
    do {
        if (!read_member(header))
            return false;
    } while (header->entries.count <= LIMIT_DOCUMENT_VALUES && json_take(json, ','));
    return json_take(json, '}');
}

static bool read_header(struct header *header, struct slice text, struct error *err)
{
    struct json *json = &header->json;
    json_start(json, text.bytes, text.bytes + text.size, 1);
    bool ok = read_members(header) && json_peek(json) == '\0';
    if (ok && json->quirks & 1U << JSON_QUIRK_BAD_ESCAPE)
        json->at = json->first_quirk[JSON_QUIRK_BAD_ESCAPE];
    else if (ok)
        return true;
    if (header->entries.count > LIMIT_DOCUMENT_VALUES)
        return error_set(err, "more than the limit of %d values", LIMIT_DOCUMENT_VALUES);
    if (header->has_long_shape)
        return error_set(err, TOO_MANY_DIMENSIONS);
    if (json->fault == JSON_FAULT_TOO_DEEP)
        return error_set(err, "JSON is nested deeper than the limit of %d levels", LIMIT_DEPTH);
    if (json->fault == JSON_FAULT_LONG_STRING)
        return error_set(err, "a string is longer than the limit of %d MiB", LIMIT_STRING_BYTES / MIB);
    return error_set(err, "byte %td: bad JSON", LENGTH_BYTES + (json->at - text.bytes));
}

static bool add_tensor(const char *name, const struct entry *entry, uint64_t data_offset,
                       struct stored_model *model, struct error *err)
{
    if (!entry->dtype || !entry->shape || entry->elements == NO_VALUE || entry->begin < 0 ||
        entry->end < entry->begin)
        return error_set(err, "the entry of %.200s has no valid dtype, shape and data_offsets", name);
    struct stored_tensor tensor = {arena_strdup(&model->arena, name), entry->dtype, entry->shape,
                                   entry->elements, entry->end - entry->begin};
    if (entry->bits == 0)
        weight_file_doubt_type(model, tensor.dtype);
    else if (entry->elements * entry->bits != tensor.bytes * CHAR_BIT)
        stored_model_fault(model, "%s: %s has %lld bytes, but %s %s needs %lld", *array_last(&model->files),
                           tensor.name, (long long)tensor.bytes, tensor.dtype, tensor.shape,
                           (long long)(entry->elements * entry->bits + CHAR_BIT - 1) / CHAR_BIT);
    weight_file_add(model, tensor, data_offset + (uint64_t)entry->begin);
    return true;
}

static bool add_tensors(struct slice text, uint64_t data_offset, struct stored_model *model,
                        struct error *err)
{
    static const char *const keys[KEY_COUNT] = {
        [KEY_DTYPE] = "dtype", [KEY_SHAPE] = "shape", [KEY_OFFSETS] = "data_offsets"};
    struct header header = {.keys = {keys, KEY_COUNT}, .arena = &model->arena};
    char *padded = memcpy(memory_new(text.size + STREAM_PADDING + 1, 1), text.bytes, text.size);
    bool ok = read_header(&header, (struct slice){padded, text.size}, err) || error_wrap(err, "its header");
    free(padded);
    for (uint32_t id = 0; ok && id < header.entries.count; id++)
        ok = add_tensor(pool_text(&header.names, id), &header.entries.items[id], data_offset, model, err);
    json_keys_free(&header.keys);
    pool_free(&header.names);
    array_free(&header.entries);
    array_free(&header.scratch);
    return ok;
}

bool safetensors_read(struct slice file, struct stored_model *model, struct error *err)
{
    struct proto proto = proto_of(file);
    uint64_t length = 0;
    if (!proto_read_fixed(&proto, LENGTH_BYTES, &length) || length > file.size - LENGTH_BYTES)
        return error_set(err, "it is cut off within its header");
    if (length > LIMIT_DOCUMENT_BYTES)
        return error_set(err, "its header is larger than the limit of %d MiB", LIMIT_DOCUMENT_BYTES / MIB);
    struct weight_data data = {model->pieces.count, LENGTH_BYTES + length, file.size, .alignment = 1};
    if (!add_tensors((struct slice){file.bytes + LENGTH_BYTES, length}, data.start, model, err))
        return false;
    weight_file_sort(model, &data);
    weight_file_check(model, &data);
    return true;
}
