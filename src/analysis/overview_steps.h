/* The overview's sentences on step time. */
#pragma once

#include "core/document.h"
#include "core/summary.h"

void overview_add_steps(struct document *document, const struct summary *summary);
