/* The table of MediaPipe's print_profile, byte for byte. */
#pragma once

#include "base/error.h"
#include "output/document.h"

#include <stdio.h>

/* Keeps the table's first column, and then those that the patterns match, in their order. Unlike elsewhere,
 * case counts. */
bool mediapipe_choose_columns(struct arena *arena, struct table *table, const text_list *patterns,
                              struct error *err);

/* Columns are padded to one width, unless `is_compact`. */
void render_mediapipe(struct arena *arena, const struct table *table, bool is_compact, FILE *out);
