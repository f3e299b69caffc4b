#include "read/trace/chrome_header.h"

#include "io/json_number.h"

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

static void read_rank(struct json *json, struct trace *trace)
{
    int64_t rank = 0;
    if (enter_member(json, "rank") && json_read_integer(json, &rank) && rank >= 0 && rank <= INT32_MAX)
        trace->rank = rank;
}

/* The list holds every visible GPU, used or not, so it names the one in use only if they are alike. */
static void read_device_name(struct json *json, struct trace *trace)
{
    buffer scratch = {0};
    for (bool more = json_take(json, '['), is_first = true; more; is_first = false) {
        struct json device = *json;
        struct json_text name = {0};
        if (enter_member(&device, "name"))
            json_read_text(&device, &name);
        uint32_t id = trace_intern(trace, json_decode(name, &scratch));
        trace->device_name = is_first || id == trace->device_name ? id : 0;
        more = json_skip(json) && json_take(json, ',');
    }
    array_free(&scratch);
}

bool chrome_header_read(struct json *json, struct slice key, struct trace *trace)
{
    struct json value = *json;
    if (!json_skip(json))
        return false;
    if (slice_is(key, "distributedInfo"))
        read_rank(&value, trace);
    else if (slice_is(key, "deviceProperties"))
        read_device_name(&value, trace);
    else if (slice_is(key, "schemaVersion"))
        trace->producer = PRODUCER_PYTORCH;
    else if (slice_is(key, "beginningOfTime"))
        trace->producer = PRODUCER_CLANG;
    return true;
}
