/* The tables `roofline` and `mfu`. People also get the peaks that were used, and what is missing. */
#pragma once

#include "report/view.h"

void roofline_view_add(struct document *document, const struct summary *summary,
                       const struct view_options *options);
void mfu_view_add(struct document *document, const struct summary *summary,
                  const struct view_options *options);

/* Plots the calls on the first recording's device, if they have FLOPs and bytes. */
void roofline_chart_add(struct document *document, const struct summary *summary);
