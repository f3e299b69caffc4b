/* What is left when the spans are gone. Summaries merge, associatively and commutatively: they hold
 * integers only, and whatever orders them for output breaks ties by name. A summary owns all its strings.
 * A zeroed summary is empty. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "base/text.h"
#include "core/damage.h"
#include "core/graph.h"
#include "stats/timing.h"

enum { SUMMARY_SAMPLED_STEPS = 256 };

/* One layer, category and name, over all recordings. */
struct summary_op {
    enum layer layer;
    enum kind kind;
    const char *category;
    const char *name;
    struct timing work;
    struct timing idle; /* waits of threads that had nothing to do */
};

struct summary_op_type {
    const char *name;
    int64_t count;
    int64_t total_ns;
};

struct summary_step {
    int64_t number;
    int64_t start_ns;
    int64_t duration_ns;
    int64_t device_ns; /* first start to last end of the work that it launched, or NO_VALUE */
    bool is_sampled;
};

typedef ARRAY(struct summary_step) step_list;

/* An operation's work in one recording. */
struct op_total {
    uint32_t op;
    int64_t count;
    int64_t self_ns;
};

/* An operation's work in one sampled step. Absent means 0. */
struct op_sample {
    uint32_t op;
    uint32_t step; /* an index in `steps` */
    int64_t self_ns;
};

/* One trace, usually one rank. */
struct recording {
    const char *file;
    const char *format;
    const char *facts[FACT_COUNT]; /* "" where unknown */
    text_list warnings;
    enum producer producer;
    int64_t rank;
    int64_t span_count;
    int64_t start_ns;
    int64_t span_ns;
    int64_t idle_thread_count;
    /* Between a process's first start and last end in the layer, the time that no span covers. */
    int64_t unaccounted_ns[LAYER_COUNT];
    struct damage damage;
    step_list steps; /* in order of start */
    ARRAY(struct op_total) totals;
    ARRAY(struct op_sample) samples; /* those of one operation are together */
};

struct summary {
    ARRAY(struct recording) recordings;
    ARRAY(struct summary_op) ops;
    ARRAY(struct summary_op_type) op_types;
    struct graph graph;
    int64_t all_ns; /* every duration and gap. It bounds all other sums, so only it can overflow */

    struct arena arena;
    struct pool op_keys;
    struct pool op_type_keys;
};

/* The index of the operation, which is added if it is new. If the kind differs from that already given
 * for it, as when nodes of several types share a name, it becomes KIND_OTHER. */
uint32_t summary_op(struct summary *summary, enum layer layer, const char *category, const char *name,
                    enum kind kind);

void summary_add_op_type(struct summary *summary, const char *name, int64_t count, int64_t total_ns);

/* Adds to `all_ns`, unless that would overflow. */
bool summary_reserve_time(struct summary *summary, int64_t ns, struct error *err);

/* Moves the contents of `from`, which still has to be freed. On failure `into` is unchanged. */
bool summary_merge(struct summary *into, struct summary *from, struct error *err);

int64_t summary_unaccounted_ns(const struct summary *summary, enum layer layer);

/* By rank, then by file. */
void summary_sort_recordings(struct summary *summary);

void summary_free(struct summary *summary);
