#include "results/read/from_json.h"

#include "io/json/json.h"

void from_json_note_fields(struct results *results, json_object *object, const char *fields)
{
    buffer field = {0};
    while (*fields) {
        field.count = 0;
        buffer_append(&field, fields, strcspn(fields, " "));
        results_note(results, field.items, json_tree_text(object, field.items));
        fields += field.count;
        if (*fields == ' ')
            fields++;
    }
    array_free(&field);
}

size_t from_json_add_samples(struct results *results, struct benchmark *benchmark, struct metric metric,
                             json_object *array, double scale)
{
    size_t count = json_tree_length(array);
    for (size_t i = 0; i < count; i++)
        results_add_sample(results, benchmark, metric, json_tree_as_number(json_tree_at(array, i)) * scale);
    return count;
}

const char *from_json_require(json_object *object, const char *key, struct error *err)
{
    const char *text = json_tree_text(object, key);
    if (!text)
        error_format(err, "a result has no \"%s\"", key);
    return text;
}

void from_json_add_parameters(struct results *results, struct benchmark *benchmark, json_object *object)
{
    if (benchmark->parameters.count)
        return;
    json_tree_for_each(member, object)
    {
        const char *value = json_tree_as_text(json_tree_value(member));
        results_add_parameter(results, benchmark, json_tree_key(member), value, NULL);
    }
}

bool from_json_has_array(struct slice head, const char *key, const char *other_key)
{
    if (json_tree_looks_like(head, '[', key, other_key))
        return true;
    const char *end = head.bytes + head.size;
    for (const char *at = head.bytes; (at = memmem(at, (size_t)(end - at), "\n[", 2)) != NULL; at++) {
        const char *first = at + 2;
        while (first < end && json_is_space(*first))
            first++;
        if (first < end && *first == '{')
            return json_tree_looks_like(slice_between(at, end), '[', key, other_key);
    }
    return false;
}
