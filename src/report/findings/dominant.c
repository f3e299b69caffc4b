#include "report/findings/dominant.h"

#include "base/units.h"
#include "trace/kinds/kinds.h"

static bool is_larger(const struct dominant *a, const struct dominant *b)
{
    if (!a->name || !b->name)
        return a->name != NULL;
    return a->ns != b->ns ? a->ns > b->ns : strcmp(a->name, b->name) < 0;
}

/* Rows come largest first, so the first gives the name and the kind. */
static void add_row(struct dominant *sum, const struct work_row *row, enum dominant_form form)
{
    if (!sum->name)
        *sum = (struct dominant){row->name, row->kind, form};
    amount_add(&sum->launches, row->work.covered_count);
    amount_add(&sum->ns, row->work.covered_ns);
    sum->variants += form != DOMINANT_OPERATION;
}

static bool is_candidate(const struct breakdowns *breakdowns, const struct work_row *row)
{
    bool is_pageable = row->kind == KIND_COPY && breakdowns_find(breakdowns, pageable, row->kernel);
    return row->work.covered_ns > 0 && row->kind != KIND_COMMUNICATION && !row->is_unfused_attention &&
           !is_pageable && !kinds_is_container(row->name);
}

static struct dominant on_device(struct arena *arena, const struct breakdowns *breakdowns)
{
    const struct work_row *rows = breakdowns_rank(arena, breakdowns, work, work.covered_ns);
    struct dominant *by_name = arena_new(arena, struct dominant, breakdowns->work.count);
    struct dominant by_kind[KIND_COUNT] = {0};
    /* A TPU's waits for its transfers have many names, but are one thing. */
    struct dominant waits = {0};
    struct pool names = {0};
    int64_t kinds_ns[KIND_COUNT] = {0};
    int64_t all_ns = 0;
    int64_t largest_kernel_ns = 0;
    for_each (row, rows, breakdowns->work.count) {
        amount_add(&all_ns, row->work.covered_ns);
        amount_add(&kinds_ns[row->kind], row->work.covered_ns);
        if (!is_candidate(breakdowns, row))
            continue;
        add_row(&by_name[pool_intern_text(&names, row->name)], row,
                row->owner == OWNER_OPERATOR ? DOMINANT_OPERATION : DOMINANT_KERNEL);
        if (row->kind == KIND_WAIT)
            add_row(&waits, row, DOMINANT_OPERATION);
        if (row->owner == OWNER_NONE && kind_is_product(row->kind))
            add_row(&by_kind[row->kind], row, DOMINANT_KIND);
        if (row->owner == OWNER_NONE)
            largest_kernel_ns = MAX(largest_kernel_ns, row->work.covered_ns);
    }

    struct dominant top = waits;
    if (top.name)
        top.name = "waiting for transfers (copy-done)";
    for_each (each, by_name, pool_count(&names)) {
        if (each->ns > waits.ns && is_larger(each, &top))
            top = *each;
    }
    pool_free(&names);
    /* A library picks a kernel for each shape, so one operator's products are spread over many. A kernel with
     * a third of the work is worth naming by itself. */
    for (enum kind kind = 0; kind < KIND_COUNT && largest_kernel_ns < all_ns / 3; kind++) {
        if (by_kind[kind].ns > top.ns)
            top = by_kind[kind];
    }
    const struct operator_row *owner =
        top.name && top.form == DOMINANT_OPERATION ? breakdowns_find(breakdowns, operators, top.name) : NULL;
    /* Its calls in a graph, or in unfused attention, are not those that were counted. */
    if (owner && owner->own.covered_count == top.launches)
        top.calls = owner->covered_calls;
    top.share_of_kind = fraction_of(kinds_ns[top.kind], all_ns);
    top.share = fraction_of(top.ns, all_ns);
    return top;
}

static struct dominant on_host(const struct summary *summary)
{
    struct dominant top = {0};
    int64_t all_ns = 0;
    array_for_each (op, &summary->ops) {
        if (op->layer != LAYER_HOST || op->kind == KIND_SETUP || op->kind == KIND_PROFILER ||
            op->kind == KIND_SYNC)
            continue;
        struct timing work = summary_within_steps(summary, op);
        all_ns += work.self_ns;
        /* These have findings of their own, or only echo work on other threads. */
        if (op->kind == KIND_DATA_LOADING || op->kind == KIND_COMPILATION || op->kind == KIND_WAIT ||
            op->kind == KIND_RUNTIME || kinds_is_container(op->name))
            continue;
        struct dominant each = {op->name, op->kind, DOMINANT_OPERATION, work.count, .ns = work.self_ns};
        if (work.count == op->work.count)
            each.longest_share = fraction_of(op->work.max_ns, op->work.total_ns);
        if (each.ns > 0 && is_larger(&each, &top))
            top = each;
    }
    top.share = fraction_of(top.ns, all_ns);
    return top;
}

struct dominant dominant_of(struct arena *arena, const struct summary *summary)
{
    return summary_has_devices(summary) ? on_device(arena, &summary->breakdowns) : on_host(summary);
}
