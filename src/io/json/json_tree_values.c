/* The ways to look into a tree. */
#include "io/json/json_tree.h"

#include <math.h>

json_object *json_tree_get(json_object *object, const char *key)
{
    json_object *value = NULL;
    json_object_object_get_ex(object, key, &value);
    return value;
}

const char *json_tree_as_text(json_object *value)
{
    return value ? json_object_get_string(value) : "null";
}

struct slice json_tree_as_string(json_object *value)
{
    if (!json_object_is_type(value, json_type_string))
        return (struct slice){"", 0};
    return (struct slice){json_object_get_string(value), (size_t)json_object_get_string_len(value)};
}

const char *json_tree_compact(json_object *value)
{
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
}

const char *json_tree_text(json_object *object, const char *key)
{
    return json_object_get_string(json_tree_get(object, key));
}

double json_tree_as_number(json_object *value)
{
    if (json_object_is_type(value, json_type_double) || json_object_is_type(value, json_type_int))
        return json_object_get_double(value);
    if (!json_object_is_type(value, json_type_string))
        return NAN;
    char *rest = NULL;
    const char *text = json_object_get_string(value);
    double number = strtod(text, &rest);
    return rest > text && *rest == '\0' ? number : NAN;
}

double json_tree_number(json_object *object, const char *key)
{
    return json_tree_as_number(json_tree_get(object, key));
}

bool json_tree_is_true(json_object *object, const char *key)
{
    json_object *value = json_tree_get(object, key);
    return json_object_is_type(value, json_type_boolean) && json_object_get_boolean(value);
}

size_t json_tree_length(json_object *array)
{
    if (!json_object_is_type(array, json_type_array))
        return 0;
    return json_object_array_length(array);
}

json_object *json_tree_at(json_object *array, size_t index)
{
    if (index >= json_tree_length(array))
        return NULL;
    return json_object_array_get_idx(array, index);
}

struct lh_entry *json_tree_first(json_object *object)
{
    if (!json_object_is_type(object, json_type_object))
        return NULL;
    return json_object_get_object(object)->head;
}
