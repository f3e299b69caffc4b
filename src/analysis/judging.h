/* The figures and the verdict of each row that ran on both sides. */
#pragma once

#include "analysis/compare.h"
#include "analysis/contention.h"

void judging_judge(struct comparison *comparison, const struct results *const sides[SIDE_COUNT],
                   const struct compare_settings *settings, const struct contention *contention);
