/* The server's own counters. They run since each model was loaded, so only differences mean anything. */
#pragma once

#include "load/server/model.h"

/* The caller releases it with json_object_put. NULL on error. */
json_object *statistics_read(struct client *client, const struct model *model, struct error *err);

/* What happened between two readings, for each model of the tree. NULL if a counter went back, as after a
 * reload. */
const struct model_statistics *statistics_between(struct arena *arena, const struct model *model,
                                                  json_object *before, json_object *after);
