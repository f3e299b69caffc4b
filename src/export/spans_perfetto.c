/* Writes Perfetto's protobuf, of which its UI opens far larger files than of JSON. What a viewer has no place
 * for goes in fields of laptime's own, so that the file reads back as its source. */
#include "export/chrome_metadata.h"
#include "export/lanes.h"
#include "internal/escape.h"
#include "io/json/json_buffer.h"
#include "io/proto.h"
#include "trace/read/perfetto/fields.h"

enum { SEQUENCE = 1 };

/* The writer's state, from begin to end. */
struct perfetto {
    FILE *out;
    struct arena arena;
    struct chrome_metadata metadata;
    buffer packet, message, part, inner; /* each is a field of the one before */
    /* Ids run on from trace to trace, so that they are unique in the file. */
    uint64_t track_count; /* a track's uuid is also its pid or tid */
    uint64_t link_count;

    /* The rest is for the trace that is being written. */
    const struct trace *trace;
    const char *prefix;
    int64_t shift_ns;
    uint64_t *pids;    /* at twice the process's string id, plus 1 for a device; 0 until it is described */
    bool *is_interned; /* by operation */
};

static void write_packet(struct perfetto *perfetto)
{
    proto_write_integer(&perfetto->packet, PACKET_SEQUENCE, SEQUENCE);
    proto_write_length(&perfetto->message, TRACE_PACKET, perfetto->packet.count);
    fwrite(perfetto->message.items, 1, perfetto->message.count, perfetto->out);
    fwrite(perfetto->packet.items, 1, perfetto->packet.count, perfetto->out);
    perfetto->message.count = perfetto->packet.count = 0;
}

/* Ends a packet whose content is `message`. */
static void write_content(struct perfetto *perfetto, uint32_t field)
{
    proto_write_message(&perfetto->packet, field, &perfetto->message);
    write_packet(perfetto);
}

/* Within laptime a NUL of a name is two bytes. */
static void put_text(buffer *out, uint32_t field, const char *text)
{
    size_t nul_count = 0;
    for (const char *at = text; (at = strstr(at, LAP_NUL_UTF8)); at++)
        nul_count++;
    if (*text)
        proto_write_length(out, field, strlen(text) - nul_count);
    for (const char *nul; (nul = strstr(text, LAP_NUL_UTF8)); text = nul + strlen(LAP_NUL_UTF8)) {
        buffer_append(out, text, (size_t)(nul - text));
        buffer_append(out, "", 1);
    }
    buffer_append_text(out, text);
}

static void put_number(buffer *out, uint32_t field, int64_t number)
{
    if (number)
        proto_write_integer(out, field, (uint64_t)number);
}

static void put_op(buffer *out, const struct trace *trace, const struct op *op)
{
    const struct detail *detail = op_detail(trace, op);
    const uint32_t texts[] = {
        [OP_NAME] = op->name,
        [OP_CATEGORY] = op->category,
        [OP_TYPE] = op->type,
        [OP_SHAPES] = detail->shapes,
        [OP_SCALARS] = detail->scalars,
        [OP_OWNER] = detail->owner,
        [OP_COLLECTIVE] = detail->collective,
        [OP_GROUP] = detail->group,
        [OP_TYPES] = detail->types,
        [OP_STRIDES] = detail->strides,
    };
    for (uint32_t field = 1; field < COUNT_OF(texts); field++)
        put_text(out, field, trace_text(trace, texts[field]));
    put_text(out, OP_ROLE, role_name(op->role));
    put_number(out, OP_FLOPS, detail->flops);
    put_number(out, OP_BYTES, detail->bytes);
    put_number(out, OP_ACCESSED_BYTES, detail->accessed_bytes);
    put_number(out, OP_GROUP_SIZE, detail->group_size);
}

/* Tells laptime's reader which thread this is. */
static void put_source(struct perfetto *perfetto, buffer *out, uint32_t thread_index)
{
    const struct trace *trace = perfetto->trace;
    const struct thread *thread = &trace->threads.items[thread_index];
    proto_write_length(out, SOURCE_PROCESS,
                       strlen(perfetto->prefix) + strlen(trace_text(trace, thread->process)));
    buffer_printf(out, "%s%s", perfetto->prefix, trace_text(trace, thread->process));
    put_text(out, SOURCE_THREAD, trace_text(trace, thread->id));
}

