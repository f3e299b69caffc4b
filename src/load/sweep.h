/* Which levels to measure: a range, or a binary search for the latency limit. */
#pragma once

#include "load/measure.h"

void sweep_run(struct meter *meter);
