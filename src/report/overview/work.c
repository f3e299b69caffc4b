#include "report/overview/work.h"

#include "base/units.h"
#include "report/labels.h"
#include "report/rates.h"
#include "report/window.h"
#include "trace/spans/launches.h"

#include <math.h>

struct row {
    struct name name;
    const char *kind;
    int64_t time_ns, launches;
    double share, cumulative;
    struct parts largest;
};

#define WORK_COLUMNS                                                                               \
    COLUMN(struct row, name, "", UNIT_NAME, .flags = COLUMN_KEY),                                  \
        COLUMN(struct row, time_ns, "time", UNIT_NS, .flags = COLUMN_ADDS),                        \
        COLUMN(struct row, share, "share", UNIT_SHARE, .flags = COLUMN_ADDS),                      \
        COLUMN(struct row, cumulative, "Σ", UNIT_SHARE, .flags = COLUMN_RUNNING, .expendable = 4), \
        {"bar", "", UNIT_BAR, offsetof(struct row, share), COLUMN_ADDS, 2},                        \
        COLUMN(struct row, launches, "launches", UNIT_COUNT, .flags = COLUMN_ADDS, .expendable = 1)

static const struct column kind_columns[] = {
    WORK_COLUMNS, COLUMN(struct row, largest, "largest", UNIT_PARTS, .expendable = 3)};
static const struct column operator_columns[] = {
    WORK_COLUMNS, COLUMN(struct row, kind, "kind", UNIT_TEXT, .expendable = 5)};
static const struct column module_columns[] = {WORK_COLUMNS};

/* What the tables share. */
struct tables {
    struct arena *arena;
    const struct breakdowns *breakdowns;
    const struct work_row *work; /* largest first */
    int64_t all_ns;
    double divisor; /* so that figures are those of the mean device, as in the bars */
};

static int by_time(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(b->time_ns, a->time_ns) : strcmp(a->name.whole, b->name.whole);
}

static void add_work(struct row *row, const struct work_sums *work)
{
    amount_add(&row->time_ns, work->covered_ns);
    amount_add(&row->launches, work->covered_count);
}

static int64_t divide(const struct tables *tables, int64_t ns)
{
    return (int64_t)fmin((double)ns / tables->divisor, 0x1p62);
}

/* Sorts the rows, sets their shares, and divides them among the steps. */
static void finish_rows(const struct tables *tables, struct row *rows, size_t count)
{
    sort_items(rows, count, sizeof *rows, by_time);
    double running_ns = 0;
    for_each (row, rows, count) {
        running_ns += (double)row->time_ns;
        row->share = fraction_of(row->time_ns, tables->all_ns);
        row->cumulative = running_ns / (double)tables->all_ns;
        row->time_ns = divide(tables, row->time_ns);
        row->launches = (int64_t)fmin(ceil((double)row->launches / tables->divisor), 0x1p62);
        for_each (part, row->largest.items, row->largest.count)
            part->ns = divide(tables, part->ns);
    }
}

/* The work of a kind, or with KIND_COUNT all work, by name. A name has the kind of its largest part. */
static struct row *sum_by_name(const struct tables *tables, enum kind kind, size_t *count)
{
    struct pool names = {0};
    struct row *rows = arena_new(tables->arena, struct row, tables->breakdowns->work.count);
    for_each (work, tables->work, tables->breakdowns->work.count) {
        if (work->work.covered_ns == 0 || (kind != KIND_COUNT && work->kind != kind))
            continue;
        struct row *row = &rows[pool_intern_text(&names, work->name)];
        if (!row->kind)
            *row = (struct row){{work->name}, kind_name(work->kind)};
        add_work(row, &work->work);
    }
    *count = pool_count(&names);
    pool_free(&names);
    sort_items(rows, *count, sizeof *rows, by_time);
    return rows;
}

/* A rate is given only if it speaks for most of the kind's time. */
static const char *label_with_rate(const struct tables *tables, enum kind kind, int64_t kind_ns)
{
    struct flop_sums sums = {0};
    array_for_each (row, &tables->breakdowns->flops) {
        if (row->layer == LAYER_DEVICE && row->kind == kind)
            flop_sums_add(&sums, &row->sums);
    }
    const char *rate = rate_of_flops(tables->arena, &sums).label;
    if (!rate || sums.ns <= kind_ns / 2)
        return NULL;
    return arena_printf(tables->arena, "%s, %s", kind_name(kind), rate);
}

