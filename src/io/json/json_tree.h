/* Whole JSON documents, through json-c, and forgiving ways to look into them. Every accessor takes NULL and
 * values of the wrong type, and then gives nothing. An integer past 64 bits is a double that keeps its
 * digits. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <json_object.h>
#include <linkhash.h>

/* Whether a document in `head` starts with `opener`, and has each of the keys at some depth. */
bool json_tree_looks_like(struct slice head, char opener, const char *key, const char *other_key);

/* Calls `visit` with each document in turn. Lines of other text between documents are passed over. */
typedef bool json_tree_visitor(void *context, json_object *document, size_t index, struct error *err);
bool json_tree_each(struct slice text, json_tree_visitor *visit, void *context, struct error *err);

/* The same for a caller that walks each document with the cursor of io/json.h, since a tree costs more than
 * all else that is done with a large file. `text` must be padded for the cursor, and so is each document. */
typedef bool json_text_visitor(void *context, struct slice document, size_t index, struct error *err);
bool json_tree_each_text(struct slice text, json_text_visitor *visit, void *context, struct error *err);

/* The member's value, which `object` owns, or NULL. */
json_object *json_tree_get(json_object *object, const char *key);

/* A scalar as text, and a container as JSON; the value owns the text. For null, json_tree_as_text gives
 * "null" and json_tree_text NULL. */
const char *json_tree_as_text(json_object *value);
const char *json_tree_text(json_object *object, const char *key);

/* All the bytes of a string, which may hold a NUL. Empty for any other value. */
struct slice json_tree_as_string(json_object *value);

/* Any value as JSON without spaces. It lasts until the value changes, or is written again. */
const char *json_tree_compact(json_object *value);

/* A number, or a string that holds one; otherwise NaN. */
double json_tree_as_number(json_object *value);
double json_tree_number(json_object *object, const char *key);

bool json_tree_is_true(json_object *object, const char *key);

/* The one document that is all of `text`, for the caller to release with json_object_put; NULL on error. */
json_object *json_tree_parse(struct slice text, struct error *err);

/* json_tree_parse on the contents of a file. */
json_object *json_tree_read(const char *path, struct error *err);

size_t json_tree_length(json_object *array);
json_object *json_tree_at(json_object *array, size_t index);

/* The members of an object, in the order of the file. */
struct lh_entry *json_tree_first(json_object *object);
#define json_tree_for_each(member, object) \
    for (struct lh_entry *member = json_tree_first(object); member; member = member->next)
#define json_tree_key(member) ((const char *)lh_entry_k(member))
#define json_tree_value(member) ((json_object *)lh_entry_v(member))
