/* Replies of OpenAI's /v1/responses. The last event of a stream holds what a whole reply would. */
#include "load/llm/replies/events.h"

struct parser {
    struct json *json;
    struct reply_event *event;
    buffer *content;
    struct slice type, delta, status;
    struct slice part_type, part_text; /* of the part of the output that is being read */
};

static bool read_usage(void *context, struct slice key)
{
    static const struct usage_keys keys = {"input_tokens", "output_tokens", "input_tokens_details",
                                           "output_tokens_details"};
    struct parser *parser = context;
    return events_read_usage_member(parser->json, key, &keys, parser->event);
}

static bool read_part_member(void *context, struct slice key)
{
    struct parser *parser = context;
    if (slice_is(key, "type"))
        return json_walk_string(parser->json, &parser->part_type);
    if (slice_is(key, "text"))
        return json_walk_string(parser->json, &parser->part_text);
    return json_skip(parser->json);
}

static bool read_part(void *context)
{
    struct parser *parser = context;
    parser->part_type.size = parser->part_text.size = 0;
    if (!json_walk_object(parser->json, read_part_member, parser))
        return false;
    if (slice_is(parser->part_type, "output_text"))
        reply_event_add_text(parser->event, parser->part_text, parser->content);
    return true;
}

static bool read_item_member(void *context, struct slice key)
{
    struct parser *parser = context;
    if (slice_is(key, "content"))
        return json_walk_list(parser->json, read_part, parser);
    return json_skip(parser->json);
}

static bool read_item(void *context)
{
    return json_walk_object(((struct parser *)context)->json, read_item_member, context);
}

static bool read_response(void *context, struct slice key)
{
    struct parser *parser = context;
    if (slice_is(key, "usage"))
        return json_walk_object(parser->json, read_usage, parser);
    if (slice_is(key, "model"))
        return json_walk_string(parser->json, &parser->event->model);
    if (slice_is(key, "status"))
        return json_walk_string(parser->json, &parser->status);
    if (slice_is(key, "error"))
        return json_walk_filled(parser->json, &parser->event->is_error);
    return json_skip(parser->json);
}

static bool read_top(void *context, struct slice key)
{
    struct parser *parser = context;
    if (slice_is(key, "type"))
        return json_walk_string(parser->json, &parser->type);
    if (slice_is(key, "delta"))
        return json_walk_string(parser->json, &parser->delta);
    /* Its output is not read, since it repeats what was streamed. */
    if (slice_is(key, "response"))
        return json_walk_object(parser->json, read_response, parser);
    if (!slice_is(key, "output"))
        return read_response(parser, key);
    parser->event->has_results = json_peek(parser->json) == '[';
    return json_walk_list(parser->json, read_item, parser);
}

static void take_delta(const struct parser *parser)
{
    struct reply_event *event = parser->event;
    bool is_text = slice_is(parser->type, "response.output_text.delta");
    event->has_reasoning = slice_is(parser->type, "response.reasoning_text.delta") ||
                           slice_is(parser->type, "response.reasoning_summary_text.delta");
    event->choices_with_tokens = is_text || event->has_reasoning ||
                                 slice_is(parser->type, "response.function_call_arguments.delta") ||
                                 slice_is(parser->type, "response.refusal.delta");
    if (is_text)
        reply_event_add_text(event, parser->delta, parser->content);
}

bool events_read_response(struct json *json, struct reply_event *event, buffer *content)
{
    struct parser parser = {json, event, content};
    if (!json_walk_object(json, read_top, &parser))
        return false;
    if (parser.delta.size)
        take_delta(&parser);
    event->is_finished =
        slice_is(parser.type, "response.completed") || slice_is(parser.type, "response.incomplete");
    event->is_error |= slice_is(parser.type, "response.failed") || slice_is(parser.type, "error") ||
                       slice_is(parser.status, "failed");
    if (slice_is(parser.status, "cancelled"))
        event->bad_ending = "the response's status is cancelled";
    return true;
}
