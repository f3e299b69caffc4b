#include "trace/read/merged_links.h"

/* Correlations are 32-bit numbers, so this leaves them in order within a process. */
enum { PROCESS_SHIFT = 40 };

static int by_name(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static const char *process_of(const struct trace *trace, const struct track *track)
{
    return trace_text(trace, track_process(trace, track));
}

static bool has_links(const struct trace *trace, const struct track *track)
{
    array_for_each (span, &track->spans) {
        if (span_is_launch(trace, span))
            return true;
    }
    return false;
}

/* The processes that have links in the layer, in order of name. */
static text_list list_processes(const struct trace *trace, enum layer layer)
{
    struct id_map seen = {0};
    text_list names = {0};
    array_for_each (track, &trace->tracks) {
        if (track->layer == layer && has_links(trace, track) &&
            id_map_add(&seen, track_process(trace, track)) == names.count)
            array_push(&names, process_of(trace, track));
    }
    id_map_free(&seen);
    array_sort(&names, by_name);
    return names;
}

static bool share_links(const struct trace *trace)
{
    uint32_t *owners = memory_new(id_map_count(&trace->links), sizeof *owners); /* a process plus 1 */
    bool is_shared = false;
    array_for_each (track, &trace->tracks) {
        uint32_t owner = track_process(trace, track) + 1;
        for (size_t i = 0; track->layer == LAYER_HOST && i < track->spans.count; i++) {
            const struct span *span = &track->spans.items[i];
            if (span_is_launch(trace, span)) {
                is_shared |= owners[span->link] && owners[span->link] != owner;
                owners[span->link] = owner;
            }
        }
    }
    free(owners);
    return is_shared;
}

static void relink(struct trace *trace, struct track *track, const text_list *processes)
{
    const char *name = process_of(trace, track);
    const char **found = processes->count ? bsearch((const void *)&name, (const void *)processes->items,
                                                    processes->count, sizeof name, by_name)
                                          : NULL;
    array_for_each (span, &track->spans) {
        if (!span_is_launch(trace, span))
            continue;
        uint64_t correlation = (uint64_t)id_map_number(&trace->links, span->link);
        span->link = found ? trace_link(trace, (int64_t)(correlation ^ (uint64_t)(found - processes->items)
                                                                           << PROCESS_SHIFT))
                           : NO_LINK;
    }
}

/* Launchers start ranks in order, and tools that merge traces number or label them in order. So the n-th
 * process drives the n-th device. */
void merged_links_separate(struct trace *trace, const char *file)
{
    if (id_map_count(&trace->links) == 0)
        return;
    text_list hosts = list_processes(trace, LAYER_HOST);
    if (hosts.count > 1 && share_links(trace)) {
        text_list devices = list_processes(trace, LAYER_DEVICE);
        if (devices.count && devices.count != hosts.count) {
            trace_warn(
                trace,
                "%s: %zu processes use the same correlations for %zu device%s, so work cannot be matched to its launch; give each process's own trace",
                file, hosts.count, devices.count, plural(devices.count));
            devices.count = 0;
        }
        array_for_each (track, &trace->tracks) {
            if (track->layer == LAYER_HOST || track->layer == LAYER_DEVICE)
                relink(trace, track, track->layer == LAYER_HOST ? &hosts : &devices);
        }
        array_free(&devices);
    }
    array_free(&hosts);
}
