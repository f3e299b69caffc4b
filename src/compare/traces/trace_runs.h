/* One side of a comparison of traces, as runs. A run is one trace, or the ranks or hosts of one job. */
#pragma once

#include "compare/traces/step_clock.h"

/* Time in one sampled step. Several may name the same step, and then add up. */
struct step_cost {
    uint32_t place; /* among the run's sampled steps */
    double ns;
};

/* What one run spent in one thing. Most things come in few steps, so only those steps are listed. */
struct cost {
    ARRAY(struct step_cost) steps;
    double even_ns; /* in every step besides, since a summary keeps only the sum of something tiny */
    double ns;      /* in the mean step, or else in all */
    double calls;   /* in a step, or else in all */
};

/* The mean of its recordings. */
struct trace_run {
    step_time_list steps_ns[STAGE_COUNT]; /* all of them */
    size_t sampled_count;                 /* of the main stage, which the costs are of */
    ARRAY(struct cost) costs;             /* by component; it may be short */
    const struct memory_use *memory;      /* of its fullest device; NULL if that was not recorded */
};

typedef ARRAY(struct trace_run) trace_runs;

/* The things that both sides spend time in: operations of the host, and parts of a device's step. */
struct components {
    ARRAY(struct trace_component {
        const char *name;
        const char *kind;
        enum layer layer;
        bool is_wait;   /* it only echoes work that is done elsewhere */
        bool is_gap;    /* idle time or exposed communication, which says nothing of the machine's speed */
        unsigned sides; /* a bit for each side that has it */
        bool is_interpreted; /* its self time is Python's, not a kernel's */
        struct replaced replaced[SIDE_COUNT];
    }) list;
    struct pool keys; /* a letter for the layer, and the name */
    buffer key;       /* scratch */
    struct arena arena;
};

/* Fills the runs of both sides, in the order in which they were given. Things that were renamed become one
 * component. */
void trace_runs_make(const struct summary *const summaries[SIDE_COUNT], const struct step_clock *clock,
                     struct components *components, trace_runs runs[SIDE_COUNT]);

static inline const struct cost *trace_run_cost(const struct trace_run *run, size_t component)
{
    return component < run->costs.count && run->costs.items[component].ns > 0 ? &run->costs.items[component]
                                                                              : NULL;
}

/* The cost in each of the run's `sampled_count` steps, for the caller to free. NULL in a trace without steps.
 */
double *trace_run_samples(const struct trace_run *run, const struct cost *cost);

void trace_runs_free(trace_runs *runs);
void components_free(struct components *components);
