#include "summary/summary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint32_t summary_op(struct summary *summary, enum layer layer, const char *category, const char *name,
                    enum kind kind)
{
    /* The key doubles as the storage of both strings. */
    buffer *key = &summary->op_key;
    size_t category_size = strlen(category) + 1;
    key->count = 0;
    buffer_append(key, &(char){(char)layer}, 1);
    buffer_append(key, category, category_size);
    buffer_append_text(key, name);
    uint32_t index = pool_intern(&summary->op_keys, key->items, key->count);

    if (index == summary->ops.count) {
        const char *stored = pool_text(&summary->op_keys, index) + 1;
        array_push(&summary->ops,
                   (struct summary_op){layer, kind, .category = stored, .name = stored + category_size});
    } else if (summary->ops.items[index].kind != kind) {
        summary->ops.items[index].kind = KIND_OTHER;
    }
    return index;
}

struct timing *summary_op_idle(struct summary_op *op)
{
    if (!op->idle)
        op->idle = memory_new(1, sizeof *op->idle);
    return op->idle;
}

void summary_op_free_idle(struct timing **idle)
{
    if (*idle)
        timing_free(*idle);
    free(*idle);
    *idle = NULL;
}

uint32_t summary_add_op_type(struct summary *summary, struct summary_op_type more)
{
    buffer key = {0};
    buffer_append(&key, &(char){(char)more.layer}, 1);
    buffer_append_text(&key, more.name);
    uint32_t index = pool_intern(&summary->op_type_keys, key.items, key.count);
    array_free(&key);

    array_extend(&summary->op_types, (size_t)index + 1);
    struct summary_op_type *type = &summary->op_types.items[index];
    type->layer = more.layer;
    type->name = pool_text(&summary->op_type_keys, index) + 1;
    type->count += more.count;
    type->total_ns += more.total_ns;
    return index;
}

bool summary_reserve_time(struct summary *summary, int64_t ns, struct error *err)
{
    if (ns < 0 || ns > INT64_MAX - summary->all_ns)
        return error_set(err, "the times add up to more than the limit of 2^63 ns (292 years)");
    summary->all_ns += ns;
    return true;
}

static void move_recording(struct summary *into, struct recording recording, const uint32_t *new_op,
                           const uint32_t *new_part, const uint32_t *new_group)
{
    recording_move_texts(&recording, &into->arena);
    array_for_each (total, &recording.totals)
        total->op = new_op[total->op];
    array_for_each (sample, &recording.samples)
        sample->op = new_op[sample->op];
    array_for_each (sample, &recording.part_samples)
        sample->op = new_part[sample->op];
    array_for_each (membership, &recording.memberships)
        membership->group = new_group[membership->group];
    array_push(&into->recordings, recording);
}

bool summary_merge(struct summary *into, struct summary *from, struct error *err)
{
    if (into->recordings.count > 0)
        return summary_absorb(into, from, err);
    struct summary empty = *into;
    *into = *from;
    *from = empty;
    return true;
}

uint32_t *summary_merge_ops(struct summary *into, const struct summary *from)
{
    uint32_t *new_op = memory_new(from->ops.count, sizeof *new_op);
    for (size_t i = 0; i < from->ops.count; i++) {
        const struct summary_op *op = &from->ops.items[i];
        new_op[i] = summary_op(into, op->layer, op->category, op->name, op->kind);
        timing_merge(&into->ops.items[new_op[i]].work, &op->work);
        if (op->idle)
            timing_merge(summary_op_idle(&into->ops.items[new_op[i]]), op->idle);
        into->ops.items[new_op[i]].unclocked_count += op->unclocked_count;
    }
    array_for_each (type, &from->op_types)
        summary_add_op_type(into, *type);
    return new_op;
}

bool summary_absorb(struct summary *into, struct summary *from, struct error *err)
{
    if (!summary_reserve_time(into, from->all_ns, err))
        return false;

    uint32_t *new_op = summary_merge_ops(into, from);
    breakdowns_merge(&into->breakdowns, &from->breakdowns);
    uint32_t *new_part = memory_new(from->breakdowns.step_parts.count, sizeof *new_part);
    array_for_each (part, &from->breakdowns.step_parts)
        new_part[part - from->breakdowns.step_parts.items] =
            breakdowns_add(&into->breakdowns, step_parts, part->name, part->kind);
    uint32_t *new_group = memory_new(from->groups.list.count, sizeof *new_group);
    array_for_each (group, &from->groups.list)
        new_group[group - from->groups.list.items] = groups_add(&into->groups, group);
    graph_merge(&into->graph, &from->graph);
    array_for_each (recording, &from->recordings)
        move_recording(into, *recording, new_op, new_part, new_group);
    from->recordings.count = 0;
    free(new_group);
    free(new_part);
    free(new_op);
    return true;
}

