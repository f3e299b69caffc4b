#include "load/inputs/tensor.h"

#include "base/random.h"
#include "io/json/json_buffer.h"
#include "io/proto.h"

#include <float.h>
#include <math.h>

/* Whole floats below this are written with ".0", and never with an exponent. */
#define LARGEST_PLAIN_FLOAT 1e9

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

void tensor_append_length(buffer *out, size_t length)
{
    append_little_endian(out, length, TENSOR_LENGTH_BYTES);
}

void tensor_append_string(buffer *out, struct slice text)
{
    tensor_append_length(out, text.size);
    buffer_append(out, text.bytes, text.size);
}

/* The floats of all widths are IEEE 754, and differ only in how they share their bits. */
static int fraction_bits_of(const struct datatype *type)
{
    if (type->form == TYPE_HALF)
        return 10;
    if (type->form == TYPE_BRAIN_FLOAT)
        return 7;
    return type->size == sizeof(float) ? 23 : 52;
}

/* Of the exponent. A brain float has a float's. */
static int bias_of(const struct datatype *type)
{
    if (type->form == TYPE_HALF)
        return 15;
    return type->size == sizeof(double) ? 1023 : 127;
}

/* Rounds to nearest, ties to even. */
static uint64_t encode_float(const struct datatype *type, double value)
{
    int fraction_bits = fraction_bits_of(type);
    int bias = bias_of(type);
    uint64_t sign = (uint64_t)(signbit(value) != 0) << (8 * type->size - 1);
    uint64_t infinity = (uint64_t)(2 * bias + 1) << fraction_bits;
    if (!isfinite(value))
        return sign | infinity | (uint64_t)(isnan(value) != 0) << (fraction_bits - 1);
    int exponent = value == 0 ? -bias : ilogb(value);
    exponent = MIN(MAX(exponent, 1 - bias), bias + 1);
    uint64_t significand = (uint64_t)fmin(rint(ldexp(fabs(value), fraction_bits - exponent)), 0x1p54);
    /* The significand's leading bit adds 1 to the exponent, and a carry from rounding adds another. */
    return sign | MIN(((uint64_t)(exponent + bias - 1) << fraction_bits) + significand, infinity);
}

/* An infinity becomes NaN too, as JSON can hold neither. */
static double decode_float(const struct datatype *type, uint64_t bits)
{
    int fraction_bits = fraction_bits_of(type);
    int bias = bias_of(type);
    int exponent = (int)(bits >> fraction_bits) & (2 * bias + 1);
    if (exponent == 2 * bias + 1)
        return NAN;
    uint64_t significand = bits & ((UINT64_C(1) << fraction_bits) - 1);
    if (exponent != 0)
        significand |= UINT64_C(1) << fraction_bits;
    double size = ldexp((double)significand, MAX(exponent, 1) - bias - fraction_bits);
    return bits >> (8 * type->size - 1) ? -size : size;
}

/* A long double holds every 64-bit integer, where a double rounds those past 2^53. */
static long double exact_number(json_object *value)
{
    if (json_object_is_type(value, json_type_double))
        return strtold(json_object_get_string(value), NULL);
    if (json_object_get_int64(value) < 0)
        return (long double)json_object_get_int64(value);
    return (long double)json_object_get_uint64(value);
}

static bool encode_integer(const struct datatype *type, json_object *value, uint64_t *bits)
{
    bool is_signed = type->form == TYPE_SIGNED;
    long double number = exact_number(value);
    long double end = type->form == TYPE_BOOL ? 2 : ldexpl(1, 8 * (int)type->size - is_signed);
    long double lowest = is_signed ? -end : 0;
    if (number != floorl(number) || number < lowest || number >= end)
        return false;
    *bits = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    return true;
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
        tensor_append_string(out, json_tree_as_string(value));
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

/* Gives a number in `bits`, or a BYTES element in `text`. False at the end, or at an element that is cut off.
 */
static bool next_element(const struct datatype *type, struct proto *rest, uint64_t *bits, struct slice *text)
{
    bool is_string = type->form == TYPE_BYTES;
    if (!proto_read_fixed(rest, is_string ? TENSOR_LENGTH_BYTES : type->size, bits))
        return false;
    *text = (struct slice){rest->at, is_string ? *bits : 0};
    rest->is_broken = text->size > (size_t)(rest->end - rest->at);
    if (rest->is_broken)
        return false;
    rest->at += text->size;
    return true;
}

bool tensor_take_string(struct slice *rest, struct slice *text)
{
    struct proto cursor = proto_of(*rest);
    uint64_t length = 0;
    if (!next_element(datatype_named("BYTES"), &cursor, &length, text))
        return false;
    *rest = slice_between(cursor.at, cursor.end);
    return true;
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
    if (rest.at != rest.end || rest.is_broken)
        return -1;
    return count;
}

static bool write_float(struct lap_json *json, const struct datatype *type, uint64_t bits)
{
    double real = decode_float(type, bits);
    if (isnan(real)) {
        lap_json_null(json);
        return false;
    }
    char text[32];
    int digits = type->size == sizeof(double) ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
    if (real == floor(real) && fabs(real) < LARGEST_PLAIN_FLOAT)
        snprintf(text, sizeof text, "%.1f", real);
    else
        snprintf(text, sizeof text, "%.*g", digits, real);
    lap_json_raw(json, text);
    return true;
}

static int64_t extend_sign(const struct datatype *type, uint64_t bits)
{
    uint64_t sign = UINT64_C(1) << (8 * type->size - 1);
    return (int64_t)((bits ^ sign) - sign);
}

/* False if JSON cannot hold it exactly. */
static bool write_element(struct lap_json *json, const struct datatype *type, uint64_t bits,
                          struct slice text)
{
    if (type->size == 0)
        return json_buffer_string(json, text);
    switch (type->form) {
    case TYPE_BOOL:
        lap_json_bool(json, bits != 0);
        return true;
    case TYPE_UNSIGNED:
        lap_json_uint(json, bits);
        return true;
    case TYPE_SIGNED:
        lap_json_int(json, extend_sign(type, bits));
        return true;
    default:
        return write_float(json, type, bits);
    }
}

bool tensor_write_json(buffer *out, const struct datatype *type, struct slice bytes)
{
    struct lap_json json = json_buffer_writer(out);
    struct proto rest = proto_of(bytes);
    struct slice text;
    bool is_exact = true;
    for (uint64_t bits; next_element(type, &rest, &bits, &text);)
        is_exact &= write_element(&json, type, bits, text);
    return is_exact;
}