/* Describes the process when it is first used. */
static uint64_t pid_of(struct perfetto *perfetto, const struct track *track)
{
    const struct trace *trace = perfetto->trace;
    uint64_t *pid =
        &perfetto->pids[2 * (size_t)track_process(trace, track) + layer_is_on_device(track->layer)];
    if (*pid)
        return *pid;
    *pid = ++perfetto->track_count;
    proto_write_integer(&perfetto->message, TRACK_UUID, *pid);
    proto_write_integer(&perfetto->part, PROCESS_PID, *pid);
    put_text(&perfetto->part, PROCESS_NAME,
             lanes_process_name(&perfetto->arena, perfetto->prefix, trace, track));
    proto_write_message(&perfetto->message, TRACK_PROCESS, &perfetto->part);
    write_content(perfetto, PACKET_TRACK);
    return *pid;
}

static void describe_lane(struct perfetto *perfetto, const struct track *track, struct lane *lane,
                          size_t number)
{
    const struct trace *trace = perfetto->trace;
    const struct thread *thread = &trace->threads.items[track->thread];
    buffer *part = &perfetto->part;
    lane->pid = pid_of(perfetto, track);
    lane->tid = ++perfetto->track_count;
    proto_write_integer(&perfetto->message, TRACK_UUID, lane->tid);
    proto_write_integer(part, THREAD_PID, lane->pid);
    proto_write_integer(part, THREAD_TID, lane->tid);
    put_text(part, THREAD_NAME, lanes_name(&perfetto->arena, trace, track, number));
    proto_write_message(&perfetto->message, TRACK_THREAD, part);
    put_source(perfetto, part, track->thread);
    put_text(part, SOURCE_PROCESS_NAME, trace_text(trace, thread->process_name));
    put_text(part, SOURCE_THREAD_NAME, trace_text(trace, thread->name));
    put_text(part, SOURCE_LAYER, layer_name(track->layer));
    put_number(part, SOURCE_NESTS, track->nests);
    proto_write_message(&perfetto->message, OWN_FIELD, part);
    write_content(perfetto, PACKET_TRACK);
}

/* An operation's name and category both have its index plus 1 for their id. */
static void intern_op(struct perfetto *perfetto, uint32_t index)
{
    const struct trace *trace = perfetto->trace;
    const struct op *op = &trace->ops.items[index];
    perfetto->is_interned[index] = true;
    if (op->category) {
        proto_write_integer(&perfetto->part, ENTRY_ID, (uint64_t)index + 1);
        put_text(&perfetto->part, ENTRY_TEXT, trace_text(trace, op->category));
        proto_write_message(&perfetto->message, INTERNED_CATEGORY, &perfetto->part);
    }
    proto_write_integer(&perfetto->part, ENTRY_ID, (uint64_t)index + 1);
    put_text(&perfetto->part, ENTRY_TEXT, trace_text(trace, op->name));
    put_op(&perfetto->inner, trace, op);
    proto_write_message(&perfetto->part, OWN_FIELD, &perfetto->inner);
    proto_write_message(&perfetto->message, INTERNED_NAME, &perfetto->part);
    proto_write_message(&perfetto->packet, PACKET_INTERNED, &perfetto->message);
}

/* What a viewer shows of a slice beside its name. */
static void annotate(struct perfetto *perfetto, const char *name, const char *text, int64_t number)
{
    if (!*text && !number)
        return;
    put_text(&perfetto->part, ANNOTATION_NAME, name);
    put_text(&perfetto->part, ANNOTATION_TEXT, text);
    put_number(&perfetto->part, ANNOTATION_SIGNED, number);
    proto_write_message(&perfetto->message, EVENT_ANNOTATION, &perfetto->part);
}

