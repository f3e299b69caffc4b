/* Reads a verb's inputs, whatever their formats. Each trace is freed once it is summarised. */
#pragma once

#include "input/input_set.h"

/* Finds the files behind one or more paths, and leaves out those that repeat others, with warnings. */
bool input_set_find(struct input_set *input_set, const text_list *paths,
                    const struct input_options *input_options, struct document *document, struct error *err);

/* A file that cannot be read goes to `on_failure` and is counted, and the rest are read. What a folder holds
 * in no known format is skipped with a warning. */
bool input_set_read(struct input_set *input_set, const struct input_options *input_options,
                    struct document *document, struct error *err);

/* Both, for a caller that has no use for the warnings. */
bool input_set_load(struct input_set *input_set, const text_list *paths,
                    const struct input_options *input_options, struct error *err);
