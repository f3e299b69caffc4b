#include "trace/join.h"

static uint32_t *join_strings(struct trace *whole, const struct trace *part)
{
    uint32_t *strings = memory_new(pool_count(&part->strings), sizeof *strings);
    array_for_each (entry, &part->strings.entries)
        strings[entry - part->strings.entries.items] =
            pool_intern(&whole->strings, entry->bytes, entry->size);
    return strings;
}

static uint32_t *join_ops(struct trace *whole, const struct trace *part, const uint32_t *strings)
{
    uint32_t *details = memory_new(part->details.count, sizeof *details);
    for (size_t i = 0; i < part->details.count; i++) {
        struct detail detail = part->details.items[i];
        uint32_t *texts[] = {&detail.shapes, &detail.types,      &detail.strides, &detail.scalars,
                             &detail.owner,  &detail.collective, &detail.group};
        for_each (text, texts, COUNT_OF(texts))
            **text = strings[**text];
        details[i] = trace_detail(whole, detail);
    }
    uint32_t *ops = memory_new(part->ops.count, sizeof *ops);
    array_for_each (op, &part->ops)
        ops[op - part->ops.items] =
            trace_op(whole, (struct op){strings[op->name], strings[op->category], strings[op->type], op->role,
                                        details[op->detail]});
    free(details);
    return ops;
}

static uint32_t *join_threads(struct trace *whole, const struct trace *part, const uint32_t *strings)
{
    uint32_t *threads = memory_new(part->threads.count, sizeof *threads);
    array_for_each (thread, &part->threads) {
        uint32_t index = trace_thread(whole, strings[thread->process], strings[thread->id]);
        threads[thread - part->threads.items] = index;
        if (thread->name)
            whole->threads.items[index].name = strings[thread->name];
    }
    return threads;
}

static uint32_t *join_links(struct trace *whole, const struct trace *part)
{
    uint32_t *links = memory_new(id_map_count(&part->links), sizeof *links);
    for (uint32_t link = 0; link < id_map_count(&part->links); link++)
        links[link] = trace_link(whole, id_map_number(&part->links, link));
    return links;
}

static bool join_spans(struct trace *whole, uint32_t track, const struct trace *part,
                       const struct track *from, const uint32_t *ops, const uint32_t *links,
                       struct error *err)
{
    struct span *next = trace_add_spans(whole, track, from->spans.count, err);
    for (size_t i = 0; next && i < from->spans.count; i++) {
        const struct span *span = &from->spans.items[i];
        /* An operator's link is a sequence number. */
        uint32_t link =
            id_map_count(&part->links) && span_is_launch(part, span) ? links[span->link] : span->link;
        next[i] = (struct span){span->start_ns, span->dur_ns, 0, ops[span->op], link};
    }
    return next || from->spans.count == 0;
}

static uint32_t moved(const uint32_t *ids, uint32_t id)
{
    return id == UINT32_MAX ? id : ids[id];
}

static void join_records(struct trace *whole, const struct trace *part, const uint32_t *threads,
                         const uint32_t *links)
{
    array_for_each (step, &part->steps) {
        array_push(&whole->steps, *step);
        array_last(&whole->steps)->thread = threads[step->thread];
    }
    for (uint32_t link = 0; link < part->sync_record_by_link.count; link++) {
        const struct sync_record *record = trace_sync_record(part, link);
        if (record)
            trace_add_sync_record(whole, links[link],
                                  (struct sync_record){moved(threads, record->stream),
                                                       threads[record->awaited_stream],
                                                       moved(links, record->event_link)});
    }
    array_for_each (log, &part->memory_logs) {
        array_for_each (event, &log->events) {
            struct memory_event copy = *event;
            copy.thread = threads[event->thread];
            trace_add_memory_event(whole, log->device, copy);
        }
    }
}

bool trace_join(struct trace *whole, const struct trace *part, struct trace_join *join, struct error *err)
{
    join->strings = join_strings(whole, part);
    join->threads = join_threads(whole, part, join->strings);
    join->tracks = memory_new(part->tracks.count, sizeof *join->tracks);
    join->first_spans = memory_new(part->tracks.count, sizeof *join->first_spans);
    uint32_t *ops = join_ops(whole, part, join->strings);
    uint32_t *links = join_links(whole, part);
    bool ok = true;
    for (size_t i = 0; ok && i < part->tracks.count; i++) {
        const struct track *track = &part->tracks.items[i];
        join->tracks[i] = trace_track(whole, join->threads[track->thread], track->layer);
        join->first_spans[i] = (uint32_t)whole->tracks.items[join->tracks[i]].spans.count;
        ok = join_spans(whole, join->tracks[i], part, track, ops, links, err);
    }
    array_for_each (each, &part->aggregates)
        array_push(&whole->aggregates,
                   (struct aggregate){ops[each->op], each->layer, each->count, each->total_ns});
    join_records(whole, part, join->threads, links);
    damage_join(&whole->damage, &part->damage);
    free(links);
    free(ops);
    return ok;
}

void trace_join_free(struct trace_join *join)
{
    free(join->strings);
    free(join->threads);
    free(join->tracks);
    free(join->first_spans);
}
