/* The calls of one run of a MediaPipe graph, on their way from records to a trace. Times are microseconds,
 * and NO_VALUE where absent. Zeroed calls are empty. */
#pragma once

#include "base/id_map.h"
#include "trace/trace.h"

#define NO_CALL UINT32_MAX
#define NS_PER_US 1000
/* The node that stands for packets fed in from outside. */
#define OUTSIDE_NODE (-1)

/* One record of the tracer: a whole call of a calculator, or only its start or its finish. */
struct call {
    int64_t start_us;
    int64_t finish_us;
    int64_t timestamp; /* MediaPipe's input timestamp, which identifies the frame */
    uint32_t node;     /* an id in the calls' `nodes` */
    uint32_t thread;   /* an id in the calls' `threads` */
    uint32_t joined;   /* the index of the call that calls_join made this a part of, or its own */
    bool is_on_device; /* a GPU, DSP or TPU task */
};

/* A packet that a call consumed or produced. */
struct packet {
    int64_t timestamp;
    uint32_t stream; /* an id in the calls' `streams` */
    uint32_t call;   /* an index in the calls' `list` */
};

typedef ARRAY(struct packet) packet_list;

/* mediapipe_read_run owns it, and fills `calculators`. calls_add_records fills the rest. */
struct calls {
    ARRAY(struct call) list;
    packet_list inputs;
    packet_list outputs;
    struct id_map nodes;
    struct id_map threads;
    struct id_map streams;
    ARRAY(uint32_t) calculators; /* by node: an index in the graph, or NO_CALL for OUTSIDE_NODE */
};

/* Adds the records of a GraphTrace, and counts those that are no calls in `damage`, and the broken ones in
 * `*broken_count`. Returns where the first broken one starts, or NULL. */
const char *calls_add_records(struct calls *calls, struct slice graph_trace, struct damage *damage,
                              size_t *broken_count);

/* Joins the halves of calls, and gives their packets to the whole. */
void calls_join(struct calls *calls);

/* Adds input latencies, and the chain that sets end-to-end latency. It frees the packets. */
bool calls_measure_latency(struct calls *calls, struct graph *graph, struct error *err);

void calls_free(struct calls *calls);

static inline bool call_is_complete(const struct call *call)
{
    return call->start_us != NO_VALUE && call->finish_us != NO_VALUE;
}

/* Half a call begins and ends at the one time that it has. */
static inline int64_t call_begin_us(const struct call *call)
{
    return call->start_us != NO_VALUE ? call->start_us : call->finish_us;
}

static inline int64_t call_end_us(const struct call *call)
{
    return call->finish_us != NO_VALUE ? call->finish_us : call->start_us;
}