static void write_event(struct perfetto *perfetto, const struct lane *lane, uint64_t type, int64_t ns)
{
    proto_write_integer(&perfetto->message, EVENT_TYPE, type);
    proto_write_integer(&perfetto->message, EVENT_TRACK, lane->tid);
    proto_write_integer(&perfetto->packet, PACKET_TIMESTAMP, (uint64_t)ns);
    proto_write_integer(&perfetto->packet, PACKET_FLAGS, FLAG_NEEDS_STATE);
    write_content(perfetto, PACKET_EVENT);
}

static void write_end(void *context, const struct lane *lane, int64_t end_ns)
{
    struct perfetto *perfetto = context;
    write_event(perfetto, lane, TYPE_END, end_ns + perfetto->shift_ns);
}

static void put_link(struct perfetto *perfetto, const struct span *span)
{
    bool is_launch = span_is_launch(perfetto->trace, span);
    uint64_t id = 1 + (uint64_t)span->link + (is_launch ? perfetto->link_count : 0);
    proto_write_integer(&perfetto->packet, OWN_LINK, id);
    if (is_launch) {
        id = htole64(id);
        proto_write_varint(&perfetto->message, PROTO_TAG(EVENT_FLOW, PROTO_FIXED64));
        buffer_append(&perfetto->message, (const char *)&id, sizeof id);
    }
}

static void write_begin(struct perfetto *perfetto, const struct track *track, const struct span *span,
                        const struct lane *lane)
{
    const struct trace *trace = perfetto->trace;
    const struct op *op = span_op(trace, span);
    if (!perfetto->is_interned[span->op])
        intern_op(perfetto, span->op);
    proto_write_integer(&perfetto->message, EVENT_NAME_ID, (uint64_t)span->op + 1);
    if (op->category)
        proto_write_integer(&perfetto->message, EVENT_CATEGORY_ID, (uint64_t)span->op + 1);
    if (op->detail) {
        annotate(perfetto, "shapes", trace_text(trace, op_detail(trace, op)->shapes), 0);
        annotate(perfetto, "flops", "", op_detail(trace, op)->flops);
        annotate(perfetto, "bytes", "", op_detail(trace, op)->bytes);
    }
    put_number(&perfetto->packet, OWN_DURATION, span->dur_ns);
    if (span->link != NO_LINK)
        put_link(perfetto, span);
    write_event(perfetto, lane, TYPE_BEGIN,
                span_is_placed(track, span) ? span->start_ns + perfetto->shift_ns : 0);
}

static void write_track(struct perfetto *perfetto, const struct track *track)
{
    lane_list lanes = {0};
    array_for_each (span, &track->spans) {
        struct lane *lane = lanes_place(&lanes, span, write_end, perfetto);
        if (!lane->tid)
            describe_lane(perfetto, track, lane, (size_t)(lane - lanes.items));
        write_begin(perfetto, track, span, lane);
    }
    lanes_close(&lanes, write_end, perfetto);
}

/* Ends a packet of laptime's own, whose content is `part`. */
static void write_own(struct perfetto *perfetto, uint32_t field)
{
    proto_write_message(&perfetto->message, field, &perfetto->part);
    write_content(perfetto, OWN_FIELD);
}

static void put_thread(struct perfetto *perfetto, uint32_t field, uint32_t thread)
{
    put_source(perfetto, &perfetto->inner, thread);
    proto_write_message(&perfetto->part, field, &perfetto->inner);
}

static void write_step(struct perfetto *perfetto, const struct trace_step *step)
{
    put_thread(perfetto, STEP_SOURCE, step->thread);
    put_number(&perfetto->part, STEP_NUMBER, step->number);
    put_number(&perfetto->part, STEP_START, step->start_ns + perfetto->shift_ns);
    put_number(&perfetto->part, STEP_DURATION, step->dur_ns);
    put_number(&perfetto->part, STEP_IS_ON_DEVICE, step->is_on_device);
    put_number(&perfetto->part, STEP_STAGE, step->stage);
    write_own(perfetto, OWN_STEP);
}

