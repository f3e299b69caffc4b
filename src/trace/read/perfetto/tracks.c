#include "trace/read/perfetto/tracks.h"

#include "base/sort.h"
#include "io/json/json_number.h"
#include "trace/read/perfetto/export.h"
#include "trace/read/reader.h"

#include <stdio.h>

#define END_MARK UINT32_MAX

/* The fields of a TrackEvent. */
struct event {
    uint64_t type;
    uint64_t track;
    uint64_t name_id;
    uint32_t name;
    uint32_t category;
    struct slice legacy;
    uint64_t flow; /* or 0 */
    struct perfetto_stamp stamp;
};

static struct perfetto_track *track_of(struct perfetto_tracks *tracks, uint64_t uuid)
{
    if (tracks->list.count == 0 || tracks->list.items[tracks->recent].uuid != uuid)
        tracks->recent = pool_intern(&tracks->uuids, &uuid, sizeof uuid);
    if (tracks->recent == tracks->list.count)
        array_push(&tracks->list, (struct perfetto_track){uuid, 0, NO_VALUE, NO_VALUE, 0, NO_TRACK});
    return &tracks->list.items[tracks->recent];
}

static void set_name(struct trace *trace, struct perfetto_track *track, struct slice name)
{
    if (name.size)
        track->name = trace_intern_raw(trace, name);
}

/* A descriptor may come again with fewer fields. */
void perfetto_tracks_describe(struct perfetto_tracks *tracks, struct slice descriptor)
{
    struct trace *trace = tracks->rocm.trace;
    struct perfetto_track *track = track_of(tracks, proto_find(descriptor, TRACK_UUID).value);
    struct proto proto = proto_of(descriptor);
    for (struct proto_field field; proto_next(&proto, &field);) {
        if (field.number == TRACK_PARENT)
            track->parent = field.value;
        else if (field.number == TRACK_NAME || field.number == TRACK_STATIC_NAME)
            set_name(trace, track, field.bytes);
        else if (field.number == OWN_FIELD)
            track->exported = perfetto_export_track(trace, field.bytes);
        if (field.number != TRACK_PROCESS && field.number != TRACK_THREAD)
            continue;
        bool is_thread = field.number == TRACK_THREAD;
        track->pid = MAX(track->pid, (int32_t)proto_find(field.bytes, PROCESS_PID).value);
        if (is_thread)
            track->tid = MAX(track->tid, MAX((int64_t)proto_find(field.bytes, THREAD_TID).value, 0));
        set_name(trace, track, proto_find(field.bytes, is_thread ? THREAD_NAME : PROCESS_NAME).bytes);
        if (tracks->first_pid == 0)
            tracks->first_pid = track->pid;
    }
}

/* Several categories are joined by commas. */
static void add_category(struct perfetto_tracks *tracks, struct event *event, uint32_t category)
{
    struct trace *trace = tracks->rocm.trace;
    enum { LONGEST_LIST_BYTES = 1024 };
    if (!event->category) {
        event->category = category;
    } else if (trace->strings.entries.items[event->category].size +
                   trace->strings.entries.items[category].size <
               LONGEST_LIST_BYTES) {
        tracks->categories.count = 0;
        buffer_printf(&tracks->categories, "%s,%s", trace_text(trace, event->category),
                      trace_text(trace, category));
        event->category = trace_intern(trace, buffer_slice(&tracks->categories));
    }
}

static bool parse_event(struct perfetto_tracks *tracks, const struct perfetto_state *state,
                        const struct perfetto_sequence *sequence, struct slice bytes, struct event *event)
{
    struct trace *trace = tracks->rocm.trace;
    struct proto proto = proto_of(bytes);
    for (struct proto_field field; proto_next_padded(&proto, &field);) {
        switch (field.number) {
        case EVENT_TYPE:
            event->type = field.value;
            break;
        case EVENT_TRACK:
            event->track = field.value;
            break;
        case EVENT_NAME_ID:
            event->name_id = field.value;
            event->name = perfetto_interned(state, sequence, TABLE_NAMES, field.value);
            break;
        case EVENT_NAME:
            event->name = trace_intern_raw(trace, field.bytes);
            break;
        case EVENT_CATEGORY_ID:
            add_category(tracks, event, perfetto_interned(state, sequence, TABLE_CATEGORIES, field.value));
            break;
        case EVENT_CATEGORY:
            add_category(tracks, event, trace_intern_raw(trace, field.bytes));
            break;
        case EVENT_LEGACY:
            event->legacy = field.bytes;
            break;
        case EVENT_FLOW:
            event->flow = field.value;
            break;
        default:
            break;
        }
    }
    return !proto.is_broken;
}

