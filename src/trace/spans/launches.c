#include "trace/spans/launches.h"

bool launch_copy_is_pageable(const struct trace *trace, const struct op *copy)
{
    return copy->role == ROLE_PAGEABLE_COPY || strstr(trace_text(trace, copy->name), "Pageable");
}

bool launch_copy_is_migration(const struct trace *trace, const struct op *work)
{
    return role_is_copy(work->role) && strstr(trace_text(trace, work->name), "Unified");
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

/* A profiler that records only the host has no calls of the runtime, but some operators tell as well. */
static bool launches_kernels(const struct trace *trace, const struct op *op)
{
    static const char *const operators[] = {"aten::cudnn_conv*",
                                            "aten::cudnn_batch_norm",
                                            "aten::_cudnn_rnn",
                                            "aten::miopen_*",
                                            "aten::_flash_attention_forward",
                                            "aten::_efficient_attention_forward",
                                            "aten::_cudnn_attention_forward"};
    const char *name = trace_text(trace, op->name);
    if (op->role == ROLE_LAUNCH)
        return strstr(name, "LaunchKernel") || launch_is_graph(name);
    return text_starts_with(name, "aten::") && text_matches_any(operators, COUNT_OF(operators), name);
}

bool launches_lack_work(const struct trace *trace)
{
    array_for_each (track, &trace->tracks) {
        if (track->spans.count && (track->layer == LAYER_DEVICE || track->layer == LAYER_DEVICE_ANNOTATION))
            return false;
    }
    array_for_each (op, &trace->ops) {
        if (launches_kernels(trace, op))
            return true;
    }
    return false;
}