static struct table *kinds_table(const struct tables *tables)
{
    struct row sums[KIND_COUNT] = {0};
    for_each (work, tables->work, tables->breakdowns->work.count)
        add_work(&sums[work->kind], &work->work);
    struct row *rows = arena_new(tables->arena, struct row, KIND_COUNT);
    size_t count = 0;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (sums[kind].time_ns == 0)
            continue;
        struct row *row = &rows[count++];
        *row = sums[kind];
        row->name = (struct name){kind_name(kind), label_with_rate(tables, kind, row->time_ns)};
        size_t name_count = 0;
        const struct row *names = sum_by_name(tables, kind, &name_count);
        for_each (each, names, MIN(name_count, MAX_PARTS))
            row->largest.items[row->largest.count++] =
                (struct part){labels_without_aten(each->name.whole), each->time_ns};
    }
    finish_rows(tables, rows, count);
    return table_of(tables->arena, "gpu_kinds", kind_columns, rows, count);
}

/* NULL unless one of the two largest rows is a real module, with a tenth of the work. */
static struct table *modules_table(const struct tables *tables)
{
    struct row *rows = arena_new(tables->arena, struct row, tables->breakdowns->modules.count);
    size_t count = 0;
    array_for_each (module, &tables->breakdowns->modules) {
        if (module->layer == LAYER_DEVICE && module->work.covered_ns > 0)
            rows[count++] = (struct row){
                {module->name}, .time_ns = module->work.covered_ns, .launches = module->work.covered_count};
    }
    finish_rows(tables, rows, count);
    for_each (row, rows, MIN(count, 2)) {
        if (*row->name.whole != '(' && row->share > 0.1)
            return table_of(tables->arena, "modules", module_columns, rows, count);
    }
    return NULL;
}

/* Work has the name of its operator, if it has one. */
static const char *subject_of(double share_of_operators)
{
    if (share_of_operators > 0.9)
        return "operator";
    return share_of_operators < 0.1 ? "kernel" : "operator or kernel";
}

void overview_add_device_work(struct document *document, const struct summary *summary,
                              const struct view_options *options)
{
    struct arena *arena = &document->arena;
    struct report_window window = window_of(summary);
    struct tables tables = {arena, &summary->breakdowns,
                            breakdowns_rank(arena, &summary->breakdowns, work, work.covered_ns),
                            .divisor = fmax(window_divisor(&window), 1)};
    int64_t of_operators_ns = 0;
    array_for_each (work, &summary->breakdowns.work) {
        amount_add(&tables.all_ns, work->work.covered_ns);
        amount_add(&of_operators_ns, work->owner == OWNER_OPERATOR ? work->work.covered_ns : 0);
    }
    if (tables.all_ns == 0)
        return;
    const char *heading = arena_printf(arena, "%s time%s by", summary_device_word(summary),
                                       window.is_per_step ? " a step" : "");
    view_add_fitted(document, kinds_table(&tables), arena_printf(arena, "%s kind", heading), 8, options);
    struct table *modules = modules_table(&tables);
    if (modules)
        view_add_fitted(document, modules, arena_printf(arena, "%s module", heading), 7, options);
    size_t count = 0;
    struct row *rows = sum_by_name(&tables, KIND_COUNT, &count);
    finish_rows(&tables, rows, count);
    const char *subject = subject_of(fraction_of(of_operators_ns, tables.all_ns));
    view_add_fitted(document, table_of(arena, "gpu_ops", operator_columns, rows, count),
                    arena_printf(arena, "%s %s", heading, subject), 6, options);
}

void overview_add_launcher(struct document *document, const struct summary *summary)
{
    const struct breakdowns *breakdowns = &summary->breakdowns;
    int64_t all_ns = 0;
    array_for_each (work, &breakdowns->work)
        amount_add(&all_ns, work->work.covered_ns);
    const struct launcher_row *top =
        breakdowns_rank(&document->arena, breakdowns, launchers, work.covered_ns);
    if (breakdowns->launchers.count == 0 || top->work.covered_ns <= all_ns / 4)
        return;
    /* Where no operator was recorded at all, the usual call is no news. */
    bool says_owner = breakdowns->operators.count > 0 || launch_is_graph(top->call);
    if (!says_owner && !*top->annotation)
        return;
    document_go_on(document, TONE_QUIET, "%.0f%% of the work %scomes from %.60s%s%.60s.",
                   100 * fraction_of(top->work.covered_ns, all_ns), says_owner ? "has no operator, and " : "",
                   top->call, *top->annotation ? " in " : "", top->annotation);
}
