/* speedscope's JSON, from py-spy, pyinstrument, rbspy and others. Each profile is a thread, of samples or of
 * events that open and close frames. The frames may come last, so the tree is first built of their indices.
 */
#include "io/json/json_number.h"
#include "io/json/streamed_json.h"
#include "trace/read/reader.h"
#include "trace/read/samples/stacks.h"

#include "base/units.h"
#include <math.h>

/* As for folded stacks. */
#define UNITLESS_NS 1e7

enum { KEY_TYPE = 1, KEY_AT, KEY_FRAME };
static const char *const event_key_names[] = {[KEY_TYPE] = "type", [KEY_AT] = "at", [KEY_FRAME] = "frame"};

enum { KEY_NAME = 1, KEY_FILE };
static const char *const frame_key_names[] = {[KEY_NAME] = "name", [KEY_FILE] = "file"};

struct reader {
    struct streamed_json document;
    struct trace *trace;
    struct json_keys event_keys;
    struct json_keys frame_keys;
    buffer scratch;
    struct stacks by_index; /* its weights are nanoseconds */
    ARRAY(uint32_t) ops;    /* by the index of a frame */
    int64_t profile_count;
    int64_t of_memory_count;
    bool has_no_unit;

    /* Of the current profile, whose members come in any order. */
    uint32_t root;
    ARRAY(uint32_t) leaves;
    ARRAY(double) weights;

    /* Of the current value. */
    ARRAY(uint32_t) stack;
    double number;
    struct json_text texts[KEY_FRAME + 1];
};

static enum likeness speedscope_sniff(struct slice head)
{
    if (*json_skip_space(head.bytes) != '{' || slice_contains(head, "\"traceEvents\""))
        return UNLIKE;
    bool has_schema = slice_contains(head, "\"$schema\"") && slice_contains(head, "speedscope");
    bool has_profile = slice_contains(head, "\"profiles\"") && slice_contains(head, "\"startValue\"");
    bool has_frames = slice_contains(head, "\"shared\"") && slice_contains(head, "\"frames\"");
    return has_schema || has_profile || has_frames ? CERTAIN : UNLIKE;
}

static double number_of(struct json_text text)
{
    enum { DECIMALS = 9 };
    int64_t scaled = text.raw.size ? json_scale_number(text.raw, DECIMALS) : JSON_NO_NUMBER;
    if (scaled == JSON_NO_NUMBER)
        return NAN;
    return scaled == JSON_HUGE_NUMBER ? strtod(text.raw.bytes, NULL) : (double)scaled / 1e9;
}

static uint32_t index_of(int64_t number)
{
    return number >= 0 && number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
}

static bool parse_number(struct json *json, void *context)
{
    struct json_text text;
    if (!json_read_text(json, &text))
        return false;
    ((struct reader *)context)->number = number_of(text);
    return true;
}

static bool parse_stack(struct json *json, void *context)
{
    struct reader *reader = context;
    reader->stack.count = 0;
    if (!json_take(json, '['))
        return false;
    if (json_take(json, ']'))
        return true;
    do {
        if (!is_digit(json_peek(json)))
            return false;
        int64_t index = 0;
        for (; is_digit(*json->at); json->at++)
            index = MIN(index * 10 + (*json->at - '0'), UINT32_MAX);
        array_push(&reader->stack, (uint32_t)index);
    } while (json_take(json, ','));
    return json_take(json, ']');
}

static bool take_text(struct json *json, int key, void *context)
{
    return json_read_text(json, &((struct reader *)context)->texts[key]);
}

static bool parse_event(struct json *json, void *context)
{
    struct reader *reader = context;
    memset(reader->texts, 0, sizeof reader->texts);
    return json_read_members(json, &reader->event_keys, take_text, reader);
}

static bool parse_frame(struct json *json, void *context)
{
    struct reader *reader = context;
    memset(reader->texts, 0, sizeof reader->texts);
    return json_read_members(json, &reader->frame_keys, take_text, reader);
}

