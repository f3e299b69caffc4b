/* Where in the program the host waits for a device. */
#pragma once

#include "analysis/stalls/host_activity.h"

/* Adds each wait to the breakdown `syncs`, by its operator and its source line. It reorders them. */
void syncs_add(struct analysis_context *analysis, sync_list *syncs);
