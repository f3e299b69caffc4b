#include "report/ranking.h"

#include "base/sort.h"
#include "base/units.h"
#include "report/labels.h"
#include "trace/spans/frames.h"

/* An operation that is in scope. It is small, since there may be millions to sort. */
struct entry {
    int64_t self_ns;
    const char *name;
    const struct summary_op *op;
};

typedef ARRAY(struct entry) entry_list;

/* Operations whose times are not the summary's own go into `merged`: Python's built-ins under their folded
 * names, the part of work that lies within the steps, and work together with its idle waits. */
static void merge_op(struct summary *merged, const struct summary_op *op, const char *name, bool takes_idle)
{
    uint32_t index = summary_op(merged, op->layer, op->category, name, op->kind);
    struct summary_op *copy = &merged->ops.items[index];
    timing_merge(&copy->work, &op->work);
    copy->unclocked_count += op->unclocked_count;
    if (takes_idle) {
        timing_merge(&copy->work, op->idle);
        timing_merge(summary_op_idle(copy), op->idle);
    }
}

static void count_outside(struct ranking *ranking, const char *name, int64_t self_ns)
{
    ranking->outside_ns += self_ns;
    if (self_ns > ranking->largest_outside.ns)
        ranking->largest_outside = (struct part){name, self_ns};
}

/* Whether the operation is work as it stands. Otherwise it is counted in `ranking`, or goes into `merged`. */
static bool sort_out_work(struct arena *arena, const struct summary *summary, const struct summary_op *op,
                          struct summary *merged, struct ranking *ranking)
{
    struct summary_op within = *op;
    within.work = summary_within_steps(summary, op);
    bool is_whole = within.work.count == op->work.count && within.work.total_ns == op->work.total_ns;
    const char *name = frames_fold_built_in(arena, op->name);
    if (op->kind == KIND_SYNC) {
        ranking->sync_ns += op->work.self_ns;
    } else if (op->kind == KIND_PROFILER) {
        ranking->profiler_ns += op->work.self_ns;
    } else if (is_whole && name == op->name) {
        return op->work.count > 0;
    } else {
        count_outside(ranking, name, op->work.self_ns - within.work.self_ns);
        if (within.work.count)
            merge_op(merged, is_whole ? op : &within, name, false);
    }
    return false;
}

/* Lists what is in scope, and counts the rest in `ranking`. */
static entry_list choose_ops(struct arena *arena, const struct summary *summary, enum layer layer,
                             enum ranking_scope scope, struct summary *merged, struct ranking *ranking)
{
    entry_list entries = {0};
    array_for_each (op, &summary->ops) {
        if (op->layer != layer)
            continue;
        if (scope != RANK_EVERYTHING && op->idle)
            ranking->idle_ns += op->idle->self_ns;
        if (scope == RANK_WORK && !sort_out_work(arena, summary, op, merged, ranking))
            continue;
        if (scope == RANK_EVERYTHING && op->idle)
            merge_op(merged, op, op->name, true);
        else if (op->work.count || scope == RANK_EVERYTHING)
            array_push(&entries, (struct entry){op->work.self_ns, op->name, op});
    }
    array_for_each (op, &merged->ops) {
        op->name = arena_strdup(arena, op->name);
        op->category = arena_strdup(arena, op->category);
        array_push(&entries, (struct entry){op->work.self_ns, op->name, op});
    }
    return entries;
}

static inline bool has_more_self_time(const void *left, const void *right)
{
    return ((const struct entry *)left)->self_ns > ((const struct entry *)right)->self_ns;
}

static int by_name(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->op->category, b->op->category);
}

/* Names are far apart in memory, so they are read only for ties. */
static void sort_entries(struct entry *entries, size_t count)
{
    sort_stably(entries, count, sizeof *entries, has_more_self_time);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && entries[end].self_ns == entries[first].self_ns)
            end++;
        sort_items(entries + first, end - first, sizeof *entries, by_name);
    }
}

