/* The buffers of spans, as the writer of traces sees them. */
#pragma once

#include <laptime/spans.h>

#include <stdbool.h>

enum { LAP_THREAD_NAME_BYTES = 16 };

struct lap_ended_span {
    lap_span span;
    int64_t end_ns;
    bool is_async;
};

struct lap_span_snapshot {
    struct lap_ended_span *spans;
    size_t span_count;
    struct lap_thread_name {
        uint32_t id;
        char text[LAP_THREAD_NAME_BYTES];
    } * threads;
    size_t thread_count;
    uint64_t dropped;
};

/* False if memory ran out. The caller frees both arrays either way. */
bool lap_spans_snapshot(struct lap_span_snapshot *snapshot);

/* Starts recording, to be written at exit, if LAPTIME_SPANS says so. */
void lap_spans_obey_environment(void);
