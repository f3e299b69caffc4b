#include "trace/read/trtexec_layers.h"

#include "io/json/json_number.h"
#include "io/json/streamed_json.h"

enum { KEY_COUNT = 1, KEY_NAME, KEY_TIME };
static const char *const key_names[] = {[KEY_COUNT] = "count", [KEY_NAME] = "name", [KEY_TIME] = "timeMs"};

static void add_layer(struct trace *trace, struct slice name, int64_t count, struct slice milliseconds)
{
    enum { NS_DECIMALS = 6 };
    int64_t total_ns = json_scale_number(milliseconds, NS_DECIMALS);
    if (!trace_is_possible_time(0, total_ns) || !trace_is_possible_time(0, count)) {
        damage_note(&trace->damage, DAMAGE_BAD_TIME, NO_VALUE);
        return;
    }
    bool is_copy = slice_starts_with(name, "Reformatting CopyNode") || slice_contains(name, " reformatter ");
    struct op op = {trace_intern(trace, name), trace_intern_text(trace, "layer"),
                    .role = is_copy ? ROLE_COPY : ROLE_PLAIN};
    array_push(&trace->aggregates,
               (struct aggregate){trace_op(trace, op), LAYER_DEVICE, MAX(count, 1), total_ns});
}

/* The cursor stands at a bracket, which may be one of a line of log. */
static void add_profile(struct trace *trace, struct json *json, struct json_keys *keys, buffer *scratch)
{
    struct json_text texts[COUNT_OF(key_names)];
    size_t before = trace->aggregates.count;
    int64_t count = 1;
    while (json_next_record(json, keys, texts)) {
        if (texts[KEY_COUNT].raw.size)
            count = json_scale_number(texts[KEY_COUNT].raw, 0);
        if (texts[KEY_NAME].raw.bytes)
            add_layer(trace, json_decode(texts[KEY_NAME], scratch), count, texts[KEY_TIME].raw);
    }
    if (trace->aggregates.count > before && json_peek(json) != ']')
        damage_note(&trace->damage, DAMAGE_DROPPED_EVENT, NO_VALUE);
}

bool trtexec_layers_read(struct slice text, struct trace *trace)
{
    struct json_keys keys = JSON_KEYS(key_names);
    buffer scratch = {0};
    const char *end = text.bytes + text.size;
    trace->producer = PRODUCER_TRTEXEC;
    for (const char *at = text.bytes; at < end && (at = memchr(at, '[', (size_t)(end - at))) != NULL;) {
        struct json json;
        json_start(&json, at, end, 1);
        add_profile(trace, &json, &keys, &scratch);
        at = MAX(json.at, at + 1);
    }
    array_free(&scratch);
    json_keys_free(&keys);
    return trace->aggregates.count > 0;
}
