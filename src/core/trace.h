/* The spans of one recording. Readers fill a trace, analyses ask questions of it, and it is freed once it
 * is summarised. Every uint32_t that stands for a string is an id in `strings`, where 0 is "". */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "base/text.h"
#include "core/damage.h"
#include "core/vocabulary.h"

#define NO_TRACK UINT32_MAX
#define NO_LINK UINT32_MAX

/* Past these a time is damage, not data: about 146 years from zero, and a little over a year. */
#define TRACE_MAX_START_NS ((INT64_C(1) << 62) - TRACE_MAX_DURATION_NS)
#define TRACE_MAX_DURATION_NS (INT64_C(1) << 55)

struct span {
    int64_t start_ns;
    int64_t dur_ns;
    int64_t self_ns; /* set by nesting_resolve */
    uint32_t op;
    uint32_t link; /* shared by a launch and its device work; below the count of `links` */
};

enum role { ROLE_OPERATION, ROLE_LAUNCH, ROLE_ANNOTATION };

/* What spans have in common. Only uint32_t, since it is its own hash key. */
struct op {
    uint32_t name;
    uint32_t category;
    uint32_t type; /* an ONNX operator or an HLO category, or "" */
    uint32_t role;
};

struct thread {
    uint32_t process;
    uint32_t tracks[LAYER_COUNT];
};

/* The spans of one thread or stream in one layer. */
struct track {
    uint32_t thread;
    enum layer layer;
    bool nests; /* otherwise spans that overlap all ran */
    ARRAY(struct span) spans;
};

struct trace_step {
    uint32_t thread;
    int64_t number; /* NO_VALUE to number by order of start */
    int64_t start_ns;
    int64_t dur_ns;
};

struct trace {
    enum producer producer;
    int64_t rank;
    uint32_t device_name;
    struct damage damage;
    int64_t span_count;

    struct pool strings;
    ARRAY(struct op) ops;
    ARRAY(struct thread) threads;
    ARRAY(struct track) tracks;
    ARRAY(struct trace_step) steps;
    struct pool links;

    struct pool op_keys;
    struct pool thread_keys;
    ARRAY(uint32_t) last_op_by_name;
};

void trace_init(struct trace *trace);
void trace_free(struct trace *trace);

static inline uint32_t trace_intern(struct trace *trace, struct slice text)
{
    return pool_intern(&trace->strings, text.bytes, text.size);
}

static inline const char *trace_text(const struct trace *trace, uint32_t id)
{
    return pool_text(&trace->strings, id);
}

/* These return an index, and add the item if it is new. */
uint32_t trace_op(struct trace *trace, struct op op);
uint32_t trace_thread(struct trace *trace, uint32_t process, uint32_t thread_name);
uint32_t trace_track(struct trace *trace, uint32_t thread, enum layer layer);
uint32_t trace_link(struct trace *trace, int64_t correlation);

bool trace_add_span(struct trace *trace, uint32_t track, struct span span, struct error *err);

static inline int64_t span_end_ns(const struct span *span)
{
    return span->start_ns + span->dur_ns;
}

static inline uint32_t track_process(const struct trace *trace, const struct track *track)
{
    return trace->threads.items[track->thread].process;
}

/* Device work whose clock was not read counts as a call, but has no place in time. */
static inline bool span_is_placed(const struct track *track, const struct span *span)
{
    return track->nests || span->start_ns != 0 || span->dur_ns != 0;
}
