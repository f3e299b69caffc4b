/* What is left when the spans are gone. Summaries merge, associatively and commutatively: they hold
 * integers only, and whatever orders them for output breaks ties by name. A summary owns all its strings.
 * A zeroed summary is empty. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "base/text.h"
#include "stats/timing.h"
#include "summary/breakdowns.h"
#include "summary/groups.h"
#include "summary/recording.h"
#include "trace/cost/peaks.h"
#include "trace/graph.h"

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

/* The operation's work, less what the host did before the first step and after the last. It has only sums. */
struct timing summary_within_steps(const struct summary *summary, const struct summary_op *op);

int64_t summary_unaccounted_ns(const struct summary *summary, enum layer layer);

/* Whether it has operations, and all are of this layer. */
bool summary_is_all_in(const struct summary *summary, enum layer layer);

/* Otherwise it has only durations, with no timeline. */
bool summary_has_spans(const struct summary *summary);

bool summary_has_devices(const struct summary *summary);

/* "GPU", "TPU" or "NPU". */
const char *summary_device_word(const struct summary *summary);

/* The summary must have a recording. */
const struct recording *summary_first_described(const struct summary *summary);

size_t summary_count_without_devices(const struct summary *summary);

/* The layer whose time is the work: the device's if there is one, or else the host's. */
enum layer summary_timed_layer(const struct summary *summary);

/* Sets `identity`, once the recording is whole. */
void recording_identify(struct recording *recording, const struct summary *summary);

/* By rank, then by file. */
void summary_sort_recordings(struct summary *summary);

void summary_free(struct summary *summary);
