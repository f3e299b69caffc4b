/* pprof's protobuf, from Go and from the profilers of other languages that write it. Its parts refer to each
 * other and come in any order, so the file is walked once for each. */
#include "io/mapped_file.h"
#include "io/proto.h"
#include "trace/read/reader.h"
#include "trace/read/samples/stacks.h"

#include "base/units.h"
#include <stdio.h>

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD,
    PROFILE_COMMENT,
    PROFILE_DEFAULT_TYPE,
    PROFILE_LAST_FIELD,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE };
enum { LOCATION_ID = 1, LOCATION_ADDRESS = 3, LOCATION_LINE };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };

typedef ARRAY(uint64_t) number_list;

/* A range of `frames`: the function at one address, and those inlined there, innermost first. */
struct location {
    uint32_t first;
    uint32_t count;
};

struct reader {
    struct trace *trace;
    struct slice profile;
    ARRAY(struct slice) strings;
    bool lacks_strings; /* one was asked for that the file does not have */
    struct id_map function_ids;
    ARRAY(uint32_t) functions; /* operations */
    struct id_map location_ids;
    ARRAY(struct location) locations;
    ARRAY(uint32_t) frames; /* operations */
    size_t value_index;     /* of the value that is a time, in each sample */
    double value_ns;        /* its unit */
    double period_ns;       /* or 0 */
    struct stacks stacks;
};

/* A type is two indices of strings. A MediaPipe log starts with two numbers too, but they are times. */
static bool is_type(struct slice message)
{
    enum { MOST_STRINGS = 1 << 24 };
    struct proto proto = proto_of(message);
    for (struct proto_field field; proto_next(&proto, &field);) {
        if (field.wire != PROTO_VARINT || field.number > TYPE_UNIT || field.value > MOST_STRINGS)
            return false;
    }
    return !proto.is_broken;
}

static bool fits_profile(const struct proto_field *field)
{
    if (field->number == PROFILE_SAMPLE_TYPE || field->number == PROFILE_PERIOD_TYPE)
        return field->wire == PROTO_BYTES && is_type(field->bytes);
    if (field->number < PROFILE_STRING)
        return field->wire == PROTO_BYTES && proto_is_whole(field->bytes);
    if (field->number == PROFILE_STRING)
        return field->wire == PROTO_BYTES;
    return field->number <= PROFILE_LAST_FIELD &&
           (field->wire == PROTO_VARINT || field->number == PROFILE_COMMENT);
}

static enum likeness pprof_sniff(struct slice head)
{
    enum { TELLING_FIELDS = 3, ENOUGH_FIELDS = 64 };
    struct proto proto = proto_of(head);
    size_t count = 0;
    bool has_type = false;
    bool has_strings = false;
    bool has_samples = false;
    for (struct proto_field field; count < ENOUGH_FIELDS && proto_next(&proto, &field); count++) {
        if (!fits_profile(&field) || (field.number == PROFILE_STRING && !has_strings && field.bytes.size))
            return UNLIKE;
        has_samples |= field.number == PROFILE_SAMPLE || field.number == PROFILE_LOCATION;
        has_strings |= field.number == PROFILE_STRING;
        has_type |= field.number == PROFILE_SAMPLE_TYPE || field.number == PROFILE_PERIOD_TYPE;
    }
    if (count >= TELLING_FIELDS && (has_strings || (has_type && has_samples)))
        return CERTAIN;
    return count == ENOUGH_FIELDS || (count >= TELLING_FIELDS && has_type) ? POSSIBLE : UNLIKE;
}

static struct slice string_in(struct reader *reader, struct slice message, uint32_t number)
{
    uint64_t index = proto_find(message, number).value;
    reader->lacks_strings |= index >= reader->strings.count;
    return index < reader->strings.count ? reader->strings.items[index] : slice_of("");
}

/* 0 unless the type's unit is a time. */
static double ns_of_type(struct reader *reader, struct slice type)
{
    return ns_in(string_in(reader, type, TYPE_UNIT));
}

/* The default type if it is a time, or else the first that is, or else a count of samples with its period. */
static bool choose_value(struct reader *reader, struct error *err)
{
    uint64_t wanted = proto_find(reader->profile, PROFILE_DEFAULT_TYPE).value;
    reader->period_ns = (double)proto_find(reader->profile, PROFILE_PERIOD).value *
                        ns_of_type(reader, proto_find(reader->profile, PROFILE_PERIOD_TYPE).bytes);
    struct slice last_name = slice_of("nothing");
    bool is_of_memory = false;
    size_t index = 0;
    size_t count_index = SIZE_MAX;
    proto_for_each (type, reader->profile, PROFILE_SAMPLE_TYPE) {
        double ns = ns_of_type(reader, type.bytes);
        if (ns > 0 && (reader->value_ns == 0 || proto_find(type.bytes, TYPE_NAME).value == wanted)) {
            reader->value_ns = ns;
            reader->value_index = index;
        }
        last_name = string_in(reader, type.bytes, TYPE_NAME);
        is_of_memory |= slice_is(string_in(reader, type.bytes, TYPE_UNIT), "bytes");
        if (slice_starts_with(last_name, "sample"))
            count_index = index;
        index++;
    }
    if (reader->value_ns == 0 && count_index != SIZE_MAX && !is_of_memory) {
        reader->value_ns = reader->period_ns;
        reader->value_index = count_index;
    }
    if (reader->value_ns > 0)
        return true;
    if (is_of_memory)
        return error_foreign(err,
                             "a pprof profile of memory; laptime reads those of time, such as the CPU's");
    return error_foreign(
        err, "a pprof profile that counts \"%.60s\"; laptime reads those of time, such as the CPU's",
        trace_text(reader->trace, trace_intern_raw(reader->trace, last_name)));
}

