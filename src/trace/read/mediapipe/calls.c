/* The tracer logs a start for each input packet and a finish for each output packet, and merges those that
 * fall in one interval. So a record can be a whole call, one half of a call, or halves of two. */
#include "trace/read/mediapipe/calls.h"

#include "base/sort.h"
#include "io/proto.h"

/* Field numbers of GraphTrace and of the messages in it, and its types of event. */
enum { TRACE_RECORD = 5 };
enum {
    RECORD_NODE = 1,
    RECORD_TIMESTAMP,
    RECORD_TYPE,
    RECORD_START,
    RECORD_FINISH,
    RECORD_INPUT,
    RECORD_OUTPUT,
    RECORD_THREAD
};
enum { PACKET_TIMESTAMP = 3, PACKET_STREAM };
enum { EVENT_PROCESS = 2, EVENT_GPU_TASK = 11, EVENT_DSP_TASK, EVENT_TPU_TASK, LAST_KNOWN_EVENT = 20 };

/* About a century, so that a difference fits in nanoseconds. */
#define MAX_TIME_US (INT64_C(1) << 51)

static inline bool add_packet(struct calls *calls, packet_list *packets, struct slice message)
{
    struct proto proto = proto_of(message);
    struct proto_field field;
    int64_t timestamp = 0;
    int64_t stream = 0;
    while (proto_next_padded(&proto, &field)) {
        if (field.number == PACKET_TIMESTAMP)
            timestamp = (int64_t)field.value;
        if (field.number == PACKET_STREAM)
            stream = (int32_t)field.value;
    }
    array_push(packets,
               (struct packet){timestamp, id_map_add(&calls->streams, stream), (uint32_t)calls->list.count});
    return !proto.is_broken;
}

static bool is_device_task(uint64_t type)
{
    return type >= EVENT_GPU_TASK && type <= EVENT_TPU_TASK;
}

/* Scheduling and queues, Open and Close, and tasks that lie within a call. */
static bool makes_no_call(uint64_t type)
{
    return type <= LAST_KNOWN_EVENT && type != EVENT_PROCESS && !is_device_task(type);
}

static bool is_possible(int64_t us)
{
    return us == NO_VALUE || (us > -MAX_TIME_US && us < MAX_TIME_US);
}

static void add_call(struct calls *calls, struct call call)
{
    call.joined = (uint32_t)calls->list.count;
    array_push(&calls->list, call);
}

/* The inputs belong to the start, and the outputs to the finish of an earlier call. */
static void add_two_halves(struct calls *calls, struct call call, size_t first_output)
{
    struct call start = call;
    start.finish_us = call.start_us = NO_VALUE;
    add_call(calls, start);
    for (size_t i = first_output; i < calls->outputs.count; i++)
        calls->outputs.items[i].call++;
    add_call(calls, call);
}

/* A record's fields other than its packets, with the node and the thread as the file numbers them. */
struct record {
    struct call call;
    int64_t node;
    int64_t thread;
    uint64_t type;
};

/* Appends the record's packets to the calls as it meets them. False if the record is broken. */
static inline bool read_record(struct calls *calls, struct slice message, struct record *record)
{
    struct proto proto = proto_of(message);
    struct proto_field field;
    while (proto_next_padded(&proto, &field)) {
        if (field.number == RECORD_TYPE) {
            record->type = field.value;
            /* Most records are of scheduling and queues. */
            if (makes_no_call(record->type))
                break;
        } else if (field.number == RECORD_INPUT || field.number == RECORD_OUTPUT) {
            if (!add_packet(calls, field.number == RECORD_INPUT ? &calls->inputs : &calls->outputs,
                            field.bytes))
                return false;
        } else if (field.number == RECORD_NODE) {
            record->node = (int32_t)field.value;
        } else if (field.number == RECORD_THREAD) {
            record->thread = (int32_t)field.value;
        } else if (field.number == RECORD_TIMESTAMP) {
            record->call.timestamp = (int64_t)field.value;
        } else if (field.number == RECORD_START) {
            record->call.start_us = (int64_t)field.value;
        } else if (field.number == RECORD_FINISH) {
            record->call.finish_us = (int64_t)field.value;
        }
    }
    return !proto.is_broken && is_possible(record->call.start_us) && is_possible(record->call.finish_us);
}

