/* Copies the parts of a JSON document into results, for the readers of JSON formats. */
#pragma once

#include "io/json/json_tree.h"
#include "results/read/reader.h"

/* Notes the members of `object` that `fields` names, separated by spaces. */
void from_json_note_fields(struct results *results, json_object *object, const char *fields);

/* Adds each number of `array`, times `scale`. Returns how many elements it has. */
size_t from_json_add_samples(struct results *results, struct benchmark *benchmark, struct metric metric,
                             json_object *array, double scale);

/* The text of a member that must be there. NULL on error. */
const char *from_json_require(json_object *object, const char *key, struct error *err);

/* Adds the members of `object` as parameters, unless the benchmark has some. */
void from_json_add_parameters(struct results *results, struct benchmark *benchmark, json_object *object);

/* json_tree_looks_like for an array, which may follow lines of log that are JSON objects. */
bool from_json_has_array(struct slice head, const char *key, const char *other_key);
