/* The buffers of spans, as the writer of traces sees them. */
#pragma once

#include "internal/platform.h"

#include <laptime/spans.h>

#include <stdbool.h>

/* A copy of one recorded span. */
struct lap_ended_span {
    lap_span span;
    int64_t end_ns;
    bool is_async; /* it does not nest in the spans of the thread that began it */
};

/* What a viewer calls a thread. */
struct lap_thread_name {
    uint32_t id; /* the kernel's thread id */
    char text[LAP_THREAD_NAME_BYTES];
};

/* A copy of all that the current recording holds, in no order. lap_spans_snapshot fills it. */
struct lap_span_snapshot {
    struct lap_ended_span *spans;
    size_t span_count;
    struct lap_thread_name *threads;
    size_t thread_count;
    uint64_t dropped;
};

/* False if memory ran out. The caller frees both arrays either way. */
bool lap_spans_snapshot(struct lap_span_snapshot *snapshot);

/* Starts recording, to be written at exit, if LAPTIME_SPANS says so. */
void lap_spans_obey_environment(void);
