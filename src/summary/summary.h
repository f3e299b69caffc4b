/* What is left when the spans are gone. Summaries merge, associatively and commutatively: they hold
 * integers only, and whatever orders them for output breaks ties by name. A summary owns all its strings.
 * A zeroed summary is empty. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "base/text.h"
#include "replay/dependencies.h"
#include "stats/timing.h"
#include "summary/breakdowns.h"
#include "summary/groups.h"
#include "summary/memory_use.h"
#include "summary/predictions.h"
#include "summary/timeline.h"
#include "trace/cost/peaks.h"
#include "trace/damage.h"
#include "trace/graph.h"
#include "trace/steps/step.h"

/* An operation that is too small to matter in any step has one sample, with this for its step. */
#define ALL_SAMPLED_STEPS (UINT32_MAX - 1)

/* One layer, category and name, over all recordings. */
struct summary_op {
    enum layer layer;
    enum kind kind;
    const char *category;
    const char *name;
    struct timing work;
    struct timing *idle; /* owned: the waits of threads that had nothing to do; NULL if there are none */
    /* Calls whose clock was not read. They are among the aggregates of `work`, with no time. */
    int64_t unclocked_count;
};

/* An ONNX or TensorFlow operator type, or an HLO category. */
struct summary_op_type {
    const char *name;
    int64_t count;
    int64_t total_ns;
    enum layer layer; /* may be LAYER_UNKNOWN */
};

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
    int64_t count;
};

typedef ARRAY(struct op_sample) sample_list;

/* All but `comm_ns` add up to the span. Exposed time is that in which nothing listed before it ran. */
struct device_times {
    int64_t span_ns;
    int64_t compute_ns;
    int64_t comm_ns;
    int64_t exposed_comm_ns;
    int64_t exposed_copy_ns;
    int64_t idle_ns;
};

/* One GPU or TPU of a recording. */
struct device {
    const char *name;
    struct device_times whole;
    struct device_times covered; /* over the window; empty for a device that did next to nothing */
    int64_t unlinked;            /* events that no operator owns */
    int64_t unlinked_ns;
    int64_t left_out; /* events that the overview does not cover */
    int64_t left_out_ns;
    int64_t no_launch; /* events whose launch is not in the file */
    int64_t no_launch_ns;
    int64_t rank;      /* where the ranks of a job were merged into one file; otherwise NO_VALUE */
    const char *model; /* as the trace names it, or "" */
};

/* The matrix FLOPs that one step ran in one precision on one device. */
struct step_flops {
    uint32_t step;   /* an index in `steps` */
    uint32_t device; /* an index in `devices`; 0 if there are none */
    enum cost_source source;
    enum dtype dtype;
    __int128 flops;
};

enum idle_cause { IDLE_HOST_WAIT, IDLE_KERNEL_WAIT, IDLE_OTHER, IDLE_CAUSE_COUNT };

/* The gaps between one stream's events. */
struct stream_idle {
    const char *stream;
    uint32_t device;
    int64_t ns[IDLE_CAUSE_COUNT];
};

/* A recording's time in the collectives of one group. */
struct membership {
    uint32_t group;
    int64_t sum_ns;
    uint32_t device; /* in a file of several ranks, that of the rank */
};

/* What a recording may lack, as bits. Saved summaries store these numbers. */
enum recording_part {
    PART_TREE = 1,
    PART_SHAPES = 2,
    /* Step times by trace/steps/times.h, `no_launch` and `syncs`. Without it, a step with device work is
       timed as in summary version 1: by `device_ns` and `lead_ns`. */
    PART_STEP_TIMES = 4,
    PART_ROOFLINE_AND_MEMORY = 8,
};

/* One trace, usually one rank. */
struct recording {
    const char *file;
    const char *format;
    const char *scope;             /* the options that chose a part of it, or "" */
    int64_t order;                 /* of its input among those given. It is not saved */
    const char *facts[FACT_COUNT]; /* "" where unknown */
    text_list warnings;
    enum producer producer;
    int64_t rank;
    int64_t span_count;
    int64_t start_ns;
    int64_t span_ns;
    int64_t window_ns;    /* the time that the steps take from first to last, or else the span */
    int64_t host_comm_ns; /* of that, the time in which a collective ran on the host */
    int64_t idle_thread_count;
    /* Between a process's first start and last end in the layer, the time that no span covers. */
    int64_t unaccounted_ns[LAYER_COUNT];
    struct damage damage;
    step_list steps; /* in order of start */
    ARRAY(struct op_total) totals;
    sample_list samples;      /* those of one operation are together */
    sample_list part_samples; /* the same, where `op` is an index in the breakdown `step_parts` */
    ARRAY(struct device) devices;
    ARRAY(struct stream_idle) streams;
    ARRAY(struct membership) memberships;
    int64_t identity;           /* a hash of its totals: the same for a trace, its copies and its summary */
    uint32_t parts;             /* bits of enum recording_part */
    int64_t backlog_ns;         /* for which the first step waited behind earlier work */
    int64_t first_iteration_ns; /* as in struct trace */
    /* Of the whole trace, whatever the scope. It is surer than `identity`, but summary version 1 has 0. */
    int64_t fingerprint;
    prediction_list predictions;
    enum doubt doubt;
    struct timeline timeline;
    ARRAY(struct step_flops) step_flops; /* in order of step and device */
    memory_use_list memory;
    /* These two are not saved. Where the graphs were wanted and could not be built, the phrase says why. */
    dependencies_list dependencies;
    const char *replay_obstacle;
};

