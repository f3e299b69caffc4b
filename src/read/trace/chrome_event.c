#include "read/trace/chrome_event.h"

enum { KEY_PH = 1, KEY_NAME, KEY_CAT, KEY_PID, KEY_TID, KEY_TS, KEY_DUR, KEY_ARGS };
static const char *const event_key_names[] = {
    [KEY_PH] = "ph",   [KEY_NAME] = "name", [KEY_CAT] = "cat", [KEY_PID] = "pid",
    [KEY_TID] = "tid", [KEY_TS] = "ts",     [KEY_DUR] = "dur", [KEY_ARGS] = "args",
};

static const char *const arg_key_names[ARG_KEY_COUNT] = {
    [ARG_CORRELATION] = "correlation",
    [ARG_SEQUENCE] = "Sequence number",
    [ARG_SHAPES] = "Input Dims",
    [ARG_TYPES] = "Input type",
    [ARG_SCALARS] = "Concrete Inputs",
    [ARG_NAME] = "name",
    [ARG_OP_NAME] = "op_name",
    [ARG_HLO_CATEGORY] = "hlo_category",
    [ARG_HLO_OP] = "hlo_op",
    [ARG_XLA_CORRELATION] = "correlation_id",
    [ARG_STEP] = "step_num",
    [ARG_AVERAGE] = "avg ms",
    [ARG_STREAM] = "stream",
    [ARG_BYTES] = "bytes",
    [ARG_FLOPS] = "flops",
    [ARG_COLLECTIVE] = "Collective name",
    [ARG_GROUP] = "Process Group Name",
    [ARG_GROUP_SIZE] = "Group size",
    [ARG_ELEMENTS_IN] = "In msg nelems",
    [ARG_ELEMENTS_OUT] = "Out msg nelems",
    [ARG_DTYPE] = "dtype",
    [ARG_ROLE] = "role",
    [ARG_OP_TYPE] = "op_type",
    [ARG_LAYER] = "layer",
    [ARG_NESTS] = "nests",
    [ARG_PROCESS] = "process",
    [ARG_PROCESS_NAME] = "process_name",
    [ARG_THREAD] = "thread",
    [ARG_COUNT] = "count",
    [ARG_TOTAL] = "total_ns",
};

void chrome_parser_init(struct chrome_parser *parser)
{
    *parser = (struct chrome_parser){
        .event_keys = {.names = event_key_names, .name_count = COUNT_OF(event_key_names)},
        .arg_keys = {.names = arg_key_names, .name_count = COUNT_OF(arg_key_names)},
    };
}

void chrome_parser_free(struct chrome_parser *parser)
{
    json_keys_free(&parser->event_keys);
    json_keys_free(&parser->arg_keys);
}

static inline bool parse_arg(struct json *json, int key, struct chrome_args *args)
{
    if (key == ARG_CORRELATION || key == ARG_SEQUENCE)
        return json_read_integer(json, key == ARG_CORRELATION ? &args->correlation : &args->sequence);
    struct json_text *value = &args->values[key];
    const char *start = json->at;
    if (!json_read_text(json, value))
        return false;
    if (!value->raw.bytes && key <= ARG_SCALARS && *(start = json_skip_space(start)) == '[')
        *value = (struct json_text){slice_between(start, json->at), json->quirks ? JSON_LITERAL : JSON_PLAIN};
    args->present = (args->present & ~(1U << key)) | (uint32_t)(value->raw.bytes != NULL) << key;
    return true;
}

static bool parse_args(struct json_keys *keys, struct json *json, struct chrome_args *args)
{
    if (json_peek(json) != '{')
        return json_skip(json);
    json->depth++;
    struct json_gap *gap = &keys->start;
    int key;
    while ((key = json_next_key(json, keys, &gap)) >= 0) {
        if (!(key == JSON_KEY_UNKNOWN ? json_skip(json) : parse_arg(json, key, args)))
            return false;
    }
    json->depth--;
    return key == JSON_OBJECT_END;
}

static inline bool parse_name(struct json *json, const struct chrome_mending *mending, struct json_text *name)
{
    if (!mending || json_peek(json) != '"' || mending->literal_name.bytes != json->at + 1)
        return json_read_text(json, name);
    *name = (struct json_text){mending->literal_name, JSON_LITERAL};
    json->at += name->raw.size + 2;
    return true;
}

static inline bool parse_member(struct chrome_parser *parser, struct json *json, int key,
                                const struct chrome_mending *mending, struct chrome_event *event)
{
    switch (key) {
    case KEY_PH:
        return json_read_text(json, &event->phase);
    case KEY_NAME:
        return parse_name(json, mending, &event->name);
    case KEY_CAT:
        return json_read_text(json, &event->category);
    case KEY_PID:
        return json_read_text(json, &event->pid);
    case KEY_TID:
        return json_read_text(json, &event->tid);
    case KEY_TS:
        return json_read_thousandths(json, &event->start_ns);
    case KEY_DUR:
        return json_read_thousandths(json, &event->dur_ns);
    case KEY_ARGS:
        return parse_args(&parser->arg_keys, json, &event->args);
    default:
        return json_skip(json);
    }
}

bool chrome_parse_event(struct chrome_parser *parser, struct json *json, const struct chrome_mending *mending,
                        struct chrome_event *event)
{
    event->phase = event->name = event->category = event->pid = event->tid = (struct json_text){0};
    event->start_ns = event->dur_ns = event->args.correlation = event->args.sequence = JSON_NO_NUMBER;
    event->args.present = 0;
    json->depth++;
    struct json_gap *gap = &parser->event_keys.start;
    int key;
    while ((key = json_next_key(json, &parser->event_keys, &gap)) >= 0) {
        if (mending && mending->stops_at_args && key == KEY_ARGS)
            return event->phase.raw.bytes != NULL;
        if (!parse_member(parser, json, key, mending, event))
            return false;
    }
    json->depth--;
    return key == JSON_OBJECT_END;
}
