/* What a model answered, gathered from the events of its reply for a chat's history. Reasoning is left out.
 * A zeroed answer is empty. */
#pragma once

#include "base/text.h"

/* One call of a tool. Its texts are plain, not escaped. */
struct tool_call {
    int index; /* by which the events name it */
    buffer id, name, arguments;
};

/* It owns its buffers. */
struct answer {
    buffer text; /* still escaped */
    ARRAY(struct tool_call) calls;
    bool is_item; /* of /v1/responses, where llama.cpp wants to be told that it is a message */
};

/* Takes the pieces of calls in an event of a chat completion, or in a whole one. */
void answer_add_tool_calls(struct answer *answer, struct slice event);

/* Appends the assistant's message to `history`, which holds the elements of a JSON list. */
void answer_write_message(const struct answer *answer, buffer *history);

/* Empties it, and keeps the memory of its text. */
void answer_clear(struct answer *answer);
void answer_free(struct answer *answer);
