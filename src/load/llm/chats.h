/* The chats under way in a load. A request that stands alone is a chat of one turn. A zeroed set is empty. */
#pragma once

#include "load/llm/replies/answer.h"

#include <stdint.h>

/* chats_take makes one, and chats_end_turn frees it after its last turn. */
struct chat {
    uint64_t number;    /* from 0 in each phase of the load. It picks the server, the model and the prefix */
    uint64_t phase;     /* in which it began */
    int64_t turn_count; /* turns that have been written */
    bool has_next;      /* another turn follows the latest */
    int64_t ready_ns;   /* when its pause is over */
    buffer history;     /* the messages so far, as the elements of a JSON list */
    buffer notes;       /* for its workload's use */
    const struct workload *workload;
    struct chat *next_pausing;
};

/* It owns the chats that pause. One that waits for a reply is with that reply. */
struct chats {
    struct chat *first_pausing, *last_pausing; /* all pauses are equally long, so these are in order */
    size_t open_count;                         /* with those that pause */
    uint64_t begun_count;                      /* in this phase */
    uint64_t phase;
};

/* When a turn can next be sent, if at most `users` chats may be open; INT64_MAX if a reply must come first.
 */
int64_t chats_ready_ns(const struct chats *chats, size_t users);

/* The chat whose pause is over, or else a new one. */
struct chat *chats_take(struct chats *chats, int64_t now);

/* `answer` is NULL for a turn that failed, which ends its chat. */
void chats_end_turn(struct chats *chats, struct chat *chat, const struct answer *answer, int64_t ready_ns);

/* Ends every chat: at once if it pauses, and otherwise with its reply. */
void chats_restart(struct chats *chats);
