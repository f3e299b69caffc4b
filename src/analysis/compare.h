/* From two sets of results to a verdict on each benchmark and metric. */
#pragma once

#include "analysis/matching.h"

struct threshold {
    const char *pattern; /* as for --filter; NULL for all */
    double fraction;
};

struct compare_settings {
    struct matching_options matching;
    text_list metrics;                  /* patterns, or "all"; none for each benchmark's main ones */
    ARRAY(struct threshold) thresholds; /* the last that fits a name holds */
    double tolerance;                   /* NaN for the default */
    double alpha;
    bool is_paired;
    bool uses_means;
    enum rule rule; /* RULE_NONE to choose for each row */
    bool ignores_devices;
};

#define COMPARE_DEFAULT_ALPHA 0.05

/* Fills the zeroed `comparison`, which must be freed whatever the result. */
bool compare_results(struct comparison *comparison, const struct results *const sides[SIDE_COUNT],
                     const struct compare_settings *settings, struct error *err);
