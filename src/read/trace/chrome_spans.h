/* What events mean: turns them into the spans, threads and steps of a trace. */
#pragma once

#include "core/trace.h"
#include "read/trace/chrome_event.h"

/* A B or E event, kept until the end because files need not be in order of time. */
struct chrome_mark {
    int64_t time_ns;
    int64_t offset;
    int64_t step_number;
    uint32_t thread;
    uint32_t track; /* NO_TRACK for an end */
    uint32_t span;
    bool is_step;
};

struct chrome_category {
    const char *name;
    enum layer layer;
    enum role role;
    enum producer producer;
};

/* Set `trace` and zero the rest. */
struct chrome_spans {
    struct trace *trace;
    buffer scratch;
    ARRAY(struct chrome_mark) marks;
    ARRAY(uint32_t) process_names;   /* by the id of the pid */
    ARRAY(uint32_t) exported_tracks; /* by thread, the track that it stands for, plus 1 */

    /* Neighbouring events mostly share these, which saves hashing. */
    struct chrome_recent {
        struct slice text;
        uint32_t id;
    } pid, tid, stream, category;
    uint32_t thread;
    const struct chrome_category *meaning;
};

/* `offset` is where the event starts in the file. */
bool chrome_spans_add(struct chrome_spans *spans, const struct chrome_event *event, int64_t offset,
                      struct error *err);

/* Does what had to wait for the whole file: pairing, and the meaning of processes. */
void chrome_spans_finish(struct chrome_spans *spans);

void chrome_spans_free(struct chrome_spans *spans);
