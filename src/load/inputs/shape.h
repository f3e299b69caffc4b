/* The dimensions of a tensor. */
#pragma once

#include "io/json/json_tree.h"

#include <stdint.h>

enum { MAX_RANK = 16, FREE_DIMENSION = -1 };
#define LIMIT_TENSOR_BYTES (INT64_C(1) << 31)

/* A zeroed shape is a scalar's. */
struct shape {
    size_t rank;
    int64_t dims[MAX_RANK]; /* FREE_DIMENSION where the model takes any size */
};

/* From "1,2,3", or from a JSON array. Only -1 may be negative. */
bool shape_parse(const char *text, struct shape *shape);
bool shape_from_json(json_object *array, struct shape *shape);

/* FREE_DIMENSION if a dimension is free. The count stops at LIMIT_TENSOR_BYTES. */
int64_t shape_elements(const struct shape *shape);

bool shape_equals(const struct shape *a, const struct shape *b);

/* As "[1,2,3]". */
void shape_append(buffer *out, const struct shape *shape);