static struct op_row row_of(const struct summary_op *op, enum ranking_scope scope)
{
    /* A call whose clock was not read counts, but says nothing of how long one takes. */
    struct timing clocked = op->work;
    clocked.count -= op->unclocked_count;
    clocked.aggregate_count -= op->unclocked_count;
    const struct timing *timing = &clocked;
    bool has_calls = op->layer != LAYER_SAMPLED;
    bool has_spread = has_calls && timing_has_spread(timing);
    return (struct op_row){
        .layer = layer_name(op->layer),
        .category = op->category,
        .kind = kind_name(op->kind),
        .name = {.whole = op->name},
        .count = has_calls ? op->work.count : NO_VALUE,
        .total_ns = timing->total_ns,
        .self_ns = timing->self_ns,
        .mean_ns = has_calls && timing->count ? timing_mean_ns(timing) : NO_VALUE,
        .min_ns = has_spread ? timing->min_ns : NO_VALUE,
        .p50_ns = has_spread ? timing_percentile_ns(timing, 50) : NO_VALUE,
        .p99_ns = has_spread ? timing_percentile_ns(timing, 99) : NO_VALUE,
        .max_ns = has_spread ? timing->max_ns : NO_VALUE,
        .idle_ns = op->idle && scope == RANK_EVERYTHING ? op->idle->self_ns : 0,
    };
}

static void rank_ops(struct arena *arena, const entry_list *entries, enum ranking_scope scope,
                     struct ranking *ranking)
{
    ranking->op_count = entries->count;
    ranking->ops = arena_new(arena, struct op_row, ranking->op_count);
    array_for_each (entry, entries)
        ranking->self_ns += entry->self_ns;

    int64_t running_ns = 0;
    for (size_t i = 0; i < ranking->op_count; i++) {
        struct op_row *row = &ranking->ops[i];
        *row = row_of(entries->items[i].op, scope);
        running_ns += row->self_ns;
        row->share = fraction_of(row->self_ns, ranking->self_ns);
        row->cumulative = fraction_of(running_ns, ranking->self_ns);
    }
}

static void shorten_names(struct arena *arena, struct ranking *ranking)
{
    struct name **names = arena_new(arena, struct name *, ranking->op_count);
    for (size_t i = 0; i < ranking->op_count; i++)
        names[i] = &ranking->ops[i].name;
    labels_shorten_kernels(arena, names, ranking->op_count);
}

/* HLO names repeat from one module to the next. Namesakes differ in their category, so it is enough to count
 * the names that occur outside one category. The middle row's is likely to be the commonest. */
static void tell_namesakes_apart(struct arena *arena, struct ranking *ranking)
{
    const char *common = ranking->op_count ? ranking->ops[ranking->op_count / 2].category : "";
    struct pool names = {0};
    for_each (row, ranking->ops, ranking->op_count) {
        if (!text_is(row->category, common))
            pool_intern_text(&names, row->name.whole);
    }
    uint32_t *counts = memory_new(pool_count(&names), sizeof *counts);
    ARRAY(struct op_row *) found = {0};
    for_each (row, ranking->ops, pool_count(&names) ? ranking->op_count : 0) {
        uint32_t id = pool_find_text(&names, row->name.whole);
        if (id != POOL_ABSENT) {
            counts[id]++;
            array_push(&found, row);
        }
    }
    array_for_each (each, &found) {
        struct name *name = &(*each)->name;
        if (*(*each)->category && counts[pool_find_text(&names, name->whole)] > 1)
            name->label =
                arena_printf(arena, "%s (%s)", name->label ? name->label : name->whole, (*each)->category);
    }
    array_free(&found);
    free(counts);
    pool_free(&names);
}

static int kinds_by_self_time(const void *left, const void *right)
{
    const struct kind_row *a = left, *b = right;
    return a->self_ns != b->self_ns ? COMPARE(b->self_ns, a->self_ns) : strcmp(a->kind, b->kind);
}

static void add_to_kind(struct kind_row *kind, const struct op_row *op)
{
    kind->layer = op->layer;
    kind->kind = op->kind;
    kind->count = op->count == NO_VALUE ? NO_VALUE : kind->count + op->count;
    kind->self_ns += op->self_ns;
    const char *label = labels_without_aten(op->name.label ? op->name.label : op->name.whole);
    if (kind->largest.count < MAX_PARTS)
        kind->largest.items[kind->largest.count++] = (struct part){label, op->self_ns};
}

