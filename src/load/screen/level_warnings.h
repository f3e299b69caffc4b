/* What a reader must know before trusting a level's figures. */
#pragma once

#include "load/generator/generator.h"

/* `name` is as "concurrency 4", and `abandoned` counts the requests that had no reply when it ended. */
void level_warnings_add(struct load_report *report, const struct load_level *level, const char *name,
                        const struct generator *generator, size_t abandoned);
