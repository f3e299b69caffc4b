#include "load/llm/replies/events.h"

struct parser {
    struct json *json;
    struct reply_event *event;
};

static bool read_detail(void *context, struct slice key)
{
    struct parser *parser = context;
    if (slice_is(key, "cached_tokens"))
        return json_walk_count(parser->json, &parser->event->cached_tokens);
    if (slice_is(key, "reasoning_tokens"))
        return json_walk_count(parser->json, &parser->event->reasoning_tokens);
    return json_skip(parser->json);
}

bool events_read_usage_member(struct json *json, struct slice key, const struct usage_keys *keys,
                              struct reply_event *event)
{
    if (slice_is(key, keys->input))
        return json_walk_count(json, &event->input_tokens);
    if (slice_is(key, keys->output))
        return json_walk_count(json, &event->output_tokens);
    if (slice_is(key, keys->input_details) || slice_is(key, keys->output_details))
        return json_walk_object(json, read_detail, &(struct parser){json, event});
    return json_skip(json);
}
