/* The tables of a MediaPipe graph. Each lives in `arena`, and borrows the calculators' names from the graph.
 * With `shortens`, the names get labels. */
#pragma once

#include "output/document.h"
#include "trace/graph.h"

/* The 15 columns of MediaPipe's print_profile, in its units. They come from the trace alone, or from the
 * histograms if there is no trace. */
struct table *calculators_table(struct arena *arena, const struct graph *graph);

/* Each calculator's time, from the trace and what the histograms add to it, most time first. */
struct table *calculators_nodes_table(struct arena *arena, const struct graph *graph, bool shortens);

/* The calculators that set end-to-end latency, in the order in which a frame meets them, or with `is_by_time`
 * most time first. */
struct table *calculators_chain_table(struct arena *arena, const struct graph *graph, bool shortens,
                                      bool is_by_time);