struct timing summary_within_steps(const struct summary *summary, const struct summary_op *op)
{
    struct timing within = {op->work.count, op->work.total_ns, op->work.self_ns};
    const struct outside_row *outside = NULL;
    if (summary->breakdowns.outside.count && op->layer != LAYER_DEVICE)
        outside = breakdowns_find(&summary->breakdowns, outside, op->category, op->name,
                                  .is_python = op->layer == LAYER_PYTHON);
    if (outside) {
        within.count -= MIN(outside->count, within.count);
        within.total_ns -= MIN(outside->total_ns, within.total_ns);
        within.self_ns -= MIN(outside->self_ns, within.self_ns);
    }
    within.aggregate_count = within.count;
    within.aggregate_ns = within.total_ns;
    return within;
}

int64_t summary_unaccounted_ns(const struct summary *summary, enum layer layer)
{
    int64_t ns = 0;
    array_for_each (recording, &summary->recordings)
        ns += recording->unaccounted_ns[layer];
    return ns;
}

bool summary_is_all_in(const struct summary *summary, enum layer layer)
{
    array_for_each (op, &summary->ops) {
        if (op->layer != layer)
            return false;
    }
    return summary->ops.count > 0;
}

bool summary_has_spans(const struct summary *summary)
{
    array_for_each (recording, &summary->recordings) {
        if (recording->span_count)
            return true;
    }
    return false;
}

bool summary_has_devices(const struct summary *summary)
{
    array_for_each (recording, &summary->recordings) {
        if (recording->devices.count)
            return true;
    }
    return false;
}

const char *summary_device_word(const struct summary *summary)
{
    array_for_each (recording, &summary->recordings) {
        if (!text_is(recording_device_word(recording), "GPU"))
            return recording_device_word(recording);
    }
    return "GPU";
}

static int by_rank_and_file(const void *left, const void *right)
{
    const struct recording *a = left, *b = right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (!text_is(a->file, b->file))
        return strcmp(a->file, b->file);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns) : COMPARE(a->span_ns, b->span_ns);
}

void summary_sort_recordings(struct summary *summary)
{
    array_sort(&summary->recordings, by_rank_and_file);
}

void summary_free(struct summary *summary)
{
    array_for_each (recording, &summary->recordings)
        recording_free(recording);
    array_for_each (op, &summary->ops) {
        timing_free(&op->work);
        summary_op_free_idle(&op->idle);
    }
    array_free(&summary->recordings);
    array_free(&summary->ops);
    array_free(&summary->op_types);
    breakdowns_free(&summary->breakdowns);
    groups_free(&summary->groups);
    graph_free(&summary->graph);
    arena_free(&summary->arena);
    pool_free(&summary->op_keys);
    array_free(&summary->op_key);
    pool_free(&summary->op_type_keys);
    summary->all_ns = 0;
}

const struct recording *summary_first_described(const struct summary *summary)
{
    array_for_each (recording, &summary->recordings) {
        if (recording->devices.count)
            return recording;
    }
    return summary->recordings.items;
}

size_t summary_count_without_devices(const struct summary *summary)
{
    size_t count = 0;
    array_for_each (recording, &summary->recordings)
        count += recording->devices.count == 0;
    return count;
}

enum layer summary_timed_layer(const struct summary *summary)
{
    return summary_has_devices(summary) ? LAYER_DEVICE : LAYER_HOST;
}

static uint64_t hash_with(const char *name, const int64_t *numbers, size_t count)
{
    return XXH3_64bits_withSeed(numbers, count * sizeof *numbers, XXH3_64bits(name, strlen(name)));
}

/* It takes only what every version of a summary holds, and adds the hashes up, so that order does not show.
 */
void recording_identify(struct recording *recording, const struct summary *summary)
{
    int64_t whole[] = {recording->rank, recording->span_count, recording->start_ns, recording->span_ns};
    uint64_t hash = hash_with(recording->facts[FACT_HOST], whole, COUNT_OF(whole));
    array_for_each (total, &recording->totals) {
        const struct summary_op *op = &summary->ops.items[total->op];
        int64_t figures[] = {op->layer, total->count, total->self_ns};
        hash += hash_with(op->name, figures, COUNT_OF(figures));
    }
    recording->identity = (int64_t)hash;
}