/* The annotations of rocprofv3 that say where a record belongs. */
enum note {
    NOTE_CORRELATION,
    NOTE_AGENT,
    NOTE_SOURCE,
    NOTE_DESTINATION,
    NOTE_STREAM,
    NOTE_QUEUE,
    NOTE_THREAD,
    NOTE_BYTES,
    NOTE_NODE,
    NOTE_COUNT
};

static enum note note_named(struct slice name)
{
    static const char *const names[NOTE_COUNT] = {"corr_id", "agent", "src_agent",  "dst_agent", "stream_ID",
                                                  "queue",   "tid",   "copy_bytes", "node_id"};
    enum note note = 0;
    while (note < NOTE_COUNT &&
           !(name.size && name.bytes[0] == names[note][0] && slice_is(name, names[note])))
        note++;
    return note;
}

/* Later versions write an agent as "Agent 4". */
static int64_t number_at_end(struct slice text)
{
    size_t start = text.size;
    while (start && is_digit(text.bytes[start - 1]))
        start--;
    return start == text.size ? NO_VALUE
                              : json_scale_number((struct slice){text.bytes + start, text.size - start}, 0);
}

static void read_note(const struct perfetto_state *state, const struct perfetto_sequence *sequence,
                      struct slice annotation, int64_t notes[NOTE_COUNT])
{
    struct slice name = {0};
    struct proto_field value = {0};
    struct proto proto = proto_of(annotation);
    for (struct proto_field field; proto_next_padded(&proto, &field);) {
        if (field.number == ANNOTATION_NAME_ID) {
            const struct pool_entry *text =
                &state->trace->strings.entries
                     .items[perfetto_interned(state, sequence, TABLE_ANNOTATIONS, field.value)];
            name = (struct slice){text->bytes, text->size};
        } else if (field.number == ANNOTATION_NAME) {
            name = field.bytes;
        } else {
            value = field;
        }
    }
    enum note note = note_named(name);
    if (note < NOTE_COUNT)
        notes[note] = value.wire == PROTO_BYTES ? number_at_end(value.bytes) : (int64_t)value.value;
}

static void read_notes(const struct perfetto_state *state, const struct perfetto_sequence *sequence,
                       struct slice event, int64_t notes[NOTE_COUNT])
{
    for_each (note, notes, NOTE_COUNT)
        *note = NO_VALUE;
    struct proto proto = proto_of(event);
    for (struct proto_field field; proto_next_padded(&proto, &field);) {
        if (field.number == EVENT_ANNOTATION)
            read_note(state, sequence, field.bytes, notes);
    }
}

static struct rocm_record record_of(const struct perfetto_tracks *tracks, const struct perfetto_track *track,
                                    enum rocm_kind kind, uint32_t name, const int64_t notes[NOTE_COUNT])
{
    struct rocm_record record = {kind, name, notes[NOTE_AGENT],
                                 notes[notes[NOTE_STREAM] == NO_VALUE ? NOTE_QUEUE : NOTE_STREAM],
                                 .correlation = notes[NOTE_CORRELATION]};
    if (record.owner == NO_VALUE)
        record.owner = notes[NOTE_NODE];
    if (kind == ROCM_COPY) {
        record.owner = rocm_gpu_of_copy(slice_of(trace_text(tracks->rocm.trace, name)), notes[NOTE_SOURCE],
                                        notes[NOTE_DESTINATION]);
        record.bytes = notes[NOTE_BYTES];
    } else if (kind != ROCM_KERNEL) {
        record.owner = track->pid == NO_VALUE ? tracks->first_pid : track->pid;
        record.lane = notes[NOTE_THREAD] == NO_VALUE ? track->tid : notes[NOTE_THREAD];
        if (record.lane == NO_VALUE)
            record.lane = track - tracks->list.items;
    }
    return record;
}

/* ROCM_KIND_COUNT for the categories of other programs. rocprof-sys puts "rocm_" first. */
static enum rocm_kind rocm_kind_of_category(const char *category)
{
    static const char *const names[ROCM_KIND_COUNT] = {[ROCM_KERNEL] = "kernel_dispatch",
                                                       [ROCM_COPY] = "memory_copy",
                                                       [ROCM_HIP] = "hip_api",
                                                       [ROCM_HSA] = "hsa_api",
                                                       [ROCM_RCCL] = "rccl_api",
                                                       [ROCM_MARKER] = "marker_api",
                                                       [ROCM_OTHER_CALL] = "rocdecode_api"};
    category += text_starts_with(category, "rocm_") ? strlen("rocm_") : 0;
    enum rocm_kind kind = 0;
    while (kind < ROCM_KIND_COUNT && !(*category == *names[kind] && text_is(category, names[kind])))
        kind++;
    return kind;
}

