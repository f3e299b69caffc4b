#include "trace/waiting.h"
#include "base/parallel.h"

struct balance {
    int64_t work_ns;
    int64_t wait_ns;
};

struct weighing {
    const struct trace *trace;
    const enum kind *kinds;
    struct balance *balances; /* by track */
};

static void weigh_track(void *context, size_t index)
{
    const struct weighing *weighing = context;
    const struct track *track = &weighing->trace->tracks.items[index];
    if (track->layer != LAYER_HOST && track->layer != LAYER_PYTHON)
        return;
    struct balance balance = {0};
    array_for_each (span, &track->spans) {
        if (kind_is_waiting(weighing->kinds[span->op]))
            balance.wait_ns += span->self_ns;
        else
            balance.work_ns += span->self_ns;
    }
    weighing->balances[index] = balance;
}

bool *waiting_find_idle_threads(const struct trace *trace, const enum kind *kinds)
{
    struct weighing weighing = {trace, kinds, memory_new(trace->tracks.count, sizeof(struct balance))};
    parallel_for(trace_pass_jobs(trace), trace->tracks.count, weigh_track, &weighing);
    /* Host and Python are views of the same time, so a thread gets the larger figure, not the sum. */
    struct balance *balances = memory_new(trace->threads.count, sizeof *balances);
    int64_t most_work_ns = 0;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        struct balance *thread = &balances[trace->tracks.items[i].thread];
        thread->work_ns = MAX(thread->work_ns, weighing.balances[i].work_ns);
        thread->wait_ns = MAX(thread->wait_ns, weighing.balances[i].wait_ns);
        most_work_ns = MAX(most_work_ns, thread->work_ns);
    }
    free(weighing.balances);

    bool *is_idle = memory_new(trace->threads.count, sizeof *is_idle);
    for (size_t i = 0; i < trace->threads.count; i++)
        is_idle[i] = balances[i].wait_ns > balances[i].work_ns && balances[i].work_ns < most_work_ns;
    array_for_each (step, &trace->steps)
        is_idle[step->thread] = false;
    free(balances);
    return is_idle;
}
