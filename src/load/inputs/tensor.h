/* Tensors as KServe has them: row-major and little-endian, with each BYTES element after its length. */
#pragma once

#include "load/inputs/shape.h"

/* The size of the length before each BYTES element. */
enum { TENSOR_LENGTH_BYTES = 4 };

/* One of KServe's types of element. They are static, so pointers to them can be compared. */
struct datatype {
    const char *name;
    size_t size; /* of an element; 0 for BYTES */
    enum { TYPE_BOOL, TYPE_UNSIGNED, TYPE_SIGNED, TYPE_FLOAT, TYPE_HALF, TYPE_BRAIN_FLOAT, TYPE_BYTES } form;
};

/* It borrows its name and its bytes. */
struct tensor {
    const char *name;
    const struct datatype *type; /* NULL if the tensor is absent */
    struct shape shape;
    struct slice bytes;
};

/* NULL for an unknown name. */
const struct datatype *datatype_named(const char *name);

/* Appends a number, given by the low bytes of `bits`, or a BYTES element. */
void tensor_append_bits(buffer *out, const struct datatype *type, uint64_t bits);
void tensor_append_string(buffer *out, struct slice text);
/* Starts a BYTES element, whose bytes the caller appends. */
void tensor_append_length(buffer *out, size_t length);

/* Appends the elements of a JSON value, which may be nested, and refuses any that the type cannot hold. */
bool tensor_append_json(buffer *out, const struct datatype *type, json_object *value, struct error *err);

/* Appends a value that is valid for most models: a float in [0, 1), any 8-bit integer, or else 0 or 1, which
 * serves as a token, a mask or an index. Not for BYTES. */
void tensor_append_random(buffer *out, const struct datatype *type, uint64_t *seed);

/* -1 if the bytes are not whole elements. */
int64_t tensor_count_elements(const struct datatype *type, struct slice bytes);

/* Cuts the first BYTES element off `rest`. False at the end, or if the element is not whole. */
bool tensor_take_string(struct slice *rest, struct slice *text);

/* Appends the elements as JSON, with commas between them. False if JSON cannot hold one exactly; a number
 * is then null, and a string has U+FFFD in it. */
bool tensor_write_json(buffer *out, const struct datatype *type, struct slice bytes);