static void add_function(struct reader *reader, struct slice function)
{
    struct trace *trace = reader->trace;
    struct slice name = string_in(reader, function, FUNCTION_NAME);
    if (name.size == 0)
        name = string_in(reader, function, FUNCTION_SYSTEM_NAME);
    if (id_map_add(&reader->function_ids, (int64_t)proto_find(function, FUNCTION_ID).value) ==
        reader->functions.count)
        array_push(&reader->functions,
                   stacks_function(trace, trace_intern_raw(trace, name),
                                   trace_intern_raw(trace, string_in(reader, function, FUNCTION_FILE))));
}

static void add_location(struct reader *reader, struct slice location)
{
    if (id_map_add(&reader->location_ids, (int64_t)proto_find(location, LOCATION_ID).value) <
        reader->locations.count)
        return;
    size_t first = reader->frames.count;
    proto_for_each (line, location, LOCATION_LINE) {
        uint32_t id = id_map_add(&reader->function_ids, (int64_t)proto_find(line.bytes, LINE_FUNCTION).value);
        if (id < reader->functions.count)
            array_push(&reader->frames, reader->functions.items[id]);
    }
    if (reader->frames.count == first) {
        char address[sizeof "0xffffffffffffffff"];
        snprintf(address, sizeof address, "0x%llx",
                 (unsigned long long)proto_find(location, LOCATION_ADDRESS).value);
        array_push(&reader->frames,
                   stacks_function(reader->trace, trace_intern_text(reader->trace, address), 0));
    }
    array_push(&reader->locations,
               (struct location){(uint32_t)first, (uint32_t)(reader->frames.count - first)});
}

/* A repeated number may be packed or not. */
static void append_numbers(number_list *numbers, const struct proto_field *field)
{
    if (field->wire == PROTO_VARINT)
        array_push(numbers, field->value);
    struct proto packed = proto_of(field->bytes);
    for (uint64_t number = 0; proto_read_varint(&packed, &number);)
        array_push(numbers, number);
}

static uint32_t enter_location(struct reader *reader, uint32_t node, uint64_t id)
{
    uint32_t index = id_map_add(&reader->location_ids, (int64_t)id);
    if (index >= reader->locations.count)
        return stacks_child(&reader->stacks, node, stacks_function(reader->trace, 0, 0));
    struct location location = reader->locations.items[index];
    for (uint32_t i = location.count; i-- > 0;)
        node = stacks_child(&reader->stacks, node, reader->frames.items[location.first + i]);
    return node;
}

static bool add_samples(struct reader *reader, struct error *err)
{
    /* A sample of a few bytes can name a location with any number of inlined calls, over and over. */
    size_t most_nodes = LIMIT_DOCUMENT_VALUES + reader->profile.size;
    uint32_t root = stacks_root(&reader->stacks, reader->trace, 0, 0);
    number_list locations = {0};
    number_list values = {0};
    proto_for_each (sample, reader->profile, PROFILE_SAMPLE) {
        locations.count = values.count = 0;
        struct proto proto = proto_of(sample.bytes);
        for (struct proto_field field; proto_next_padded(&proto, &field);) {
            if (field.number == SAMPLE_LOCATION || field.number == SAMPLE_VALUE)
                append_numbers(field.number == SAMPLE_LOCATION ? &locations : &values, &field);
        }
        uint32_t node = root;
        for (size_t i = locations.count; i-- > 0 && reader->stacks.nodes.count <= most_nodes;)
            node = enter_location(reader, node, locations.items[i]);
        bool has_value = !proto.is_broken && reader->value_index < values.count;
        stacks_add_weight(&reader->stacks, node,
                          has_value ? (double)(int64_t)values.items[reader->value_index] : -1,
                          &reader->trace->damage);
    }
    array_free(&locations);
    array_free(&values);
    return reader->stacks.nodes.count <= most_nodes ||
           error_set(err, "its stacks have more than the limit of %zu frames for a file of its size",
                     most_nodes);
}

static bool read_profile(struct reader *reader, const struct mapped_file *mapped, struct error *err)
{
    reader->profile = mapped_file_bytes(mapped);
    proto_for_each (string, reader->profile, PROFILE_STRING)
        array_push(&reader->strings, string.bytes);
    proto_for_each (function, reader->profile, PROFILE_FUNCTION)
        add_function(reader, function.bytes);
    if (mapped->ending != INPUT_WHOLE || reader->strings.count == 0 || reader->lacks_strings ||
        !proto_is_whole(reader->profile))
        return error_set(err, "the pprof profile is cut off or damaged, and a part of one cannot be read");
    if (!choose_value(reader, err))
        return false;
    proto_for_each (location, reader->profile, PROFILE_LOCATION)
        add_location(reader, location.bytes);
    return add_samples(reader, err);
}

static bool pprof_read(struct stream *stream, struct trace *trace, struct error *err)
{
    struct mapped_file mapped;
    struct reader reader = {trace};
    trace->producer = PRODUCER_PPROF;
    bool ok = mapped_file_load(&mapped, stream, err) && read_profile(&reader, &mapped, err);
    mapped_file_free(&mapped);
    ok = ok && stacks_add_spans(&reader.stacks, reader.value_ns, reader.period_ns, trace, err);
    array_free(&reader.strings);
    id_map_free(&reader.function_ids);
    array_free(&reader.functions);
    id_map_free(&reader.location_ids);
    array_free(&reader.locations);
    array_free(&reader.frames);
    stacks_free(&reader.stacks);
    return ok;
}

const struct trace_reader pprof_reader = {{"pprof", pprof_sniff}, pprof_read};
