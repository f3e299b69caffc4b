/* What the host did while a device waited long for it. */
#pragma once

#include "analysis/stalls/host_activity.h"

/* Looks for the innermost operator, annotation or Python function that covers three quarters of the gaps,
 * summed over its calls. If there is one, it gets that share of `blamed_ns` as STALL_HOST_WORK. */
void long_gaps_explain(struct analysis_context *analysis, const struct host_activity *host,
                       struct intervals *gaps, int64_t blamed_ns);