static void rank_kinds(struct arena *arena, const entry_list *entries, struct ranking *ranking)
{
    struct kind_row *kinds = arena_new(arena, struct kind_row, KIND_COUNT);
    array_for_each (entry, entries)
        add_to_kind(&kinds[entry->op->kind], &ranking->ops[entry - entries->items]);
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        if (kinds[kind].count)
            kinds[ranking->kind_count++] = kinds[kind];
    }
    sort_items(kinds, ranking->kind_count, sizeof *kinds, kinds_by_self_time);

    int64_t running_ns = 0;
    for_each (row, kinds, ranking->kind_count) {
        running_ns += row->self_ns;
        row->share = fraction_of(row->self_ns, ranking->self_ns);
        row->cumulative = fraction_of(running_ns, ranking->self_ns);
    }
    ranking->kinds = kinds;
}

struct ranking ranking_of(struct arena *arena, const struct summary *summary, enum layer layer,
                          enum ranking_scope scope, bool shortens)
{
    struct ranking ranking = {0};
    struct summary merged = {0};
    entry_list entries = choose_ops(arena, summary, layer, scope, &merged, &ranking);
    sort_entries(entries.items, entries.count);
    rank_ops(arena, &entries, scope, &ranking);
    if (shortens && layer == LAYER_DEVICE)
        shorten_names(arena, &ranking);
    tell_namesakes_apart(arena, &ranking);
    rank_kinds(arena, &entries, &ranking);
    array_free(&entries);
    summary_free(&merged);
    return ranking;
}

static const struct column op_columns[] = {
    COLUMN(struct op_row, layer, "layer", UNIT_TEXT, .flags = COLUMN_DETAIL),
    COLUMN(struct op_row, category, "category", UNIT_TEXT, .flags = COLUMN_DETAIL),
    COLUMN(struct op_row, kind, "kind", UNIT_TEXT, .expendable = 3),
    COLUMN(struct op_row, name, "name", UNIT_NAME, .flags = COLUMN_KEY),
    COLUMN(struct op_row, count, "calls", UNIT_COUNT, .flags = COLUMN_ADDS, .expendable = 1),
    COLUMN(struct op_row, total_ns, "total", UNIT_NS, .expendable = 2),
    COLUMN(struct op_row, self_ns, "self", UNIT_NS, .flags = COLUMN_ADDS),
    COLUMN(struct op_row, mean_ns, "mean", UNIT_NS, .expendable = 4),
    COLUMN(struct op_row, min_ns, "min", UNIT_NS, .flags = COLUMN_DETAIL),
    COLUMN(struct op_row, p50_ns, "p50", UNIT_NS, .expendable = 6),
    COLUMN(struct op_row, p99_ns, "p99", UNIT_NS, .expendable = 5),
    COLUMN(struct op_row, max_ns, "max", UNIT_NS, .flags = COLUMN_DETAIL),
    COLUMN(struct op_row, share, "share", UNIT_SHARE, .flags = COLUMN_ADDS),
    COLUMN(struct op_row, cumulative, "Σ", UNIT_SHARE, .flags = COLUMN_RUNNING, .expendable = 1),
    COLUMN(struct op_row, idle_ns, "idle", UNIT_NS, .flags = COLUMN_DETAIL | COLUMN_ADDS),
};

static const struct column kind_columns[] = {
    COLUMN(struct kind_row, layer, "layer", UNIT_TEXT, .flags = COLUMN_DETAIL),
    COLUMN(struct kind_row, kind, "kind", UNIT_TEXT, .flags = COLUMN_KEY),
    COLUMN(struct kind_row, count, "calls", UNIT_COUNT, .flags = COLUMN_ADDS, .expendable = 2),
    COLUMN(struct kind_row, self_ns, "self", UNIT_NS, .flags = COLUMN_ADDS),
    COLUMN(struct kind_row, share, "share", UNIT_SHARE, .flags = COLUMN_ADDS),
    COLUMN(struct kind_row, cumulative, "Σ", UNIT_SHARE, .flags = COLUMN_RUNNING),
    {"bar", "", UNIT_BAR, offsetof(struct kind_row, share), COLUMN_ADDS, 1},
    COLUMN(struct kind_row, largest, "largest", UNIT_PARTS, .expendable = 3),
};

struct table *ranking_ops_table(struct arena *arena, const struct ranking *ranking)
{
    return table_of(arena, "ops", op_columns, ranking->ops, ranking->op_count);
}

struct table *ranking_kinds_table(struct arena *arena, const struct ranking *ranking)
{
    return table_of(arena, "categories", kind_columns, ranking->kinds, ranking->kind_count);
}
