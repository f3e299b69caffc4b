/* When device work was queued, and whether the call that queued it waited. */
#pragma once

#include "trace/trace.h"

/* A copy between a device and memory that is not pinned. */
bool launch_copy_is_pageable(const struct trace *trace, const struct op *copy);

/* Of work with no launch: whether a page fault in unified memory caused it. */
bool launch_copy_is_migration(const struct trace *trace, const struct op *work);

/* The slow path of launch_blocks. */
bool launch_outlasts_copy(const struct trace *trace, const struct span *call, const struct span *work);

/* Whether the call is a blocking copy: one that waits for all that was queued before its own work. */
static inline bool launch_blocks(const struct trace *trace, const struct span *call, const struct span *work)
{
    return span_end_ns(call) > work->start_ns && work->start_ns > call->start_ns &&
           launch_outlasts_copy(trace, call, work);
}

/* Work is queued when its call returns, but a blocking copy when its call starts. */
static inline int64_t launch_queued_ns(const struct trace *trace, const struct span *call,
                                       const struct span *work)
{
    return launch_blocks(trace, call, work) ? call->start_ns : span_end_ns(call);
}

/* Whether a call of this name replays a graph, and so launches many events at once. */
bool launch_is_graph(const char *call);

/* Whether the host launches kernels, but nothing of any device was recorded. Ask before a scope applies. */
bool launches_lack_work(const struct trace *trace);
