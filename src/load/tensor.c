#include "load/tensor.h"

#include "base/random.h"
#include "io/proto.h"

#include <inttypes.h>
#include <math.h>

enum { LENGTH_BYTES = 4 };

static const struct datatype datatypes[] = {
    {"BOOL", 1, TYPE_BOOL},       {"UINT8", 1, TYPE_UNSIGNED},   {"UINT16", 2, TYPE_UNSIGNED},
    {"UINT32", 4, TYPE_UNSIGNED}, {"UINT64", 8, TYPE_UNSIGNED},  {"INT8", 1, TYPE_SIGNED},
    {"INT16", 2, TYPE_SIGNED},    {"INT32", 4, TYPE_SIGNED},     {"INT64", 8, TYPE_SIGNED},
    {"FP16", 2, TYPE_HALF},       {"BF16", 2, TYPE_BRAIN_FLOAT}, {"FP32", 4, TYPE_FLOAT},
    {"FP64", 8, TYPE_FLOAT},      {"BYTES", 0, TYPE_BYTES},
};

const struct datatype *datatype_named(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(datatypes); i++) {
        if (text_matches(datatypes[i].name, name))
            return &datatypes[i];
    }
    return NULL;
}

static bool add_dimension(struct shape *shape, double size)
{
    if (shape->rank == MAX_RANK || !(size >= FREE_DIMENSION && size <= (double)LIMIT_TENSOR_BYTES) ||
        size != floor(size))
        return false;
    shape->dims[shape->rank++] = (int64_t)size;
    return true;
}

bool shape_parse(const char *text, struct shape *shape)
{
    *shape = (struct shape){0};
    for (char *rest = NULL; !rest || *rest; text = rest + 1) {
        double size = (double)strtoll(text, &rest, 10);
        if (rest == text || (*rest && *rest != ',') || !add_dimension(shape, size))
            return false;
    }
    return true;
}

bool shape_from_json(json_object *array, struct shape *shape)
{
    *shape = (struct shape){0};
    for (size_t i = 0; i < json_tree_length(array); i++) {
        if (!add_dimension(shape, json_tree_as_number(json_tree_at(array, i))))
            return false;
    }
    return !array || json_object_is_type(array, json_type_array);
}

int64_t shape_elements(const struct shape *shape)
{
    int64_t count = 1;
    for (size_t i = 0; i < shape->rank; i++) {
        if (shape->dims[i] == FREE_DIMENSION)
            return FREE_DIMENSION;
        count = MIN(count * shape->dims[i], LIMIT_TENSOR_BYTES);
    }
    return count;
}

bool shape_equals(const struct shape *a, const struct shape *b)
{
    return a->rank == b->rank && memcmp(a->dims, b->dims, a->rank * sizeof *a->dims) == 0;
}

void shape_append(buffer *out, const struct shape *shape)
{
    buffer_append_text(out, "[");
    for (size_t i = 0; i < shape->rank; i++)
        buffer_printf(out, "%s%" PRId64, i ? "," : "", shape->dims[i]);
    buffer_append_text(out, "]");
}

static void append_little_endian(buffer *out, uint64_t bits, size_t size)
{
    char bytes[sizeof bits];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(bits >> 8 * i);
    buffer_append(out, bytes, size);
}

void tensor_append_bits(buffer *out, const struct datatype *type, uint64_t bits)
{
    append_little_endian(out, bits, type->size);
}

void tensor_append_string(buffer *out, struct slice text)
{
    append_little_endian(out, text.size, LENGTH_BYTES);
    buffer_append(out, text.bytes, text.size);
}

/* The floats of all widths are IEEE 754, and differ only in how they share their bits. */
static int fraction_bits_of(const struct datatype *type)
{
    return type->form == TYPE_HALF ? 10 : type->form == TYPE_BRAIN_FLOAT ? 7 : type->size == 4 ? 23 : 52;
}

static int bias_of(const struct datatype *type)
{
    return type->form == TYPE_HALF ? 15 : type->size == 8 ? 1023 : 127;
}

/* Rounds to nearest, ties to even. */
static uint64_t encode_float(const struct datatype *type, double value)
{
    int fraction_bits = fraction_bits_of(type), bias = bias_of(type);
    uint64_t sign = (uint64_t)(signbit(value) != 0) << (8 * type->size - 1),
             infinity = (uint64_t)(2 * bias + 1) << fraction_bits;
    if (!isfinite(value))
        return sign | infinity | (uint64_t)(isnan(value) != 0) << (fraction_bits - 1);
    int exponent = MIN(MAX(value == 0 ? -bias : ilogb(value), 1 - bias), bias + 1);
    uint64_t significand = (uint64_t)fmin(rint(ldexp(fabs(value), fraction_bits - exponent)), 0x1p54);
    return sign | MIN(((uint64_t)(exponent + bias - 1) << fraction_bits) + significand, infinity);
}