static void read_samples(struct reader *reader)
{
    streamed_json_each_item (&reader->document) {
        if (!streamed_json_parse(&reader->document, parse_stack, reader))
            return;
        uint32_t node = reader->root;
        array_for_each (frame, &reader->stack)
            node = stacks_child(&reader->by_index, node, *frame);
        array_push(&reader->leaves, node);
    }
}

static void read_weights(struct reader *reader)
{
    streamed_json_each_item (&reader->document) {
        if (streamed_json_parse(&reader->document, parse_number, reader))
            array_push(&reader->weights, reader->number);
    }
}

/* The time from one event to the next is a sample of the frames that are open. */
static void read_events(struct reader *reader)
{
    uint32_t node = reader->root;
    double last = NAN;
    streamed_json_each_item (&reader->document) {
        if (!streamed_json_parse(&reader->document, parse_event, reader))
            return;
        double at = number_of(reader->texts[KEY_AT]);
        if (node != reader->root && at > last) {
            array_push(&reader->leaves, node);
            array_push(&reader->weights, at - last);
        }
        last = fmax(last, at);
        struct slice frame = reader->texts[KEY_FRAME].raw;
        if (isnan(at) || frame.size == 0)
            damage_note(&reader->trace->damage, DAMAGE_DROPPED_EVENT, NO_VALUE);
        else if (slice_is(reader->texts[KEY_TYPE].raw, "O"))
            node = stacks_child(&reader->by_index, node, index_of(json_scale_number(frame, 0)));
        else if (node != reader->root)
            node = reader->by_index.nodes.items[node].parent;
        else
            damage_note(&reader->trace->damage, DAMAGE_UNMATCHED, NO_VALUE);
    }
}

/* 0 for memory. */
static double ns_of_unit(struct slice unit)
{
    if (slice_is(unit, "bytes"))
        return 0;
    return ns_in(unit) > 0 ? ns_in(unit) : UNITLESS_NS;
}

static void weigh_samples(struct reader *reader, double unit_ns)
{
    struct damage *damage = &reader->trace->damage;
    reader->of_memory_count += unit_ns == 0;
    reader->has_no_unit |= unit_ns == UNITLESS_NS;
    for (size_t i = 0; unit_ns > 0 && i < reader->leaves.count; i++) {
        double weight = i < reader->weights.count ? reader->weights.items[i] : NAN;
        stacks_add_weight(&reader->by_index, reader->leaves.items[i], weight * unit_ns, damage);
    }
    reader->leaves.count = reader->weights.count = 0;
}

static void read_profile(struct reader *reader)
{
    struct streamed_json *document = &reader->document;
    struct trace *trace = reader->trace;
    double unit_ns = UNITLESS_NS;
    reader->root = stacks_root(&reader->by_index, trace, reader->profile_count++, 0);
    uint32_t thread = reader->by_index.nodes.items[reader->root].frame;
    streamed_json_each_member (document) {
        if (text_is(document->key, "samples"))
            read_samples(reader);
        else if (text_is(document->key, "weights"))
            read_weights(reader);
        else if (text_is(document->key, "events"))
            read_events(reader);
        else if (text_is(document->key, "unit"))
            unit_ns = ns_of_unit(streamed_json_text(document, &reader->scratch));
        else if (text_is(document->key, "name"))
            trace->threads.items[thread].name =
                trace_intern(trace, streamed_json_text(document, &reader->scratch));
        else
            streamed_json_skip(document);
    }
    weigh_samples(reader, unit_ns);
}

static void read_frames(struct reader *reader)
{
    struct trace *trace = reader->trace;
    streamed_json_each_item (&reader->document) {
        if (!streamed_json_parse(&reader->document, parse_frame, reader))
            return;
        uint32_t name = trace_intern(trace, json_decode(reader->texts[KEY_NAME], &reader->scratch));
        uint32_t file = trace_intern(trace, json_decode(reader->texts[KEY_FILE], &reader->scratch));
        array_push(&reader->ops, stacks_function(trace, name, file));
    }
}