static void begin_slice(struct perfetto_tracks *tracks, const struct perfetto_state *state,
                        const struct perfetto_sequence *sequence, const struct event *event,
                        struct slice bytes, int64_t time_ns)
{
    struct trace *trace = tracks->rocm.trace;
    struct perfetto_track *track = track_of(tracks, event->track);
    uint32_t name = event->name ? event->name : trace_intern_text(trace, "[unknown]");
    enum rocm_kind kind = rocm_kind_of_category(trace_text(trace, event->category));
    if (kind == ROCM_KIND_COUNT) {
        array_push(&track->marks,
                   (struct perfetto_mark){time_ns, trace_op(trace, (struct op){name, event->category})});
        return;
    }
    trace->producer = PRODUCER_ROCPROF;
    int64_t notes[NOTE_COUNT];
    read_notes(state, sequence, bytes, notes);
    /* rocprof-sys gives its calls only a flow. */
    if (event->flow && text_starts_with(trace_text(trace, event->category), "rocm_"))
        notes[NOTE_CORRELATION] = (int64_t)event->flow;
    array_push(&track->open_records, record_of(tracks, track, kind, name, notes));
    array_last(&track->open_records)->start_ns = time_ns;
}

static bool end_slice(struct perfetto_tracks *tracks, struct perfetto_track *track, int64_t time_ns)
{
    if (track->open_records.count == 0) {
        array_push(&track->marks, (struct perfetto_mark){time_ns, END_MARK});
        return true;
    }
    struct rocm_record *record = &track->open_records.items[--track->open_records.count];
    record->end_ns = time_ns;
    return rocm_add(&tracks->rocm, record);
}

/* An export gives each begin its duration. */
static bool add_exported(struct perfetto_tracks *tracks, uint32_t track, uint32_t op_plus_1,
                         const struct event *event, int64_t time_ns)
{
    struct trace *trace = tracks->rocm.trace;
    if (event->type == TYPE_END)
        return true;
    if (!op_plus_1 || !trace_is_possible_time(time_ns, event->stamp.own_dur_ns)) {
        damage_note(&trace->damage, DAMAGE_DROPPED_EVENT, NO_VALUE);
        return true;
    }
    uint32_t link = NO_LINK;
    if (trace->ops.items[op_plus_1 - 1].role != ROLE_OPERATOR && event->stamp.own_link)
        link = trace_link(trace, (int64_t)event->stamp.own_link);
    else if (trace->tracks.items[track].layer == LAYER_HOST)
        link = (uint32_t)(event->stamp.own_link - 1);
    return reader_add_span(trace, track, time_ns, time_ns + event->stamp.own_dur_ns, op_plus_1 - 1, link,
                           tracks->rocm.err);
}

static void count_unread(struct damage *damage, const struct event *event)
{
    enum { NS_PER_US = 1000 };
    uint64_t phase = proto_find(event->legacy, LEGACY_PHASE).value;
    uint64_t dur_us = proto_find(event->legacy, LEGACY_DURATION_US).value;
    if (event->type == TYPE_INSTANT || event->type == TYPE_COUNTER ||
        (phase < 128 && damage_phase_has_no_length((char)phase)))
        damage->skipped_count++;
    else
        damage_note_unread(damage, (int64_t)(dur_us * NS_PER_US), NO_VALUE);
}

bool perfetto_tracks_add_event(struct perfetto_tracks *tracks, const struct perfetto_state *state,
                               const struct perfetto_sequence *sequence, struct slice bytes,
                               struct perfetto_stamp stamp)
{
    int64_t time_ns = stamp.time_ns;
    struct damage *damage = &tracks->rocm.trace->damage;
    struct event event = {.track = sequence->default_track, .stamp = stamp};
    if (!parse_event(tracks, state, sequence, bytes, &event)) {
        damage_note(damage, DAMAGE_DROPPED_EVENT, NO_VALUE);
        return true;
    }
    if (event.type != TYPE_BEGIN && event.type != TYPE_END) {
        count_unread(damage, &event);
        return true;
    }
    if (!trace_is_possible_time(time_ns, 0)) {
        damage_note(damage, DAMAGE_BAD_TIME, NO_VALUE);
        return true;
    }
    struct perfetto_track *track = track_of(tracks, event.track);
    if (track->exported != NO_TRACK)
        return add_exported(tracks, track->exported,
                            event.name_id ? perfetto_interned(state, sequence, TABLE_OPS, event.name_id) : 0,
                            &event, time_ns);
    if (event.type == TYPE_END)
        return end_slice(tracks, track, time_ns);
    begin_slice(tracks, state, sequence, &event, bytes, time_ns);
    return true;
}

