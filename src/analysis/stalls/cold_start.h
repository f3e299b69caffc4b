/* A cold start: at the start of a recording, kernels that are loaded on their first use, and first calls that
 * set up a library and so take far longer than later ones. */
#pragma once

#include "analysis/context.h"

/* Adds the times of such calls of that process to `times`. Returns the name of the longest, or NULL. */
const char *cold_start_find(const struct analysis_context *analysis, uint32_t process,
                            struct intervals *times);
