/* One trace on its way to a summary: what the passes share, and the passes in the order in which they run.
 * `summarize` owns it. */
#pragma once

#include "analysis/summary_parts.h"
#include "summary/summary.h"
#include "trace/steps/steps.h"

#define NO_OP UINT32_MAX
#define ANY_PROCESS UINT32_MAX

/* A gap this short between queued kernels is the cost of starting one. */
enum { KERNEL_START_NS = 30000 };

/* The part of a training step that work belongs to. */
enum phase { PHASE_OTHER, PHASE_FORWARD, PHASE_BACKWARD, PHASE_OPTIMIZER, PHASE_DATA, PHASE_COUNT };

/* Where on the host a piece of work came from. It is its own hash key. */
struct origin {
    uint32_t owner;           /* the innermost operator, or NO_OP */
    uint32_t annotation;      /* the innermost that is no step, or NO_OP */
    uint32_t launch;          /* the runtime's call, or NO_OP */
    uint32_t module;          /* a string, as in struct frame_context */
    uint32_t source;          /* likewise */
    uint32_t location;        /* likewise */
    uint32_t collective;      /* the detail of the innermost operator that describes one, or 0 */
    uint32_t collective_kind; /* of the innermost range that names one, plus 1; or 0 */
    uint32_t phase;
};

/* What device work takes up. Where they overlap, the first of these counts. */
enum work_class { CLASS_COMPUTE, CLASS_COMMUNICATION, CLASS_COPY, CLASS_COUNT };

/* A stream that has work. */
struct device_track {
    const struct track *track;
    const char *device_name;
    const char *name;
    uint32_t device;  /* an index in the recording's devices */
    uint32_t *groups; /* by span, an index in `work_groups`; from device_work_run */
};

/* When one device was busy, and with what. */
struct device_activity {
    struct intervals classes[CLASS_COUNT];
    struct interval whole;
    ARRAY(const struct span *) restarts; /* launched work that starts after its stream was idle, in order */
    uint32_t process; /* of the host, if the file has one for each device; else ANY_PROCESS */
    bool is_used;     /* it did more than next to nothing, and some of that in the window */
};

/* The origins of a graph's nodes, in order, from the calls that were captured into it. */
struct graph_capture {
    ARRAY(uint32_t) origins;
};

/* Device work that has one name and one origin, as the overview and the findings see it. */
struct work_group {
    const char *label;
    uint32_t origin;
    bool is_unfused;
    bool is_unfused_attention;
};

/* A stretch in which a device was idle, and what had most of it. */
struct idle_stretch {
    struct interval time;
    uint32_t device;
    enum stall cause;
};

/* The trace, the summary that it becomes, and what each pass leaves for the later ones. */
struct analysis_context {
    struct trace *trace;
    struct summary *summary;
    struct recording *recording;
    const struct summary_parts *wanted;
    struct step_index steps;
    struct intervals window; /* of the steps; empty without any */
    enum kind *kinds;        /* by operation */
    bool *is_idle;           /* by thread */

    /* From devices_list. */
    ARRAY(struct device_track) device_tracks; /* in order of their names */
    ARRAY(struct device_activity) devices;    /* as the recording's */
    bool covers_steps;                        /* the overview covers the window, rather than the whole file */

    /* From attribution_run. */
    ARRAY(struct origin) origins; /* the first says nothing */
    uint32_t *link_origins;
    bool *is_container;      /* by operation: a compiled region, or a graph's launch */
    struct call_cost *costs; /* by operation: of one call of an operator */

    /* From kernel_kinds_run. */
    enum work_class *classes; /* by operation */

    /* From device_time_run. */
    struct intervals any_busy; /* in which any device worked, if there are several */

    /* From graph_captures_run. */
    ARRAY(struct graph_capture) captures;
    uint32_t *link_captures; /* an index plus 1, or 0; NULL if no launch has one */

    /* From device_work_run. */
    ARRAY(struct op_sample) compute_samples; /* of `step_parts`, before overlap is allowed for */
    ARRAY(struct work_group) work_groups;

    /* From timeline_choose. */
    struct intervals shown; /* the time that the timeline shows */

    /* From stalls_run. */
    ARRAY(struct idle_stretch) idle_stretches; /* within `shown` */
};

/* Lists the devices and their streams, and finds the ranks of a file that holds several. */
void devices_list(struct analysis_context *analysis);

/* Walks the host's threads. It finds each launch's origin, and adds up operators, FLOPs and shapes. Without a
 * device, it also adds up the operators' own time by module, phase and source. */
void attribution_run(struct analysis_context *analysis);

/* Settles the kind and the class of each kernel. All later passes read these, and none has rules of its own.
 */
void kernel_kinds_run(struct analysis_context *analysis);

/* Finds when each device was busy, and with what, and measures it over the whole file. */
void device_time_run(struct analysis_context *analysis);

/* Matches the launches of graphs to the captures that made them. */
void graph_captures_run(struct analysis_context *analysis);

/* Adds up device work by what it is and where it came from. */
void device_work_run(struct analysis_context *analysis);

/* Adds up the calls whose FLOPs or bytes are known, and the matrix FLOPs of each step. */
void roofline_run(struct analysis_context *analysis);

/* Follows what is allocated on each device, and finds the owners of the peak and of what grows. */
void memory_use_run(struct analysis_context *analysis);

/* Divides the time of each sampled step into parts, for compare. */
void step_parts_run(struct analysis_context *analysis);

/* Finds what slow first steps took beyond the usual one. */
void warm_up_run(struct analysis_context *analysis);

/* Adds up the host's work that lies before and after the steps. */
void outside_steps_run(struct analysis_context *analysis);

