/* Replies of Anthropic's /v1/messages. The first event of a stream holds a message without content. */
#include "load/llm/replies/events.h"

struct parser {
    struct json *json;
    struct reply_event *event;
    buffer *content;
    struct slice type;
    int64_t cache_written_tokens;
    bool has_arguments; /* of a call of a tool */
};

static bool read_usage(void *context, struct slice key)
{
    struct parser *parser = context;
    if (slice_is(key, "input_tokens"))
        return json_walk_count(parser->json, &parser->event->input_tokens);
    if (slice_is(key, "output_tokens"))
        return json_walk_count(parser->json, &parser->event->output_tokens);
    if (slice_is(key, "cache_read_input_tokens"))
        return json_walk_count(parser->json, &parser->event->cached_tokens);
    if (slice_is(key, "cache_creation_input_tokens"))
        return json_walk_count(parser->json, &parser->cache_written_tokens);
    return json_skip(parser->json);
}

/* A member of a delta, or of a whole block of content. */
static bool read_piece(void *context, struct slice key)
{
    struct parser *parser = context;
    if (slice_is(key, "thinking"))
        return json_walk_filled(parser->json, &parser->event->has_reasoning);
    if (slice_is(key, "partial_json"))
        return json_walk_filled(parser->json, &parser->has_arguments);
    if (!slice_is(key, "text"))
        return json_skip(parser->json);
    struct slice text;
    bool ok = json_walk_string(parser->json, &text);
    reply_event_add_text(parser->event, text, parser->content);
    return ok;
}

static bool read_block(void *context)
{
    return json_walk_object(((struct parser *)context)->json, read_piece, context);
}

static bool read_message(void *context, struct slice key)
{
    struct parser *parser = context;
    if (slice_is(key, "usage"))
        return json_walk_object(parser->json, read_usage, parser);
    if (slice_is(key, "model"))
        return json_walk_string(parser->json, &parser->event->model);
    if (!slice_is(key, "content"))
        return json_skip(parser->json);
    parser->event->has_results = json_peek(parser->json) == '[';
    return json_walk_list(parser->json, read_block, parser);
}

static bool read_top(void *context, struct slice key)
{
    struct parser *parser = context;
    if (slice_is(key, "type"))
        return json_walk_string(parser->json, &parser->type);
    if (slice_is(key, "delta"))
        return read_block(parser);
    if (slice_is(key, "message"))
        return json_walk_object(parser->json, read_message, parser);
    if (slice_is(key, "error"))
        return json_walk_filled(parser->json, &parser->event->is_error);
    return read_message(parser, key);
}

bool events_read_message(struct json *json, struct reply_event *event, buffer *content)
{
    struct parser parser = {json, event, content};
    if (!json_walk_object(json, read_top, &parser))
        return false;
    event->choices_with_tokens = slice_is(parser.type, "content_block_delta") &&
                                 (event->text.size || event->has_reasoning || parser.has_arguments);
    event->is_finished = slice_is(parser.type, "message_stop");
    event->is_error |= slice_is(parser.type, "error");
    /* This API's count leaves out what the cache gave or took. */
    if (event->input_tokens != NO_VALUE)
        event->input_tokens += MAX(event->cached_tokens, 0) + MAX(parser.cache_written_tokens, 0);
    /* The count at the start is a placeholder, which must not pass for the usage. */
    if (slice_is(parser.type, "message_start"))
        event->output_tokens = NO_VALUE;
    return true;
}
