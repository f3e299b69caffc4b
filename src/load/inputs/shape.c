#include "load/inputs/shape.h"

#include "io/json/json_buffer.h"

#include <math.h>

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
    struct lap_json json = json_buffer_writer(out);
    lap_json_begin_array(&json);
    for (size_t i = 0; i < shape->rank; i++)
        lap_json_int(&json, shape->dims[i]);
    lap_json_end_array(&json);
}
