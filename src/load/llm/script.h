/* Requests written out in perf_analyzer's --input-data, and the chats that they can form. A zeroed script is
 * empty. */
#pragma once

#include "base/error.h"
#include "load/llm/replies/answer.h"

#include <stdint.h>

/* One request. Its strings are JSON, in the script's arena. */
struct script_step {
    const char *body;
    const char *session;       /* the session's id as a JSON string, or NULL */
    const char *other_members; /* of the body, beside "messages"; NULL if `messages` is */
    const char *messages;      /* the elements of "messages"; NULL without them, or without a session */
    double timestamp_ms;       /* when --fixed-schedule sends it; NaN for none */
    double delay_ms;           /* how long its chat waits after the reply */
    size_t session_order;      /* numbers the sessions as they first appear */
    size_t order;              /* its place in the files, from 0 */
};

/* Plays the steps of one session in turn, and then takes the next session that no chat has claimed. */
struct script_chat {
    size_t next_step;
    size_t end_step;    /* one past the session's last step */
    int64_t ready_ns;   /* when the next step may be sent */
    buffer history;     /* the messages so far, as the elements of a JSON array */
    int64_t turn_count; /* of its session that have been sent */
    bool is_busy;       /* it waits for a reply */
};

/* The steps of all files. It owns them, and their text is in its arena. */
struct script {
    struct arena arena;
    ARRAY(struct script_step) steps;
    const char *model;               /* the first that a step names, or NULL */
    text_list credentials;           /* in the payloads, which the export must hide */
    ARRAY(struct script_chat) chats; /* empty without --session-concurrency */
    size_t unclaimed_step;           /* the first step of the next session to be played */
};

bool script_read(struct script *script, const text_list *paths, struct error *err);

/* For --fixed-schedule. Every step must have a timestamp. */
bool script_order_by_time(struct script *script, struct error *err);

/* Groups the steps by session, and starts `count` chats. */
bool script_form_chats(struct script *script, size_t count, struct error *err);

/* The chat that can go on soonest; NULL if all wait for a reply or are over. */
struct script_chat *script_next_chat(struct script *script);

/* Replaces `body` with the chat's next request, which holds all that was said so far. */
const struct script_step *script_begin_turn(struct script *script, struct script_chat *chat, buffer *body);

/* A NULL `answer` stands for a failed turn, which the chat forgets. */
void script_end_turn(struct script *script, struct script_chat *chat, const struct answer *answer,
                     int64_t now);

void script_free(struct script *script);
