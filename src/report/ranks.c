#include "report/ranks.h"

#include "base/units.h"

#include "base/path.h"
#include <inttypes.h>
#include <math.h>

/* PyTorch's handler names a file HOST_PID.TIME.pt.trace.json. */
static const char *host_of(struct arena *arena, const struct recording *recording)
{
    if (*recording->facts[FACT_HOST])
        return recording->facts[FACT_HOST];
    const char *name = path_name(recording->file);
    const char *suffix = strstr(name, ".pt.trace.json"),
               *pid = suffix ? memrchr(name, '_', (size_t)(suffix - name)) : NULL;
    if (!pid || pid == name)
        return NULL;
    const char *time = pid + 1 + strspn(pid + 1, "0123456789");
    return time > pid + 1 && *time == '.' && time < suffix ? arena_copy(arena, name, (size_t)(pid - name))
                                                           : NULL;
}

/* `device` may be NULL. */
static struct rank_row row_of(struct arena *arena, const struct recording *recording,
                              const struct device *device)
{
    struct rank_row row = {recording->rank,
                           host_of(arena, recording),
                           .file = recording->file,
                           .step_ns = NO_VALUE,
                           .own_ns = recording->window_ns - recording->host_comm_ns,
                           .wait_ns = NO_VALUE,
                           .caused_wait_ns = NO_VALUE,
                           .recording = recording};
    if (device) {
        row.device = device->name;
        row.own_ns = device->covered.span_ns - device->covered.exposed_comm_ns;
    }
    if (device && device->rank != NO_VALUE) {
        row.rank = device->rank;
        row.merged = device;
    }
    double steps_ns = 0;
    array_for_each (step, &recording->steps)
        steps_ns += (double)MAX(step->step_ns, 0);
    if (step_list_count(&recording->steps))
        row.step_ns = llround(steps_ns / (double)step_list_count(&recording->steps));
    return row;
}

static const struct device *busiest_device(const struct recording *recording)
{
    const struct device *busiest = NULL;
    array_for_each (device, &recording->devices) {
        if (!busiest || device->covered.compute_ns > busiest->covered.compute_ns)
            busiest = device;
    }
    return busiest;
}

static bool is_matched_member(const struct summary *summary, const struct job *job,
                              const struct rank_row *row, const struct membership *membership)
{
    bool is_own = !row->merged || row->merged - row->recording->devices.items == membership->device;
    return is_own && group_is_matched(&summary->groups.list.items[membership->group], job);
}

static int compare_rank(const void *key, const void *item)
{
    return COMPARE(*(const int64_t *)key, ((const struct rank_row *)item)->rank);
}

static void add_waits(struct arena *arena, const struct summary *summary, struct job *job)
{
    int64_t *transfers_ns = arena_new(arena, int64_t, summary->groups.list.count);
    for_each (row, job->rows, job->count) {
        array_for_each (membership, &row->recording->memberships) {
            if (is_matched_member(summary, job, row, membership))
                row->wait_ns = row->caused_wait_ns = 0;
        }
    }
    array_for_each (group, &summary->groups.list) {
        for (size_t i = 0; group_is_matched(group, job) && i < group->calls.count; i++) {
            const struct collective_call *call = &group->calls.items[i];
            struct rank_row *last =
                bsearch(&call->last_rank, job->rows, job->count, sizeof *job->rows, compare_rank);
            transfers_ns[group - summary->groups.list.items] += call->least_ns;
            if (last && last->caused_wait_ns != NO_VALUE)
                last->caused_wait_ns += call->sum_ns - group->members * call->least_ns;
        }
    }
    for_each (row, job->rows, job->count) {
        array_for_each (membership, &row->recording->memberships) {
            if (is_matched_member(summary, job, row, membership))
                row->wait_ns += membership->sum_ns - transfers_ns[membership->group];
        }
    }
}

/* Each file numbers its own ranks from 0, so they make a job only if it is the only file. */
static struct job ranks_in_file(struct arena *arena, const struct recording *recording)
{
    struct job job = {arena_new(arena, struct rank_row, recording->devices.count), 0, NO_VALUE};
    array_for_each (device, &recording->devices) {
        if (device->rank != NO_VALUE)
            job.rows[job.count++] = row_of(arena, recording, device);
    }
    return job;
}

