/* Finds the strings in a request's body that may be secrets. Copies in `arena` are appended to `found`. */
#pragma once

#include "io/json/json_tree.h"

/* Those under a name such as "api_key", at any depth. */
void body_secrets_by_name(json_object *body, struct arena *arena, text_list *found);

/* The same, and every string in a member that is not known to be a setting of the model. */
void body_secrets_of_extra(json_object *extra, struct arena *arena, text_list *found);
