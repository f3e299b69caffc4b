/* The tables of memory, and its chart. */
#pragma once

#include "report/view.h"

view_maker view_memory, view_memory_peak, view_memory_steps, view_memory_growth;

/* What people can do about the table of that name, which has no rows. */
const char *memory_why_empty(const struct summary *summary, const char *table);

/* One device of one recording. */
struct memory_place {
    const struct recording *recording;
    const struct memory_use *use; /* NULL if no recording has any */
};

/* Where the peak is highest. The host counts only where no device has memory. */
struct memory_place memory_fullest(const struct summary *summary);

/* Such as "GPU 0", "the host" or "GPU 3 of rank 11". */
const char *memory_place_label(struct arena *arena, const struct summary *summary, struct memory_place place);

/* Draws the fullest device's level over the whole recording. */
void memory_chart_add(struct document *document, const struct summary *summary);