static struct job ranks_in_files(struct arena *arena, const struct summary *summary)
{
    struct job job = {arena_new(arena, struct rank_row, summary->recordings.count), 0, NO_VALUE};
    array_for_each (recording, &summary->recordings) {
        if (recording->rank == NO_VALUE)
            continue;
        if (job.count && job.rows[job.count - 1].rank == recording->rank && job.repeated_rank == NO_VALUE)
            job.repeated_rank = recording->rank;
        job.rows[job.count++] = row_of(arena, recording, busiest_device(recording));
    }
    return job;
}

struct job ranks_of(struct arena *arena, const struct summary *summary)
{
    struct job job = ranks_in_files(arena, summary);
    if (job.count == 0 && summary->recordings.count == 1)
        job = ranks_in_file(arena, summary->recordings.items);
    add_waits(arena, summary, &job);
    return job;
}

struct table *view_ranks(struct arena *arena, const struct summary *summary,
                         const struct view_options *options)
{
    (void)options;
    static const struct column columns[] = {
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
    return table_of(arena, "ranks", columns, job.rows, job.count);
}

static void warn_of_missing(struct document *document, const struct job *job)
{
    enum { MOST_RANGES = 6 };
    int64_t world_size = job->rows[job->count - 1].rank + 1, missing = 0;
    for (size_t i = 0; i < job->count; i++) {
        long long said = recording_number(job->rows[i].recording, FACT_WORLD_SIZE);
        world_size = MAX(world_size, MIN(said, INT32_MAX));
    }
    buffer text = {0};
    for (size_t i = 0, ranges = 0; i <= job->count; i++) {
        int64_t first = i ? job->rows[i - 1].rank + 1 : 0,
                last = (i < job->count ? job->rows[i].rank : world_size) - 1;
        if (first > last)
            continue;
        missing += last - first + 1;
        if (ranges++ < MOST_RANGES)
            buffer_printf(&text, first == last ? "%s%" PRId64 : "%s%" PRId64 "-%" PRId64,
                          text.count ? ", " : "", first, last);
        else if (ranges == MOST_RANGES + 1)
            buffer_append_text(&text, ", ...");
    }
    if (missing)
        document_warn(
            document,
            "%" PRId64 " of %" PRId64
            " ranks %s missing (%s); waits are among the ranks given, so they are lower bounds, and transfer times upper bounds",
            missing, world_size, missing == 1 ? "is" : "are", text.items);
    array_free(&text);
}

static void warn_of_unmatched(struct document *document, const struct summary *summary, const struct job *job)
{
    const struct group *first = NULL;
    size_t count = 0, matched = 0;
    array_for_each (group, &summary->groups.list) {
        matched += group_is_matched(group, job);
        if (group->members >= 2 && !group_is_matched(group, job)) {
            if (!first || strverscmp(group->name, first->name) < 0)
                first = group;
            count++;
        }
    }
    if (first)
        document_warn(
            document,
            "the ranks of process group %s%s did not record the same collectives, so those cannot be matched, and give no waits",
            first->name, count > 1 ? arena_printf(&document->arena, " and of %zu more", count - 1) : "");
    int64_t nameless = 0;
    array_for_each (row, &summary->breakdowns.collectives)
        amount_add(&nameless, *row->group ? 0 : row->calls);
    if (nameless)
        document_warn(
            document,
            "%s collective%s name no process group, so they cannot be matched across ranks, and give no waits",
            format_count((uint64_t)nameless).text, plural((size_t)nameless));
    else if (!first && !matched)
        document_warn(
            document,
            "the ranks share no all-reduce, all-gather or reduce-scatter, so nothing can be matched, and no waits are known");
}

void ranks_warn(struct document *document, const struct summary *summary)
{
    struct job job = ranks_of(&document->arena, summary);
    /* Processes that share a file need not be a job, so nothing is expected of them. */
    if (job.count < 2 || job.rows[0].merged)
        return;
    for (size_t i = 1; i < job.count; i++) {
        if (job.rows[i].rank == job.rows[i - 1].rank) {
            document_warn(document,
                          "rank %" PRId64
                          " is given twice, in %s and %s; both are counted, but no collectives are matched",
                          job.rows[i].rank, job.rows[i - 1].file, job.rows[i].file);
            return;
        }
    }
    warn_of_missing(document, &job);
    warn_of_unmatched(document, summary, &job);
}
