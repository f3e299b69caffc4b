/* Sums by name. Each analysis that ends in "time by something" keeps its result here, as rows of its own
 * struct, and they merge and are saved with no code of their own. In each row the key comes first and the
 * sums follow. Sums stop at their type's largest value. Zeroed breakdowns are empty, and own their strings.
 */
#pragma once

#include "base/pool.h"
#include "base/text.h"
#include "io/codec.h"
#include "trace/cost/dtypes.h"
#include "trace/kinds/collectives.h"
#include "trace/vocabulary.h"

/* Of rows that summary version 1 saved from files with and without device work. They are added to no layer's.
 */
#define LAYER_UNKNOWN LAYER_COUNT

/* Events and their self time. */
struct work_sums {
    int64_t count;
    int64_t ns;
    int64_t covered_count; /* the part that the overview covers */
    int64_t covered_ns;
};

/* Calls whose FLOPs are known. A rate is `timed_flops` over `ns`, since a call may have launched nothing. */
struct flop_sums {
    __int128 flops;
    __int128 timed_flops; /* of the calls whose time is in `ns` */
    int64_t calls;
    int64_t ns;
};

/* An operator that owns device work. */
struct operator_row {
    const char *name;
    struct work_sums own;
    int64_t total_ns;      /* with the operators inside it */
    int64_t covered_calls; /* that launched work themselves; 0 if that is not known */
};

/* Device work by its whole name, under one operator. */
struct kernel_row {
    const char *operator_name; /* "" if it has none */
    const char *name;
    struct work_sums work;
};

/* What stands around the launch of device work. */
enum work_owner { OWNER_OPERATOR, OWNER_CONTAINER, OWNER_NONE, OWNER_COUNT };

/* Device work as the overview names it: by its operator, or else by its kernel's short name. */
struct work_row {
    const char *name;
    enum kind kind;
    enum work_owner owner;
    const char *kernel; /* the whole name where `name` is a short one, or of a pageable copy; otherwise "" */
    bool is_unfused_attention;
    struct work_sums work;
};

/* Where device work with no operator came from. */
struct launcher_row {
    const char *call;
    const char *annotation; /* around the call, or "" */
    struct work_sums work;
};

/* From the end of a launch call to the start of its work. */
struct launch_row {
    const char *call;
    struct work_sums work;
    int64_t delay_ns;
    int64_t max_delay_ns;
};

/* The FLOPs of one operator, or of device work that states its own. */
struct flops_row {
    enum layer layer; /* that was timed */
    const char *name;
    enum kind kind;
    struct flop_sums sums;
};

/* The calls of one operator that have the same input shapes. */
struct shape_row {
    enum layer layer; /* that was timed */
    const char *name;
    const char *shapes;
    struct flop_sums sums;
};

/* Work by the part of the program that it came from. */
struct origin_row {
    enum layer layer; /* that was timed */
    const char *name;
    const char *location; /* "file.py(12)", or "" */
    struct work_sums work;
};

/* The calls of a class of nn.Module, or of a Python function. */
struct call_row {
    const char *name;
    int64_t calls;
};

/* Device work that communicates. But for `work`, its sums are of what the overview covers. */
struct communication_row {
    enum collective_kind kind;
    struct work_sums work;
    int64_t exposed_ns; /* in which its device did not compute */
    int64_t bytes;
    __int128 bus_bytes;
    int64_t bus_ns; /* of the events that `bus_bytes` is known for */
};

/* Copies to or from memory that is not pinned. */
struct pageable_row {
    const char *name;
    struct work_sums work;
    int64_t covered_bytes;
};

/* Why a device was idle or, without a device, why a step did no work. Saved summaries store these numbers. */
enum stall {
    STALL_INPUT,         /* the subject is the loader */
    STALL_COMPILATION,   /* before the first normal step */
    STALL_RECOMPILATION, /* after it */
    STALL_COLD_START,    /* loading kernels and setting up libraries; the subject is the slowest such call */
    STALL_SLOW_START,    /* the rest of what slow first steps took beyond the usual one */
    STALL_SYNC,
    STALL_LAUNCH,
    STALL_LONG_LAUNCH, /* the part of STALL_LAUNCH in long gaps */
    STALL_HOST_WORK,   /* the part of that in which the subject ran */
    STALL_QUEUED,      /* the work was queued already; the subject is its launch call */
    STALL_COUNT,
};

/* The time that was lost to one cause. */
struct stall_row {
    enum layer layer;
    enum stall cause;
    const char *subject; /* or "" */
    const char *caller;  /* the user's function or annotation around the subject, or "" */
    int64_t count;
    int64_t ns;
};

/* Where the host waited for a device. */
struct sync_row {
    const char *operator_name; /* the outermost, or "" */
    const char *source;        /* "file.py(12)", or "" */
    const char *call;
    int64_t count;
    int64_t wait_ns;
    int64_t idle_ns; /* of the device, afterwards */
};

enum { TREE_MOST_DEPTH = 200 };

/* One path from the top. */
struct tree_row {
    enum layer layer;
    uint32_t parent; /* the index of an earlier row plus 1, or 0 at the top */
    const char *name;
    int64_t calls;
    int64_t self_ns;
    int64_t total_ns;
};

/* A part of a device's step: a name as in struct work_row, or one of those below. A recording's
 * `part_samples` hold the times. */
struct step_part_row {
    const char *name;
    enum kind kind;
};

