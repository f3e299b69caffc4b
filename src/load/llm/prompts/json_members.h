/* Pieces of request bodies, kept as text for lap_json_raw. */
#pragma once

#include "io/json/json_tree.h"

/* The members of an object or the elements of an array, as JSON without the brackets. */
static inline const char *json_members_of(struct arena *arena, json_object *container)
{
    const char *text = json_tree_compact(container);
    return arena_copy(arena, text + 1, strlen(text) - 2);
}