/* Chooses the steps that the timeline shows. */
void timeline_choose(struct analysis_context *analysis);

/* Measures each device over the window, and says why it was idle or, without a device, why steps did no work.
 */
void stalls_run(struct analysis_context *analysis);

/* Lists the collectives of each process group. */
void collective_calls_run(struct analysis_context *analysis);

/* Times each operation, over the file and in the sampled steps, on all threads. One of them runs `beside`,
 * which must leave the summary's operations alone. Device work is timed after that. */
typedef void analysis_pass(struct analysis_context *analysis);
void operations_run(struct analysis_context *analysis, analysis_pass *beside);

/* Counts device work that starts before its launch, or that covers many others. It runs beside the timing of
 * device work. */
void clock_damage_run(struct analysis_context *analysis);

/* Replays a few typical steps with what each finding would change. */
void predictions_run(struct analysis_context *analysis);

/* Keeps the spans of the chosen steps, with their critical path and the causes of their idle time. */
void timeline_run(struct analysis_context *analysis);

/* Adds up time by path from the top. */
void tree_run(struct analysis_context *analysis);

/* Joins the samples of operations that are too small to matter in any step. */
void step_samples_thin(struct analysis_context *analysis);

/* Adds work to the module and the phase of its origin. If it could be fused, also to its source, for which
 * `name` may stand in. */
void origins_add_work(struct analysis_context *analysis, const struct origin *origin, enum kind kind,
                      const char *name, struct work_sums work, bool can_fuse);

/* Notes which Python code the work of that name came from, if the trace has stacks. */
void origins_add_source(struct analysis_context *analysis, const struct origin *origin, const char *name,
                        struct work_sums work);

/* Of work that could be fused at all. */
static inline bool origins_is_unfused(const struct origin *origin, enum kind kind)
{
    return kind_can_fuse(kind) && origin->phase != PHASE_DATA;
}

/* For time in no operator, such as the Python of a data loader. */
void origins_add_to_phase(struct analysis_context *analysis, const struct origin *origin,
                          struct work_sums work);

/* The process group, as a string, of a launched kernel that no rank can leave before the last has come. 0 for
 * any other work, or if the group is not known. */
uint32_t collective_calls_group(const struct analysis_context *analysis, const struct span *work);

/* The description of a collective, which is its kernel's or else its operator's; and its kind. */
const struct detail *origins_collective(const struct analysis_context *analysis, uint32_t op,
                                        const struct origin *origin);
enum collective_kind origins_collective_kind(const struct analysis_context *analysis, uint32_t op,
                                             const struct origin *origin);

/* How a device's time divides in a stretch. `gaps`, if not NULL, gets the idle times, in order. */
typedef ARRAY(struct interval) gap_list;
struct device_times device_time_measure(const struct device_activity *device, struct interval stretch,
                                        gap_list *gaps);

/* The end of the last work that starts before `ns`, on any device; or INT64_MIN. */
int64_t device_time_last_end(const struct analysis_context *analysis, int64_t ns);

static inline bool analysis_has_devices(const struct analysis_context *analysis)
{
    return analysis->device_tracks.count > 0;
}

/* Whether the file holds several ranks, each with a process and a device of its own. */
static inline bool analysis_has_ranks(const struct analysis_context *analysis)
{
    return analysis->devices.count && analysis->devices.items[0].process != ANY_PROCESS;
}

static inline enum layer analysis_timed_layer(const struct analysis_context *analysis)
{
    return analysis_has_devices(analysis) ? LAYER_DEVICE : LAYER_HOST;
}

static inline const char *analysis_op_name(const struct analysis_context *analysis, uint32_t op)
{
    return trace_text(analysis->trace, analysis->trace->ops.items[op].name);
}

/* Of device work, in `origins`. */
static inline uint32_t analysis_origin_index(const struct analysis_context *analysis, const struct span *work)
{
    return steps_launch(&analysis->steps, work) ? analysis->link_origins[work->link] : 0;
}

static inline const struct origin *analysis_origin_of(const struct analysis_context *analysis,
                                                      const struct span *work)
{
    return &analysis->origins.items[analysis_origin_index(analysis, work)];
}

static inline bool analysis_is_of_graph(const struct analysis_context *analysis, const struct origin *origin)
{
    return origin->launch != NO_OP && analysis->is_container[origin->launch];
}

/* The innermost operator, unless it or the launch is a container. Otherwise NO_OP. */
static inline uint32_t analysis_operator_of(const struct analysis_context *analysis,
                                            const struct origin *origin)
{
    if (origin->owner == NO_OP || analysis->is_container[origin->owner] ||
        analysis_is_of_graph(analysis, origin))
        return NO_OP;
    return origin->owner;
}

/* The index in `work_groups` of one of the stream's spans. */
static inline uint32_t analysis_group_of(const struct device_track *stream, const struct span *work)
{
    return stream->groups[work - stream->track->spans.items];
}

/* What the overview calls one of the stream's spans. */
static inline const char *analysis_label_of(const struct analysis_context *analysis,
                                            const struct device_track *stream, const struct span *work)
{
    return analysis->work_groups.items[analysis_group_of(stream, work)].label;
}

/* The overview covers the work of the steps, and whatever else starts in their window. */
static inline bool analysis_covers(struct analysis_context *analysis, uint32_t step, int64_t start_ns)
{
    return !analysis->covers_steps || step != NO_STEP ||
           intervals_overlap_ns(&analysis->window, start_ns, start_ns + 1) > 0;
}

static inline bool track_is_of_process(const struct trace *trace, const struct track *track, uint32_t process)
{
    return process == ANY_PROCESS || track_process(trace, track) == process;
}
