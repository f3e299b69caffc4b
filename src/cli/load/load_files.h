/* The files that `laptime load` writes at its end. */
#pragma once

#include "cli/load/load_options.h"

/* Call it first, so that no long measurement ends with a file that cannot be written, or that replaces an
 * input. */
bool load_files_check(const struct load_options *options, struct error *err);

/* perf_analyzer's CSV, and one beside it for each direct step of an ensemble. */
bool load_files_write_csv(const struct load_options *options, struct load_report *report, struct error *err);
