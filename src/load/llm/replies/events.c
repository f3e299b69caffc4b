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

bool events_read_token_details(struct json *json, struct reply_event *event)
{
    return json_walk_object(json, read_detail, &(struct parser){json, event});
}
