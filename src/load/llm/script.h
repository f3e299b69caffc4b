/* Requests written out in perf_analyzer's --input-data, and the chats that they can form. A zeroed script is
 * empty. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct script_step {
    const char *body;
    const char *session; /* as a JSON string, or NULL */
    const char *opening; /* in a chat, the body up to its first message */
    const char *messages;
    double timestamp_ms; /* NaN for none */
    double delay_ms;
    size_t session_order, order;
};

/* It carries one chat after another. */
struct chat {
    size_t next_step, end_step;
    int64_t ready_ns;
    buffer history;
    bool is_busy;
};

struct script {
    struct arena arena;
    ARRAY(struct script_step) steps;
    const char *model; /* that the first step names, or NULL */
    ARRAY(struct chat) chats;
    size_t unclaimed_step;
};

bool script_read(struct script *script, const text_list *paths, struct error *err);

bool script_order_by_time(struct script *script, struct error *err);

/* Then `count` chats go on at once. */
bool script_form_chats(struct script *script, size_t count, struct error *err);

/* The chat that can go on soonest; NULL if all wait for a reply or are over. */
struct chat *script_next_chat(struct script *script);

/* Writes its next request, with all that was said so far. */
const struct script_step *chat_begin_turn(struct script *script, struct chat *chat, buffer *body);

/* `reply` is escaped as in JSON. NULL stands for a failed turn, which the chat forgets. */
void chat_end_turn(struct script *script, struct chat *chat, const buffer *reply, int64_t now);

void script_free(struct script *script);