#define PART_IDLE "(idle)"
#define PART_COMMUNICATION "(exposed communication)"
#define PART_COPIES "(exposed copies)"

/* The collectives of one sort, summed over ranks. */
struct collective_row {
    const char *group; /* "" if the trace names none */
    enum collective_kind kind;
    int64_t bytes; /* of each; part of the key */
    int64_t calls;
    int64_t ns;
};

/* Where the FLOPs and bytes of a call come from. Saved summaries store these numbers. */
enum cost_source {
    COST_OF_MATRIX,    /* the formula of a product, a convolution or attention */
    COST_OF_STREAMING, /* any other formula */
    COST_STATED,       /* the compiler, which does not say in which precision */
    COST_SOURCE_COUNT,
};

/* Calls that have one cost, on one model of device. Peaks are not in it, so a report can be given others. */
struct roofline_row {
    enum layer layer;   /* that was timed */
    const char *device; /* as the trace names its model, or "" */
    const char *name;
    const char *shapes;
    const char *label; /* of most of its time: as in struct work_row, or the operator whose own time it is */
    enum cost_source source;
    enum dtype dtype;
    int64_t flops; /* of one call, as the next two; see struct call_cost */
    int64_t bytes;
    int64_t unaligned;
    struct work_sums work; /* it counts calls */
};

/* The host's work before the first step and after the last. */
struct outside_row {
    const char *category;
    const char *name;
    int64_t count;
    int64_t self_ns;
    bool is_python; /* which of the host's two layers it is in */
    int64_t total_ns;
};

/* Work by the Python code that asked for it. Only a trace with stacks has any. */
struct source_row {
    enum layer layer;     /* that was timed */
    const char *name;     /* as in struct work_row, or an operator of the host */
    const char *source;   /* a function, or a class of nn.Module */
    const char *location; /* "file.py(12)", or "" */
    int64_t covered_ns;
};

enum { BREAKDOWN_COUNT = 22 };

/* A part of each summary, which owns it. The passes of `analysis` fill it through breakdowns_add. */
struct breakdowns {
    ARRAY(struct operator_row) operators;
    ARRAY(struct kernel_row) kernels;
    ARRAY(struct work_row) work;
    ARRAY(struct launcher_row) launchers;
    ARRAY(struct launch_row) launches;
    ARRAY(struct flops_row) flops;
    ARRAY(struct shape_row) shapes;
    ARRAY(struct origin_row) modules;   /* by class of nn.Module */
    ARRAY(struct origin_row) phases;    /* forward, backward and so on */
    ARRAY(struct origin_row) unfused;   /* elementwise work, by what issued it */
    ARRAY(struct origin_row) attention; /* unfused attention, by module or "" */
    ARRAY(struct call_row) calls;
    ARRAY(struct communication_row) communication;
    ARRAY(struct pageable_row) pageable;
    ARRAY(struct stall_row) stalls;
    ARRAY(struct sync_row) syncs;
    ARRAY(struct tree_row) tree;
    ARRAY(struct step_part_row) step_parts;
    ARRAY(struct collective_row) collectives;
    ARRAY(struct roofline_row) roofline;
    ARRAY(struct outside_row) outside;
    ARRAY(struct source_row) sources;
    struct pool keys[BREAKDOWN_COUNT];
    buffer scratch;
};

/* One list for each breakdown, in breakdowns_schema.c. Its fields say how a row is saved, and also how it
 * merges: amounts add up, a maximum keeps the larger, and all other fields are the key. */
extern const struct codec_schema breakdowns_schema;

#define BREAKDOWN_ROW(member) __typeof__(*((struct breakdowns *)0)->member.items)

/* Adds the row with these initialisers to that of its key, which is made if it is new. Returns its index. A
 * text that is NULL counts as "". */
#define breakdowns_add(all, member, ...) \
    breakdowns_add_row(all, offsetof(struct breakdowns, member), &(BREAKDOWN_ROW(member)){__VA_ARGS__})

/* The row with the key of these initialisers, or NULL. */
#define breakdowns_find(all, member, ...)                                                         \
    ((const BREAKDOWN_ROW(member) *)breakdowns_find_row(all, offsetof(struct breakdowns, member), \
                                                        &(BREAKDOWN_ROW(member)){__VA_ARGS__}))

/* A copy of all the rows, largest `field` first, and then in order of key. The field is an int64_t. */
#define breakdowns_rank(arena, all, member, field)                                                  \
    ((BREAKDOWN_ROW(member) *)breakdowns_rank_rows(arena, all, offsetof(struct breakdowns, member), \
                                                   offsetof(BREAKDOWN_ROW(member), field)))

/* Behind the macros. `member` is an offset in struct breakdowns. */
uint32_t breakdowns_add_row(struct breakdowns *all, size_t member, const void *row);
const void *breakdowns_find_row(const struct breakdowns *all, size_t member, const void *row);
void *breakdowns_rank_rows(struct arena *arena, const struct breakdowns *all, size_t member, size_t field);

/* `from` may lack its keys, as when it was just decoded. */
void breakdowns_merge(struct breakdowns *into, const struct breakdowns *from);

size_t breakdowns_row_count(const struct breakdowns *all);
void breakdowns_free(struct breakdowns *all);

/* Sums and products that stop where those of rows would. */
void amount_add(int64_t *into, int64_t more);
__int128 wide_times(__int128 amount, int64_t count);
void work_sums_add(struct work_sums *into, const struct work_sums *from);
void flop_sums_add(struct flop_sums *into, const struct flop_sums *from);
