/* Events that mean something only with a partner, which may be anywhere in the file: the ends of async spans
 * and of flows. They are kept as plain values until the whole file is read. */
#pragma once

#include "trace/read/chrome/labels.h"

/* One end of an async span or of a flow, until it is paired. */
struct chrome_point {
    int64_t time_ns;
    int64_t offset;    /* of the event in the file */
    uint64_t id;       /* a hash of its id and, unless that is global, of its pid */
    uint32_t thread;   /* an index in the trace's threads */
    uint32_t category; /* a string of the trace */
    uint32_t name;     /* a string of the trace; 0 for a flow */
    char phase;        /* one of PHASE_ASYNC_BEGIN, PHASE_ASYNC_END, PHASE_FLOW_START and PHASE_FLOW_END */
};

typedef ARRAY(struct chrome_point) chrome_points;

struct chrome_point chrome_point_of(const struct chrome_event *event, const struct chrome_label *label,
                                    int64_t offset);

/* Sorts the points so that partners are neighbours, and adds a span for each async pair. */
bool chrome_points_pair(chrome_points *points, struct trace *trace, struct error *err);

/* Whether two points have one category, name and id. */
bool chrome_points_match(const struct chrome_point *a, const struct chrome_point *b);
