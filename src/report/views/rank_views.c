#include "report/views/rank_views.h"

#include "base/units.h"
#include "report/ranks.h"
#include "report/rates.h"

#include <math.h>

struct row {
    const char *group;
    const char *kind;
    int64_t ranks, count, time_ns, transfer_ns;
    struct figure bytes, bus_bytes_per_second;
};

static const struct column columns[] = {
    COLUMN(struct row, group, "group", UNIT_TEXT),
    COLUMN(struct row, ranks, "ranks", UNIT_COUNT, .expendable = 1),
    COLUMN(struct row, kind, "kind", UNIT_TEXT, .flags = COLUMN_KEY),
    COLUMN(struct row, bytes, "size", UNIT_FIGURE),
    COLUMN(struct row, count, "calls, all ranks", UNIT_COUNT, .flags = COLUMN_ADDS, .expendable = 2),
    COLUMN(struct row, time_ns, "time, all ranks", UNIT_NS, .flags = COLUMN_ADDS),
    COLUMN(struct row, transfer_ns, "one transfer", UNIT_NS),
    COLUMN(struct row, bus_bytes_per_second, "bus bandwidth", UNIT_FIGURE),
};

static int by_time(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return COMPARE(b->time_ns, a->time_ns);
    int order = strverscmp(a->group ? a->group : "", b->group ? b->group : "");
    if (order == 0)
        order = strcmp(a->kind, b->kind);
    return order ? order : COMPARE(fmax(a->bytes.value, 0), fmax(b->bytes.value, 0));
}

/* The transfers of the matched collectives, under the same keys as the summary's own rows. */
static struct breakdowns find_transfers(const struct summary *summary, const struct job *job)
{
    struct breakdowns transfers = {0};
    array_for_each (group, &summary->groups.list) {
        if (!group_is_matched(group, job))
            continue;
        array_for_each (call, &group->calls)
            breakdowns_add(&transfers, collectives, group->name, (enum collective_kind)call->kind,
                           call->bytes, 1, call->least_ns);
    }
    return transfers;
}

/* `transfer` is NULL if the collectives could not be matched. */
static struct row row_of(struct arena *arena, const struct groups *groups, const struct collective_row *all,
                         const struct collective_row *transfer)
{
    uint32_t index = pool_find_text(&groups->names, all->group);
    int64_t size = index < groups->list.count ? groups->list.items[index].size : 0;
    struct row row = {*all->group ? all->group : NULL,
                      collective_kind_name(all->kind),
                      size ? size : NO_VALUE,
                      all->calls,
                      all->ns,
                      NO_VALUE,
                      {NAN},
                      {NAN}};
    if (all->bytes > 0)
        row.bytes = (struct figure){(double)all->bytes, arena_strdup(arena, format_bytes(all->bytes).text)};
    if (!transfer)
        return row;
    row.transfer_ns = transfer->ns / transfer->calls;
    double bus_bytes = (double)collective_bus_bytes(all->kind, MAX(all->bytes, 0), MIN(size, INT32_MAX)) *
                       (double)transfer->calls;
    row.bus_bytes_per_second = rate_of(arena, bus_bytes, transfer->ns, "B/s");
    return row;
}

struct table *view_collectives(struct arena *arena, const struct summary *summary,
                               const struct view_options *options)
{
    (void)options;
    struct job job = ranks_of(arena, summary);
    struct breakdowns transfers = find_transfers(summary, &job);
    struct row *rows = arena_new(arena, struct row, summary->breakdowns.collectives.count);
    size_t count = 0;
    array_for_each (all, &summary->breakdowns.collectives)
        rows[count++] = row_of(arena, &summary->groups, all,
                               breakdowns_find(&transfers, collectives, all->group, all->kind, all->bytes));
    breakdowns_free(&transfers);
    sort_items(rows, count, sizeof *rows, by_time);
    return table_of(arena, "collectives", columns, rows, count);
}

static int64_t mean_step_ns(const step_list *steps)
{
    double sum_ns = 0;
    array_for_each (step, steps)
        sum_ns += (double)MAX(step->step_ns, 0);
    size_t count = step_list_count(steps);
    return count ? llround(sum_ns / (double)count) : NO_VALUE;
}

struct table *view_ranks(struct arena *arena, const struct summary *summary,
                         const struct view_options *options)
{
    (void)options;
    static const struct column rank_columns[] = {
        COLUMN(struct rank_row, rank, "rank", UNIT_ID),
        COLUMN(struct rank_row, host, "host", UNIT_TEXT, .expendable = 2),
        COLUMN(struct rank_row, device, "device", UNIT_TEXT, .expendable = 3),
        COLUMN(struct rank_row, step_ns, "mean step", UNIT_NS, .expendable = 1),
        COLUMN(struct rank_row, own_ns, "own time", UNIT_NS),
        COLUMN(struct rank_row, wait_ns, "waited", UNIT_NS, .flags = COLUMN_ADDS),
        COLUMN(struct rank_row, caused_wait_ns, "kept others waiting", UNIT_NS, .flags = COLUMN_ADDS),
        COLUMN(struct rank_row, file, "file", UNIT_TEXT, .flags = COLUMN_KEY, .expendable = 4),
    };
    struct job job = ranks_of(arena, summary);
    for_each (row, job.rows, job.count)
        row->step_ns = mean_step_ns(&row->recording->steps);
    return table_of(arena, "ranks", rank_columns, job.rows, job.count);
}