static void read_shared(struct reader *reader)
{
    streamed_json_each_member (&reader->document) {
        if (text_is(reader->document.key, "frames"))
            read_frames(reader);
        else
            streamed_json_skip(&reader->document);
    }
}

static void read_document(struct reader *reader)
{
    struct streamed_json *document = &reader->document;
    streamed_json_each_member (document) {
        if (text_is(document->key, "shared")) {
            read_shared(reader);
        } else if (text_is(document->key, "profiles")) {
            streamed_json_each_item (document)
                read_profile(reader);
        } else {
            streamed_json_skip(document);
        }
    }
}

/* A frame is a line, so several are one function. */
static bool add_spans(struct reader *reader, struct error *err)
{
    struct stacks by_function = {.least_weight = reader->by_index.least_weight};
    uint32_t *merged = memory_new(reader->by_index.nodes.count, sizeof *merged);
    pool_free(&reader->by_index.keys);
    for (size_t i = 0; i < reader->by_index.nodes.count; i++) {
        const struct stack_node *node = &reader->by_index.nodes.items[i];
        if (node->parent == STACKS_TOP)
            merged[i] = stacks_child(&by_function, STACKS_TOP, node->frame);
        else if (node->frame < reader->ops.count)
            merged[i] = stacks_child(&by_function, merged[node->parent], reader->ops.items[node->frame]);
        else
            merged[i] =
                stacks_child(&by_function, merged[node->parent], stacks_function(reader->trace, 0, 0));
        by_function.nodes.items[merged[i]].weight += node->weight;
    }
    free(merged);
    stacks_free(&reader->by_index);
    bool ok = stacks_add_spans(&by_function, 1, 0, reader->trace, err);
    stacks_free(&by_function);
    return ok;
}

static bool finish(struct reader *reader, struct stream *stream, struct error *err)
{
    if (reader->document.has_failed && !reader->document.is_cut)
        return false;
    if (reader->document.is_cut && (reader->ops.count == 0 || reader->by_index.least_weight == 0))
        return error_set(err, "the file is cut off before its samples have names and weights");
    if (reader->document.is_cut)
        damage_note(&reader->trace->damage, DAMAGE_CUT, stream_offset(stream, stream->end));
    reader_note_ending(stream, &reader->trace->damage);
    if (reader->of_memory_count && reader->of_memory_count == reader->profile_count)
        return error_foreign(err, "a speedscope profile of memory, in bytes; laptime reads profiles of time");
    if (reader->of_memory_count)
        trace_warn(reader->trace, "%s: %lld of its profiles are of memory, and are left out", stream->path,
                   (long long)reader->of_memory_count);
    if (reader->has_no_unit)
        trace_warn(
            reader->trace,
            "%s: its weights have no unit; times assume 10 ms for each (100 Hz), and shares hold in any "
            "case",
            stream->path);
    return add_spans(reader, err);
}

static bool speedscope_read(struct stream *stream, struct trace *trace, struct error *err)
{
    struct reader reader = {{stream, err}, trace, JSON_KEYS(event_key_names), JSON_KEYS(frame_key_names)};
    trace->producer = PRODUCER_SPEEDSCOPE;
    read_document(&reader);
    bool ok = finish(&reader, stream, err);
    json_keys_free(&reader.event_keys);
    json_keys_free(&reader.frame_keys);
    stacks_free(&reader.by_index);
    array_free(&reader.scratch);
    array_free(&reader.ops);
    array_free(&reader.leaves);
    array_free(&reader.weights);
    array_free(&reader.stack);
    return ok;
}

const struct trace_reader speedscope_reader = {{"speedscope", speedscope_sniff}, speedscope_read};
