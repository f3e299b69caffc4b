/* One layer's operations and kinds, largest self time first. Every view of operations starts here. */
#pragma once

#include "output/table.h"
#include "summary/summary.h"

/* A row of the table `ops`. */
struct op_row {
    const char *layer;
    const char *category;
    const char *kind;
    struct name name;
    int64_t count;
    int64_t total_ns;
    int64_t self_ns;
    int64_t mean_ns;
    int64_t min_ns;
    int64_t p50_ns;
    int64_t p99_ns;
    int64_t max_ns;
    int64_t idle_ns;
    double share;
    double cumulative;
};

/* A row of the table `categories`. */
struct kind_row {
    const char *layer;
    const char *kind;
    int64_t count;
    int64_t self_ns;
    double share;
    double cumulative;
    struct parts largest;
};

enum ranking_scope {
    RANK_EVERYTHING,
    RANK_WITHOUT_IDLE, /* leaves out the waits of idle threads */
    /* Also waits for the device, the profiler's own time, and the host's work outside the steps. It folds
     * Python's built-ins. */
    RANK_WORK,
};

/* ranking_of fills it, in the arena. It points into the summary. */
struct ranking {
    struct op_row *ops;
    size_t op_count;
    struct kind_row *kinds;
    size_t kind_count;
    int64_t self_ns;
    /* Self time that the scope left out. */
    int64_t idle_ns;
    int64_t sync_ns;
    int64_t profiler_ns;
    int64_t outside_ns; /* before the first step and after the last */
    struct part largest_outside;
};

/* `shortens` gives kernels their labels. */
struct ranking ranking_of(struct arena *arena, const struct summary *summary, enum layer layer,
                          enum ranking_scope scope, bool shortens);

/* The tables `ops` and `categories`, with every column. */
struct table *ranking_ops_table(struct arena *arena, const struct ranking *ranking);
struct table *ranking_kinds_table(struct arena *arena, const struct ranking *ranking);
