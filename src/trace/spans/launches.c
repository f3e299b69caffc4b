#include "trace/spans/launches.h"

bool launch_copy_is_pageable(const struct trace *trace, const struct op *copy)
{
    return copy->role == ROLE_PAGEABLE_COPY || strstr(trace_text(trace, copy->name), "Pageable");
}

bool launch_outlasts_copy(const struct trace *trace, const struct span *call, const struct span *work)
{
    if (!strstr(span_name(trace, call), "Memcpy"))
        return false;
    /* A pageable copy's call returns once the last of the data is staged, a little before the copy ends. */
    return span_end_ns(call) >= span_end_ns(work) || launch_copy_is_pageable(trace, span_op(trace, work));
}

bool launch_is_graph(const char *call)
{
    return strstr(call, "GraphLaunch") != NULL;
}

bool launches_lack_work(const struct trace *trace)
{
    array_for_each (track, &trace->tracks) {
        if (track->spans.count && (track->layer == LAYER_DEVICE || track->layer == LAYER_DEVICE_ANNOTATION))
            return false;
    }
    array_for_each (op, &trace->ops) {
        const char *call = op->role == ROLE_LAUNCH ? trace_text(trace, op->name) : "";
        if (strstr(call, "LaunchKernel") || launch_is_graph(call))
            return true;
    }
    return false;
}