static double decode_float(const struct datatype *type, uint64_t bits)
{
    int fraction_bits = fraction_bits_of(type), bias = bias_of(type);
    int exponent = (int)(bits >> fraction_bits) & (2 * bias + 1);
    uint64_t significand = (bits & ((UINT64_C(1) << fraction_bits) - 1)) | (uint64_t)(exponent != 0)
                                                                               << fraction_bits;
    double size =
        exponent == 2 * bias + 1 ? NAN : ldexp((double)significand, MAX(exponent, 1) - bias - fraction_bits);
    return bits >> (8 * type->size - 1) ? -size : size;
}

static bool encode_integer(const struct datatype *type, json_object *value, uint64_t *bits)
{
    double number = json_object_get_double(value);
    double end = type->form == TYPE_BOOL ? 2 : ldexp(1, 8 * (int)type->size - (type->form == TYPE_SIGNED));
    bool is_exact =
        json_object_is_type(value, json_type_int) && type->size == 8 &&
        (number < end || type->form == TYPE_UNSIGNED || json_object_get_uint64(value) <= INT64_MAX);
    *bits =
        type->form == TYPE_SIGNED ? (uint64_t)json_object_get_int64(value) : json_object_get_uint64(value);
    return number == floor(number) && number >= (type->form == TYPE_SIGNED ? -end : 0) &&
           (number < end || is_exact);
}

static bool encode_number(const struct datatype *type, json_object *value, uint64_t *bits)
{
    if (type->form <= TYPE_SIGNED)
        return encode_integer(type, value, bits);
    double number = json_object_get_double(value);
    *bits = encode_float(type, number);
    return !isfinite(number) || isfinite(decode_float(type, *bits));
}

bool tensor_append_json(buffer *out, const struct datatype *type, json_object *value, struct error *err)
{
    if (json_object_is_type(value, json_type_array)) {
        for (size_t i = 0; i < json_tree_length(value); i++) {
            if (!tensor_append_json(out, type, json_tree_at(value, i), err))
                return false;
        }
        return true;
    }
    bool is_string = json_object_is_type(value, json_type_string);
    bool is_valid =
        value && !json_object_is_type(value, json_type_object) && is_string == (type->form == TYPE_BYTES);
    uint64_t bits = 0;
    if (!is_valid || (!is_string && !encode_number(type, value, &bits)))
        return error_set(err, "%.40s is not of type %s", json_object_to_json_string(value), type->name);
    if (is_string)
        tensor_append_string(
            out, (struct slice){json_object_get_string(value), (size_t)json_object_get_string_len(value)});
    else
        tensor_append_bits(out, type, bits);
    return true;
}

void tensor_append_random(buffer *out, const struct datatype *type, uint64_t *seed)
{
    uint64_t bits = random_next(seed);
    if (type->form > TYPE_SIGNED)
        bits = encode_float(type,
                            ldexp((double)(bits >> (64 - fraction_bits_of(type))), -fraction_bits_of(type)));
    else if (type->size > 1 || type->form == TYPE_BOOL)
        bits &= 1;
    tensor_append_bits(out, type, bits);
}

/* For BYTES, `bits` is the length. */
static bool next_element(const struct datatype *type, struct proto *rest, uint64_t *bits, struct slice *text)
{
    if (!proto_read_fixed(rest, type->size ? type->size : LENGTH_BYTES, bits))
        return false;
    *text = (struct slice){rest->at, type->size ? 0 : *bits};
    rest->is_broken = text->size > (size_t)(rest->end - rest->at);
    rest->at += rest->is_broken ? 0 : text->size;
    return !rest->is_broken;
}

int64_t tensor_count_elements(const struct datatype *type, struct slice bytes)
{
    if (type->size)
        return bytes.size % type->size ? -1 : (int64_t)(bytes.size / type->size);
    struct proto rest = proto_of(bytes);
    struct slice text;
    int64_t count = 0;
    for (uint64_t length; next_element(type, &rest, &length, &text);)
        count++;
    return rest.at == rest.end && !rest.is_broken ? count : -1;
}

bool tensor_write_json(buffer *out, const struct datatype *type, struct slice bytes)
{
    struct proto rest = proto_of(bytes);
    struct slice text;
    bool is_exact = true;
    const char *comma = "";
    for (uint64_t bits; next_element(type, &rest, &bits, &text); comma = ",") {
        uint64_t sign = type->size ? UINT64_C(1) << (8 * type->size - 1) : 0;
        double real = type->size && type->form > TYPE_SIGNED ? decode_float(type, bits) : 0;
        buffer_append_text(out, comma);
        if (type->form == TYPE_BYTES)
            is_exact &= json_tree_append_string(out, text);
        else if (type->form == TYPE_BOOL || isnan(real))
            buffer_append_text(out, isnan(real) ? "null" : bits ? "true" : "false");
        else if (type->form <= TYPE_SIGNED)
            buffer_printf(out, type->form == TYPE_SIGNED && bits & sign ? "-%" PRIu64 : "%" PRIu64,
                          type->form == TYPE_SIGNED && bits & sign ? 2 * sign - bits : bits);
        else
            buffer_printf(out, real == floor(real) && fabs(real) < 1e9 ? "%.*f" : "%.*g",
                          real == floor(real) && fabs(real) < 1e9 ? 1
                          : type->size == 8                       ? 17
                                                                  : 9,
                          real);
        is_exact = is_exact && !isnan(real);
    }
    return is_exact;
}