static void write_aggregate(struct perfetto *perfetto, const struct aggregate *aggregate)
{
    put_op(&perfetto->inner, perfetto->trace, &perfetto->trace->ops.items[aggregate->op]);
    proto_write_message(&perfetto->part, CALLS_OP, &perfetto->inner);
    put_text(&perfetto->part, CALLS_LAYER, layer_name(aggregate->layer));
    put_number(&perfetto->part, CALLS_COUNT, aggregate->count);
    put_number(&perfetto->part, CALLS_TOTAL, aggregate->total_ns);
    write_own(perfetto, OWN_CALLS);
}

static void write_memory(struct perfetto *perfetto, const struct memory_log *log)
{
    array_for_each (event, &log->events) {
        if (event->level_bytes == NO_VALUE)
            continue;
        put_thread(perfetto, MEMORY_SOURCE, event->thread);
        put_number(&perfetto->part, MEMORY_DEVICE, log->device);
        put_number(&perfetto->part, MEMORY_TIME, event->ns + perfetto->shift_ns);
        put_number(&perfetto->part, MEMORY_ADDRESS, event->address);
        put_number(&perfetto->part, MEMORY_BYTES, event->bytes);
        put_number(&perfetto->part, MEMORY_LEVEL, event->level_bytes);
        put_number(&perfetto->part, MEMORY_RESERVED, event->reserved_bytes);
        write_own(perfetto, OWN_MEMORY);
    }
}

static bool add(struct span_writer *writer, const struct labelled_trace *labelled, struct error *err)
{
    struct perfetto *perfetto = writer->state;
    const struct trace *trace = labelled->trace;
    if (!chrome_metadata_add(&perfetto->metadata, trace, writer->trace_count == 0, err))
        return false;
    perfetto->trace = trace;
    perfetto->prefix = lanes_prefix(&perfetto->arena, writer, labelled);
    perfetto->shift_ns = lanes_shift_ns(trace);
    perfetto->pids = memory_new(2 * (size_t)pool_count(&trace->strings), sizeof *perfetto->pids);
    perfetto->is_interned = memory_new(trace->ops.count, sizeof *perfetto->is_interned);
    proto_write_integer(&perfetto->packet, PACKET_FLAGS, FLAG_STATE_CLEARED);
    write_packet(perfetto);
    array_for_each (track, &trace->tracks)
        write_track(perfetto, track);
    /* Steps that were found by their ends will be found again, with the iteration before them. */
    for_each (step, trace->steps.items, trace->first_iteration_ns ? 0 : trace->steps.count)
        write_step(perfetto, step);
    array_for_each (aggregate, &trace->aggregates)
        write_aggregate(perfetto, aggregate);
    array_for_each (log, &trace->memory_logs)
        write_memory(perfetto, log);
    perfetto->link_count += id_map_count(&trace->links);
    free(perfetto->is_interned);
    free(perfetto->pids);
    return true;
}

/* The first packet is a track with no events, by whose name input/overwrite.c knows an export. */
static bool begin(struct span_writer *writer, struct error *err)
{
    (void)err;
    struct perfetto *perfetto = memory_new(1, sizeof *perfetto);
    *perfetto = (struct perfetto){writer->out, .metadata.rank = NO_VALUE};
    writer->state = perfetto;
    proto_write_integer(&perfetto->message, TRACK_UUID, ++perfetto->track_count);
    put_text(&perfetto->message, TRACK_NAME, "laptime export");
    write_content(perfetto, PACKET_TRACK);
    return true;
}

static void write_metadata(struct perfetto *perfetto)
{
    struct lap_json json = json_buffer_writer(&perfetto->part);
    lap_json_begin_object(&json);
    chrome_metadata_write(&json, &perfetto->metadata);
    lap_json_end_object(&json);
    write_own(perfetto, OWN_METADATA);
}

static bool end(struct span_writer *writer, struct error *err)
{
    (void)err;
    struct perfetto *perfetto = writer->state;
    write_metadata(perfetto);
    chrome_metadata_free(&perfetto->metadata);
    array_free(&perfetto->packet);
    array_free(&perfetto->message);
    array_free(&perfetto->part);
    array_free(&perfetto->inner);
    arena_free(&perfetto->arena);
    free(perfetto);
    return true;
}

const struct span_format spans_as_perfetto = {
    "perfetto", ".pftrace .perfetto-trace .perfetto ", false, begin, add, end};
