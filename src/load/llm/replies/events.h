/* What one event of a streamed reply says, or a whole reply. Each family of APIs has a file that reads it. */
#pragma once

#include "load/llm/json_walk.h"

enum { MOST_CHOICES = 64 };

/* A reader fills one that reply_event_empty made. Its slices point into the parsed text. */
struct reply_event {
    uint64_t choices_with_tokens; /* a bit for each choice's index, modulo MOST_CHOICES */
    int64_t input_tokens, cached_tokens, output_tokens, reasoning_tokens; /* NO_VALUE if absent */
    struct slice model;                                                   /* still escaped; empty if absent */
    struct slice text; /* the last piece of the answer's text, still escaped; empty if there is none */
    bool has_results;  /* choices, embeddings, scores or output */
    bool has_reasoning;
    bool has_tool_calls; /* in the form of chat completions */
    bool is_finished;    /* the stream may end after it */
    bool is_error;
    const char *bad_ending; /* words for a finish_reason that is a failure, or NULL */
};

static inline struct reply_event reply_event_empty(void)
{
    return (struct reply_event){0, NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE};
}

/* Consumes the object at the cursor, and is false if that is not JSON. The text of the answer, or of its
 * first choice, is appended to `content`, still escaped, unless that is NULL. */
typedef bool event_reader(struct json *json, struct reply_event *event, buffer *content);

/* Chat, completions, embeddings and rerank. */
event_reader events_read_choices;
event_reader events_read_response;
event_reader events_read_message;

/* What one of OpenAI's APIs calls the members of `usage`. */
struct usage_keys {
    const char *input, *output, *input_details, *output_details;
};

/* For the readers: consumes the value of one member of `usage`. */
bool events_read_usage_member(struct json *json, struct slice key, const struct usage_keys *keys,
                              struct reply_event *event);

/* For the readers: notes a piece of the answer's text. */
static inline void reply_event_add_text(struct reply_event *event, struct slice text, buffer *content)
{
    if (text.size == 0)
        return;
    event->text = text;
    if (content)
        buffer_append(content, text.bytes, text.size);
}
