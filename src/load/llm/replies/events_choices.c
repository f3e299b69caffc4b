/* Replies of chat, completions, embeddings and rerank. */
#include "load/llm/replies/events.h"

struct parser {
    struct json *json;
    struct reply_event *event;
    buffer *content;
    int64_t total_tokens;
    bool has_scores;
    /* The rest describes the choice that is being read. */
    int64_t index;
    struct slice text;
    bool has_token;
};

static bool read_token(struct parser *parser, bool *is_of_kind)
{
    bool is_filled = false;
    bool ok = json_walk_filled(parser->json, &is_filled);
    parser->has_token |= is_filled;
    *is_of_kind |= is_filled;
    return ok;
}

static bool read_message(void *context, struct slice key)
{
    struct parser *parser = context;
    if (slice_is(key, "content") && json_peek(parser->json) == '"')
        return json_walk_string(parser->json, &parser->text);
    if (slice_is(key, "reasoning_content") || slice_is(key, "reasoning"))
        return read_token(parser, &parser->event->has_reasoning);
    if (slice_is(key, "tool_calls"))
        return read_token(parser, &parser->event->has_tool_calls);
    if (slice_is(key, "content") || slice_is(key, "refusal"))
        return json_walk_filled(parser->json, &parser->has_token);
    return json_skip(parser->json);
}

/* vLLM and SGLang end a request that they gave up on like any other, but for this word. */
static bool read_finish_reason(struct parser *parser)
{
    struct slice rest = slice_between(parser->json->at, parser->json->end);
    if (slice_starts_with(rest, "\"abort\""))
        parser->event->bad_ending = "the finish_reason is abort";
    if (slice_starts_with(rest, "\"error\""))
        parser->event->bad_ending = "the finish_reason is error";
    return json_walk_filled(parser->json, &parser->event->is_finished);
}

static bool read_choice_member(void *context, struct slice key)
{
    struct parser *parser = context;
    if (slice_is(key, "delta") || slice_is(key, "message"))
        return json_walk_object(parser->json, read_message, parser);
    if (slice_is(key, "text"))
        return json_walk_string(parser->json, &parser->text);
    if (slice_is(key, "index"))
        return json_walk_count(parser->json, &parser->index);
    if (slice_is(key, "finish_reason"))
        return read_finish_reason(parser);
    return json_skip(parser->json);
}

static bool read_choice(void *context)
{
    struct parser *parser = context;
    parser->index = 0;
    parser->text.size = 0;
    parser->has_token = false;
    if (!json_walk_object(parser->json, read_choice_member, parser))
        return false;
    int64_t index = MAX(parser->index, 0);
    parser->event->has_results = true;
    if (parser->has_token || parser->text.size)
        parser->event->choices_with_tokens |= UINT64_C(1) << (index % MOST_CHOICES);
    reply_event_add_text(parser->event, parser->text, index == 0 ? parser->content : NULL);
    return true;
}

static bool read_usage(void *context, struct slice key)
{
    static const struct usage_keys keys = {"prompt_tokens", "completion_tokens", "prompt_tokens_details",
                                           "completion_tokens_details"};
    struct parser *parser = context;
    if (slice_is(key, "total_tokens"))
        return json_walk_count(parser->json, &parser->total_tokens);
    return events_read_usage_member(parser->json, key, &keys, parser->event);
}

static bool read_top(void *context, struct slice key)
{
    struct parser *parser = context;
    if (slice_is(key, "choices"))
        return json_walk_list(parser->json, read_choice, parser);
    if (slice_is(key, "usage"))
        return json_walk_object(parser->json, read_usage, parser);
    if (slice_is(key, "model"))
        return json_walk_string(parser->json, &parser->event->model);
    if (slice_is(key, "error"))
        return json_walk_filled(parser->json, &parser->event->is_error);
    if (slice_is(key, "data") || slice_is(key, "results"))
        return json_walk_filled(parser->json, &parser->has_scores);
    return json_skip(parser->json);
}

bool events_read_choices(struct json *json, struct reply_event *event, buffer *content)
{
    struct parser parser = {json, event, content, NO_VALUE};
    bool ok = json_walk_object(json, read_top, &parser);
    event->has_results |= parser.has_scores;
    /* Where no tokens are made, all are the prompt's. */
    if (parser.has_scores && event->input_tokens == NO_VALUE)
        event->input_tokens = parser.total_tokens;
    return ok;
}
