#include "core/trace.h"

#include "base/input_limits.h"

void trace_init(struct trace *trace)
{
    *trace = (struct trace){.rank = NO_VALUE};
    pool_intern_text(&trace->strings, "");
}

void trace_free(struct trace *trace)
{
    array_for_each (track, &trace->tracks)
        array_free(&track->spans);
    array_free(&trace->tracks);
    array_free(&trace->ops);
    array_free(&trace->threads);
    array_free(&trace->steps);
    array_free(&trace->last_op_by_name);
    pool_free(&trace->strings);
    pool_free(&trace->links);
    pool_free(&trace->op_keys);
    pool_free(&trace->thread_keys);
}

uint32_t trace_op(struct trace *trace, struct op op)
{
    /* A name nearly always belongs to one operation, which saves hashing a second time. */
    array_extend(&trace->last_op_by_name, (size_t)op.name + 1);
    uint32_t *last = &trace->last_op_by_name.items[op.name];
    if (*last < trace->ops.count && memcmp(&trace->ops.items[*last], &op, sizeof op) == 0)
        return *last;

    *last = pool_intern(&trace->op_keys, &op, sizeof op);
    if (*last == trace->ops.count)
        array_push(&trace->ops, op);
    return *last;
}

uint32_t trace_thread(struct trace *trace, uint32_t process, uint32_t thread_name)
{
    uint32_t key[] = {process, thread_name};
    uint32_t index = pool_intern(&trace->thread_keys, key, sizeof key);
    if (index == trace->threads.count) {
        struct thread thread = {.process = process};
        for (size_t layer = 0; layer < LAYER_COUNT; layer++)
            thread.tracks[layer] = NO_TRACK;
        array_push(&trace->threads, thread);
    }
    return index;
}

uint32_t trace_track(struct trace *trace, uint32_t thread, enum layer layer)
{
    uint32_t *index = &trace->threads.items[thread].tracks[layer];
    if (*index == NO_TRACK) {
        *index = (uint32_t)trace->tracks.count;
        array_push(&trace->tracks, (struct track){thread, layer, .nests = layer != LAYER_DEVICE});
    }
    return *index;
}

uint32_t trace_link(struct trace *trace, int64_t correlation)
{
    return pool_intern(&trace->links, &correlation, sizeof correlation);
}

bool trace_add_span(struct trace *trace, uint32_t track, struct span span, struct error *err)
{
    __auto_type spans = &trace->tracks.items[track].spans;
    if (trace->span_count == LIMIT_SPANS)
        return error_set(err, "more than the limit of 2^31 spans");
    if (spans->count == spans->capacity) {
        struct span *grown = array_grow(spans->items, &spans->capacity, spans->count + 1, sizeof span);
        if (!grown)
            return error_set(err, "out of memory after %lld spans", (long long)trace->span_count);
        spans->items = grown;
    }
    spans->items[spans->count++] = span;
    trace->span_count++;
    return true;
}
