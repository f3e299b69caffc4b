/* Reads a verb's inputs, whatever their formats. Each trace is summarised and freed before the next.
 * A zeroed haul is empty. */
#pragma once

#include "core/document.h"
#include "core/summary.h"
#include "read/formats.h"
#include "read/inputs.h"

struct haul {
    struct inputs inputs;
    struct summary summary;
    struct entries entries;
    struct results results;
    size_t entries_file_count;
    size_t read_count;
    size_t failure_count;
};

/* A file that cannot be read is named on stderr and counted, and the rest are read. What a folder holds in
 * no known format is skipped with a warning. `format_name` is NULL to recognise formats by content. */
bool gather(struct haul *haul, const text_list *paths, const char *format_name, struct document *document,
            struct error *err);

void haul_free(struct haul *haul);
