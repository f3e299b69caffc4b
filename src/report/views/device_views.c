#include "report/views/device_views.h"

#include "base/units.h"

struct table *view_gpu(struct arena *arena, const struct summary *summary, const struct view_options *options)
{
    (void)options;
    struct row {
        const char *file, *device;
        int64_t span_ns, compute_ns, comm_ns, exposed_comm_ns, exposed_memcpy_ns, idle_ns, unlinked,
            unlinked_ns, no_launch, no_launch_ns;
        double overlap;
    };
    static const struct column columns[] = {
        COLUMN(struct row, file, "file", UNIT_TEXT, .flags = COLUMN_KEY),
        COLUMN(struct row, device, "device", UNIT_TEXT),
        COLUMN(struct row, span_ns, "span", UNIT_NS),
        COLUMN(struct row, compute_ns, "compute", UNIT_NS),
        COLUMN(struct row, comm_ns, "comm", UNIT_NS, .expendable = 2),
        COLUMN(struct row, exposed_comm_ns, "exposed comm", UNIT_NS),
        COLUMN(struct row, exposed_memcpy_ns, "exposed copies", UNIT_NS),
        COLUMN(struct row, idle_ns, "idle", UNIT_NS),
        COLUMN(struct row, overlap, "comm hidden", UNIT_SHARE, .flags = COLUMN_DETAIL),
        COLUMN(struct row, unlinked, "events with no operator", UNIT_COUNT, .flags = COLUMN_DETAIL),
        COLUMN(struct row, unlinked_ns, "no operator", UNIT_NS, .expendable = 1),
        COLUMN(struct row, no_launch, "events with no launch", UNIT_COUNT, .flags = COLUMN_DETAIL),
        COLUMN(struct row, no_launch_ns, "no launch", UNIT_NS, .expendable = 3),
    };
    size_t count = 0;
    array_for_each (recording, &summary->recordings)
        count += recording->devices.count;
    struct row *rows = arena_new(arena, struct row, count), *row = rows;
    array_for_each (recording, &summary->recordings) {
        array_for_each (device, &recording->devices) {
            const struct device_times *times = &device->whole;
            bool knows_launches = recording->parts & PART_STEP_TIMES;
            *row++ = (struct row){recording->file,
                                  device->name,
                                  times->span_ns,
                                  times->compute_ns,
                                  times->comm_ns,
                                  times->exposed_comm_ns,
                                  times->exposed_copy_ns,
                                  times->idle_ns,
                                  device->unlinked,
                                  device->unlinked_ns,
                                  knows_launches ? device->no_launch : NO_VALUE,
                                  knows_launches ? device->no_launch_ns : NO_VALUE,
                                  fraction_of(times->comm_ns - times->exposed_comm_ns, times->comm_ns)};
        }
    }
    return table_of(arena, "gpu", columns, rows, count);
}

struct table *view_idle(struct arena *arena, const struct summary *summary,
                        const struct view_options *options)
{
    (void)options;
    static const char *const causes[IDLE_CAUSE_COUNT] = {"host_wait", "kernel_wait", "other"};
    struct row {
        const char *file, *device, *stream, *cause;
        int64_t idle_ns;
    };
    static const struct column columns[] = {
        COLUMN(struct row, file, "file", UNIT_TEXT, .flags = COLUMN_KEY),
        COLUMN(struct row, device, "device", UNIT_TEXT),
        COLUMN(struct row, stream, "stream", UNIT_TEXT),
        COLUMN(struct row, cause, "cause", UNIT_TEXT),
        COLUMN(struct row, idle_ns, "idle", UNIT_NS),
    };
    size_t count = 0;
    array_for_each (recording, &summary->recordings)
        count += recording->streams.count * IDLE_CAUSE_COUNT;
    struct row *rows = arena_new(arena, struct row, count), *row = rows;
    array_for_each (recording, &summary->recordings) {
        array_for_each (stream, &recording->streams) {
            for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++) {
                if (stream->ns[cause])
                    *row++ = (struct row){recording->file, recording->devices.items[stream->device].name,
                                          stream->stream, causes[cause], stream->ns[cause]};
            }
        }
    }
    return table_of(arena, "idle", columns, rows, (size_t)(row - rows));
}

struct table *view_syncs(struct arena *arena, const struct summary *summary,
                         const struct view_options *options)
{
    (void)options;
    static const struct column columns[] = {
        {"operator", "operator", UNIT_TEXT, offsetof(struct sync_row, operator_name), COLUMN_KEY},
        COLUMN(struct sync_row, source, "source", UNIT_TEXT),
        COLUMN(struct sync_row, call, "call", UNIT_TEXT, .expendable = 1),
        COLUMN(struct sync_row, count, "calls", UNIT_COUNT, .flags = COLUMN_ADDS),
        COLUMN(struct sync_row, wait_ns, "waited", UNIT_NS, .flags = COLUMN_ADDS),
        COLUMN(struct sync_row, idle_ns, "idle after", UNIT_NS, .flags = COLUMN_ADDS),
    };
    size_t count = summary->breakdowns.syncs.count;
    struct sync_row *rows = breakdowns_rank(arena, &summary->breakdowns, syncs, wait_ns);
    for_each (row, rows, count) {
        if (!*row->operator_name)
            row->operator_name = NULL;
        if (!*row->source)
            row->source = NULL;
    }
    return table_of(arena, "syncs", columns, rows, count);
}
