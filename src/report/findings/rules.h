/* One function for each diagnosis. Each adds its finding if the summary has the evidence. To add one, declare
 * it here and list it in findings.c. */
#pragma once

#include "report/findings/finding.h"

typedef void finding_rule(struct findings *findings);

/* findings/rules_idle.c: why a device does nothing. Together these never exceed the idle part of the bar. */
finding_rule find_launch_bound, find_host_sync, find_input_bound, find_queued_idle;

/* findings/rules_warm_up.c: what does not happen in a steady step. */
finding_rule find_warm_up, find_recompilation;

/* findings/rules_transfers.c: moving data. */
finding_rule find_exposed_comm, find_pageable_copies;

/* findings/rules_work.c: the work itself. */
finding_rule find_unfused, find_unfused_attention, find_layout_conversions, find_dominant_op;

/* findings/rules_memory.c: these have no cost in time. */
finding_rule find_memory_growth, find_memory_reserved;
