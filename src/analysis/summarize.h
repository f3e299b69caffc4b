/* From a trace to its summary. */
#pragma once

#include "core/summary.h"
#include "core/trace.h"

/* Fills the empty `summary` with one recording, and sorts the trace on the way. */
bool summarize(struct trace *trace, const char *file, const char *format, struct summary *summary,
               struct error *err);
