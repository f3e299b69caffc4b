#include "trace/read/chrome/header.h"

#include "io/json/json_number.h"
#include "trace/graph_codec.h"

/* A cap on the count of dropped spans, so that adding up those of many files cannot overflow. */
#define MAX_DROPPED_SPANS (INT64_C(1) << 48)

/* Moves into the object at the cursor, which is known to be valid, as far as the value of `key`. */
static bool enter_member(struct json *json, const char *key)
{
    if (!json_take(json, '{'))
        return false;
    do {
        struct json_text name;
        if (json_peek(json) != '"' || !json_read_text(json, &name) || !json_take(json, ':'))
            return false;
        if (slice_is(name.raw, key))
            return true;
    } while (json_skip(json) && json_take(json, ','));
    return false;
}

static struct json_text member_text(struct json object, const char *key)
{
    struct json_text text = {0};
    if (enter_member(&object, key))
        json_read_text(&object, &text);
    return text;
}

static void set_fact(struct trace *trace, enum trace_fact fact, struct json_text text)
{
    enum { LONGEST_FACT_BYTES = 255 };
    buffer scratch = {0};
    if (text.raw.bytes && text.raw.size <= LONGEST_FACT_BYTES)
        trace->facts[fact] = trace_intern(trace, json_decode(text, &scratch));
    array_free(&scratch);
}

static void read_rank(struct json object, struct trace *trace)
{
    struct json_text text = member_text(object, "rank");
    if (!text.raw.bytes)
        return;
    int64_t rank = json_scale_number(text.raw, 0);
    if (rank >= 0 && rank <= INT32_MAX)
        trace->rank = rank;
}

static void read_job(struct json object, struct trace *trace)
{
    read_rank(object, trace);
    set_fact(trace, FACT_WORLD_SIZE, member_text(object, "world_size"));
    set_fact(trace, FACT_GROUP_COUNT, member_text(object, "pg_count"));
    set_fact(trace, FACT_COLLECTIVES_VERSION, member_text(object, "nccl_version"));
}

/* What laptime export knew of the source, or what liblaptime says of itself. */
static void read_export(struct json object, struct trace *trace)
{
    read_rank(object, trace);
    for (enum trace_fact fact = 0; fact < FACT_COUNT; fact++)
        set_fact(trace, fact, member_text(object, fact_name(fact)));
    for (enum producer producer = 0; producer < PRODUCER_COUNT; producer++) {
        if (slice_is(member_text(object, "producer").raw, producer_name(producer)))
            trace->producer = producer;
    }
    struct json_text dropped = member_text(object, "dropped");
    if (dropped.raw.size) {
        int64_t count = json_scale_number(dropped.raw, 0);
        trace->damage.kinds[DAMAGE_UNRECORDED] =
            (struct damage_tally){MIN(MAX(count, 0), MAX_DROPPED_SPANS), NO_VALUE};
    }
    buffer scratch = {0};
    struct json_text graph = member_text(object, "calculators");
    graph_free(&trace->graph);
    if (graph.raw.size && !graph_decode_text(json_decode(graph, &scratch), &trace->graph))
        damage_note(&trace->damage, DAMAGE_OUTSIDE_EVENTS, NO_VALUE);
    array_free(&scratch);
}

static uint32_t intern_member(struct json object, const char *key, struct trace *trace)
{
    buffer scratch = {0};
    uint32_t id = trace_intern(trace, json_decode(member_text(object, key), &scratch));
    array_free(&scratch);
    return id;
}

/* The list holds every visible GPU, used or not, so it gives the facts only if they are alike. */
static void read_devices(struct json *json, struct trace *trace)
{
    enum { MOST_LISTED = 256 };
    bool has_more = json_take(json, '[');
    for (bool is_first = true; has_more; is_first = false) {
        struct listed_device device = {intern_member(*json, "id", trace), intern_member(*json, "name", trace),
                                       intern_member(*json, "totalGlobalMem", trace)};
        if (is_first) {
            trace->facts[FACT_DEVICE] = device.name;
            trace->facts[FACT_DEVICE_BYTES] = device.memory_bytes;
            set_fact(trace, FACT_COMPUTE_MAJOR, member_text(*json, "computeMajor"));
        } else if (device.name != trace->facts[FACT_DEVICE]) {
            trace->facts[FACT_DEVICE] = trace->facts[FACT_DEVICE_BYTES] = trace->facts[FACT_COMPUTE_MAJOR] =
                0;
        }
        if (trace->listed_devices.count < MOST_LISTED)
            array_push(&trace->listed_devices, device);
        has_more = json_skip(json) && json_take(json, ',');
    }
}

static void read_fact(struct json *json, struct slice key, struct trace *trace)
{
    static const struct {
        const char *key;
        enum trace_fact fact;
    } facts[] = {
        {"cuda_runtime_version", FACT_RUNTIME_VERSION},
        {"hip_runtime_version", FACT_RUNTIME_VERSION},
        {"cuda_driver_version", FACT_DRIVER_VERSION},
        {"hip_driver_version", FACT_DRIVER_VERSION},
        {"host_name", FACT_HOST},
        {"with_stack", FACT_STACKS},
        {"record_shapes", FACT_SHAPES},
        {"profile_memory", FACT_MEMORY},
    };
    struct json_text text;
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (slice_is(key, facts[i].key) && json_read_text(json, &text))
            set_fact(trace, facts[i].fact, text);
    }
}

/* Hermes and old Chromes keep their stack samples beside the events. */
static void count_samples(struct json *json, struct damage *damage)
{
    bool has_more = json_take(json, '[') && json_peek(json) != ']';
    for (; has_more; has_more = json_skip(json) && json_take(json, ','))
        damage_note_unread(damage, 0, NO_VALUE);
}

bool chrome_header_read(struct json *json, struct slice key, struct trace *trace)
{
    struct json value = *json;
    if (!json_skip(json))
        return false;
    if (slice_is(key, "distributedInfo"))
        read_job(value, trace);
    else if (slice_is(key, "laptime"))
        read_export(value, trace);
    else if (slice_is(key, "deviceProperties"))
        read_devices(&value, trace);
    else if (slice_is(key, "samples"))
        count_samples(&value, &trace->damage);
    else if (slice_is(key, "schemaVersion"))
        trace->producer = PRODUCER_PYTORCH;
    else if (slice_is(key, "beginningOfTime"))
        trace->producer = PRODUCER_CLANG;
    else
        read_fact(&value, key, trace);
    return true;
}