/* The nearest track at or above this one that is a process, or else one that names a process; or NULL. */
static const struct perfetto_track *process_of(const struct perfetto_tracks *tracks,
                                               const struct perfetto_track *track)
{
    enum { MOST_LEVELS = 16 };
    const struct perfetto_track *found = NULL;
    for (int level = 0; level < MOST_LEVELS; level++) {
        if (track->pid != NO_VALUE)
            found = track;
        uint32_t parent = pool_find(&tracks->uuids, &track->parent, sizeof track->parent);
        if ((found && found->tid == NO_VALUE) || !track->parent || parent == POOL_ABSENT)
            break;
        track = &tracks->list.items[parent];
    }
    return found;
}

/* Threads go by uuid, since in a sandbox several have one tid. A process's other tracks share one by name. */
static uint32_t place_track(struct perfetto_tracks *tracks, const struct perfetto_track *track)
{
    struct trace *trace = tracks->rocm.trace;
    const struct perfetto_track *process = process_of(tracks, track);
    uint32_t pid = trace_intern_number(trace, process ? process->pid : 0);
    bool is_thread = track->tid != NO_VALUE;
    uint32_t thread =
        trace_thread(trace, pid, is_thread ? trace_intern_number(trace, track->tid) : track->name);
    if (is_thread && trace->producer != PRODUCER_ROCPROF &&
        trace->threads.items[thread].tracks[LAYER_HOST] != NO_TRACK) {
        char id[sizeof "9223372036854775807/ffffffffffffffff"];
        snprintf(id, sizeof id, "%lld/%llx", (long long)track->tid, (unsigned long long)track->uuid);
        thread = trace_thread(trace, pid, trace_intern_text(trace, id));
    }
    trace->threads.items[thread].name = track->name;
    if (process && process->tid == NO_VALUE)
        trace->threads.items[thread].process_name = process->name;
    return trace_track(trace, thread, is_thread ? LAYER_HOST : LAYER_ASYNC);
}

static inline bool precedes(const void *left, const void *right)
{
    return ((const struct perfetto_mark *)left)->time_ns < ((const struct perfetto_mark *)right)->time_ns;
}

/* Spans are added in the order of their begins, so that of two with the same times the outer comes first. */
static bool pair_marks(struct perfetto_tracks *tracks, struct perfetto_track *track)
{
    struct trace *trace = tracks->rocm.trace;
    struct perfetto_mark *marks = track->marks.items;
    sort_stably(marks, track->marks.count, sizeof *marks, precedes);
    ARRAY(size_t) open = {0};
    for (size_t i = 0; i < track->marks.count; i++) {
        if (marks[i].op != END_MARK) {
            array_push(&open, i);
        } else if (open.count && i - *array_last(&open) < UINT32_MAX) {
            size_t begin = open.items[--open.count];
            marks[begin].to_end = (uint32_t)(i - begin);
        } else {
            damage_note(&trace->damage, DAMAGE_UNMATCHED, NO_VALUE);
        }
    }
    for (size_t i = 0; i < open.count; i++)
        damage_note(&trace->damage, DAMAGE_UNMATCHED, NO_VALUE);
    array_free(&open);
    uint32_t place = place_track(tracks, track);
    array_for_each (mark, &track->marks) {
        if (mark->to_end && !reader_add_span(trace, place, mark->time_ns, mark[mark->to_end].time_ns,
                                             mark->op, NO_LINK, tracks->rocm.err))
            return false;
    }
    array_free(&track->marks);
    return true;
}

bool perfetto_tracks_finish(struct perfetto_tracks *tracks)
{
    array_for_each (track, &tracks->list) {
        for (size_t i = 0; i < track->open_records.count; i++)
            damage_note(&tracks->rocm.trace->damage, DAMAGE_UNMATCHED, NO_VALUE);
        if (track->marks.count && !pair_marks(tracks, track))
            return false;
    }
    return true;
}

void perfetto_tracks_free(struct perfetto_tracks *tracks)
{
    array_for_each (track, &tracks->list) {
        array_free(&track->marks);
        array_free(&track->open_records);
    }
    array_free(&tracks->list);
    array_free(&tracks->categories);
    pool_free(&tracks->uuids);
    rocm_free(&tracks->rocm);
}
