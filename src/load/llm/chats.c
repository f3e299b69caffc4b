#include "load/llm/chats.h"

int64_t chats_ready_ns(const struct chats *chats, size_t users)
{
    if (chats->open_count < users)
        return 0;
    return chats->first_pausing ? chats->first_pausing->ready_ns : INT64_MAX;
}

struct chat *chats_take(struct chats *chats, int64_t now)
{
    struct chat *chat = chats->first_pausing;
    if (chat && chat->ready_ns <= now) {
        chats->first_pausing = chat->next_pausing;
        return chat;
    }
    chat = memory_new(1, sizeof *chat);
    *chat = (struct chat){chats->begun_count++, chats->phase};
    chats->open_count++;
    return chat;
}

static void end_chat(struct chats *chats, struct chat *chat)
{
    array_free(&chat->history);
    array_free(&chat->notes);
    free(chat);
    chats->open_count--;
}

void chats_end_turn(struct chats *chats, struct chat *chat, const struct answer *answer, int64_t ready_ns)
{
    if (!answer || !chat->has_next || chat->phase != chats->phase) {
        end_chat(chats, chat);
        return;
    }
    answer_write_message(answer, &chat->history);
    chat->ready_ns = ready_ns;
    chat->next_pausing = NULL;
    if (chats->first_pausing)
        chats->last_pausing->next_pausing = chat;
    else
        chats->first_pausing = chat;
    chats->last_pausing = chat;
}

void chats_restart(struct chats *chats)
{
    while (chats->first_pausing) {
        struct chat *chat = chats->first_pausing;
        chats->first_pausing = chat->next_pausing;
        end_chat(chats, chat);
    }
    chats->begun_count = 0;
    chats->phase++;
}