/* `summarize` makes one of a trace, and summary_decode of a file. */
struct summary {
    ARRAY(struct recording) recordings;
    ARRAY(struct summary_op) ops;
    ARRAY(struct summary_op_type) op_types;
    struct breakdowns breakdowns;
    struct groups groups;
    struct graph graph;
    int64_t all_ns;           /* every duration and gap. It bounds all other sums, so only it can overflow */
    struct peaks given_peaks; /* by the user, for one report. They are neither merged nor saved */

    struct arena arena;
    struct pool op_keys;
    buffer op_key; /* scratch */
    struct pool op_type_keys;
};

/* The index of the operation, which is added if it is new. If the kind differs from that already given
 * for it, as when nodes of several types share a name, it becomes KIND_OTHER. */
uint32_t summary_op(struct summary *summary, enum layer layer, const char *category, const char *name,
                    enum kind kind);

/* The operation's `idle`, which is made if it has none. */
struct timing *summary_op_idle(struct summary_op *op);

void summary_op_free_idle(struct timing **idle);

/* Adds to the row of its layer and name, and returns its index. */
uint32_t summary_add_op_type(struct summary *summary, struct summary_op_type more);

/* Adds to `all_ns`, unless that would overflow. */
bool summary_reserve_time(struct summary *summary, int64_t ns, struct error *err);

/* Moves the contents of `from`, which still has to be freed. On failure `into` is unchanged. */
bool summary_merge(struct summary *into, struct summary *from, struct error *err);

/* The same, but `from` may lack its indexes. */
bool summary_absorb(struct summary *into, struct summary *from, struct error *err);

/* Only the operations and their types. Returns the new index of each, for the caller to free. */
uint32_t *summary_merge_ops(struct summary *into, const struct summary *from);

int64_t summary_unaccounted_ns(const struct summary *summary, enum layer layer);

/* How many steps each of its devices took part in, stubs aside. */
int64_t recording_steps_per_device(const struct recording *recording);

/* Whether it has operations, and all are of this layer. */
bool summary_is_all_in(const struct summary *summary, enum layer layer);

/* Otherwise it has only durations, with no timeline. */
bool summary_has_spans(const struct summary *summary);

bool summary_has_devices(const struct summary *summary);

/* "GPU", "TPU" or "NPU". */
const char *summary_device_word(const struct summary *summary);
const char *recording_device_word(const struct recording *recording);

/* A fact that is a count or a size; 0 if it is not known. */
static inline int64_t recording_number(const struct recording *recording, enum trace_fact fact)
{
    int64_t number = strtoll(recording->facts[fact], NULL, 10);
    return MAX(number, 0);
}

/* Files with and without device work share no sum, rate or median. So where there are both, the overview, the
 * findings and compare describe only the former. */
static inline bool recording_is_described(const struct recording *recording, bool summary_has_devices)
{
    return !summary_has_devices || recording->devices.count > 0;
}

/* The summary must have a recording. */
const struct recording *summary_first_described(const struct summary *summary);

size_t summary_count_without_devices(const struct summary *summary);

/* Without a device, version 1 timed steps as they are timed now. */
static inline bool recording_has_step_times(const struct recording *recording)
{
    return recording->parts & PART_STEP_TIMES || recording->devices.count == 0;
}

/* "" if it is unknown, or if the recording has no device. */
static inline const char *recording_device_model(const struct recording *recording, uint32_t device)
{
    return recording->devices.count ? recording->devices.items[device].model : "";
}

/* How many of its devices have a part in the window. */
int64_t recording_used_devices(const struct recording *recording);

/* The layer whose time is the work: the device's if there is one, or else the host's. */
enum layer summary_timed_layer(const struct summary *summary);

/* Sets `identity`, once the recording is whole. */
void recording_identify(struct recording *recording, const struct summary *summary);

/* By rank, then by file. */
void summary_sort_recordings(struct summary *summary);

void summary_free(struct summary *summary);

void device_times_add(struct device_times *into, struct device_times from);
