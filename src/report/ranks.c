#include "report/ranks.h"

#include "base/path.h"

/* PyTorch's handler names a file HOST_PID.TIME.pt.trace.json. */
static const char *host_of(struct arena *arena, const struct recording *recording)
{
    if (*recording->facts[FACT_HOST])
        return recording->facts[FACT_HOST];
    const char *name = path_name(recording->file);
    const char *suffix = strstr(name, ".pt.trace.json");
    const char *pid = suffix ? memrchr(name, '_', (size_t)(suffix - name)) : NULL;
    if (!pid || pid == name)
        return NULL;
    const char *time = pid + 1 + strspn(pid + 1, "0123456789");
    if (time == pid + 1 || *time != '.' || time >= suffix)
        return NULL;
    return arena_copy(arena, name, (size_t)(pid - name));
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