static inline bool add_record(struct calls *calls, struct slice message, struct damage *damage)
{
    size_t first_input = calls->inputs.count;
    size_t first_output = calls->outputs.count;
    struct record record = {.call = {NO_VALUE, NO_VALUE}};
    bool is_sound = read_record(calls, message, &record);
    struct call call = record.call;
    call.is_on_device = is_device_task(record.type);

    bool keeps_packets = is_sound && record.type == EVENT_PROCESS && call_begin_us(&call) != NO_VALUE;
    if (!keeps_packets) {
        calls->inputs.count = first_input;
        calls->outputs.count = first_output;
    }
    if (!is_sound)
        return false;
    if (makes_no_call(record.type)) {
        damage->skipped_count++;
        return true;
    }
    if (record.type > LAST_KNOWN_EVENT) {
        damage_note_unread(damage, call_is_complete(&call) ? (call.finish_us - call.start_us) * NS_PER_US : 0,
                           NO_VALUE);
        return true;
    }

    call.node = id_map_add(&calls->nodes, record.node);
    call.thread = id_map_add(&calls->threads, record.thread);
    if (call_is_complete(&call) && call.finish_us < call.start_us)
        add_two_halves(calls, call, first_output);
    else
        add_call(calls, call);
    return true;
}

const char *calls_add_records(struct calls *calls, struct slice graph_trace, struct damage *damage,
                              size_t *broken_count)
{
    struct proto proto = proto_of(graph_trace);
    struct proto_field field;
    const char *first_broken = NULL;
    while (proto_next_padded(&proto, &field)) {
        if (field.number == TRACE_RECORD && !add_record(calls, field.bytes, damage)) {
            if (!first_broken)
                first_broken = field.bytes.bytes;
            ++*broken_count;
        }
    }
    *broken_count += proto.is_broken;
    if (proto.is_broken && !first_broken)
        return proto.at;
    return first_broken;
}

/* The two halves of a call have the same key. */
static int by_key(const struct call *a, const struct call *b)
{
    if (a->timestamp != b->timestamp)
        return COMPARE(a->timestamp, b->timestamp);
    if (a->node != b->node)
        return COMPARE(a->node, b->node);
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return COMPARE(a->is_on_device, b->is_on_device);
}

/* At one time a start comes before a finish. */
static inline bool precedes(const void *left, const void *right)
{
    const struct call *a = *(struct call *const *)left;
    const struct call *b = *(struct call *const *)right;
    int order = by_key(a, b);
    if (order == 0)
        order = COMPARE(call_begin_us(a), call_begin_us(b));
    if (order != 0)
        return order < 0;
    return a->start_us > b->start_us;
}

void calls_join(struct calls *calls)
{
    ARRAY(struct call *) halves = {0};
    array_for_each (call, &calls->list) {
        if ((call->start_us == NO_VALUE) != (call->finish_us == NO_VALUE))
            array_push(&halves, call);
    }
    sort_stably((void *)halves.items, halves.count, sizeof *halves.items, precedes);

    struct call previous = {NO_VALUE, NO_VALUE};
    struct call *open = NULL; /* the latest start with this key that has no finish */
    array_for_each (item, &halves) {
        struct call *half = *item;
        bool has_same_key = by_key(half, &previous) == 0;
        if (!has_same_key)
            open = NULL;
        bool is_repeat =
            has_same_key && half->start_us == previous.start_us && half->finish_us == previous.finish_us;
        if (is_repeat) {
            half->joined = previous.joined;
        } else if (half->start_us != NO_VALUE) {
            open = half;
        } else if (open) {
            open->finish_us = half->finish_us;
            half->joined = open->joined;
            open = NULL;
        }
        previous = *half;
    }
    array_free(&halves);

    array_for_each (packet, &calls->inputs)
        packet->call = calls->list.items[packet->call].joined;
    array_for_each (packet, &calls->outputs)
        packet->call = calls->list.items[packet->call].joined;
}

void calls_free(struct calls *calls)
{
    array_free(&calls->list);
    array_free(&calls->inputs);
    array_free(&calls->outputs);
    array_free(&calls->calculators);
    id_map_free(&calls->nodes);
    id_map_free(&calls->threads);
    id_map_free(&calls->streams);
}
