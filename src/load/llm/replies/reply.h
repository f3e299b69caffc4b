/* Reads a language model's reply, streamed or whole, and counts and times its tokens. */
#pragma once

#include "load/client.h"
#include "load/llm/state.h"
#include "load/llm/token_window.h"
#include "net/sse.h"

/* What an exchange with a language model needs beyond any other. It is the context of the exchange's call,
 * and is used again for each request in that slot. The struct llm owns it. */
struct reply {
    /* What every token touches comes first, so that it takes few lines of the processor's cache. */
    struct sse sse;
    bool keeps_answer;       /* a later turn needs it */
    bool has_reasoning;      /* some was streamed */
    bool is_finished;        /* a finish_reason or a final event has come */
    bool is_done;            /* [DONE] has come */
    int64_t read_ns;         /* when the bytes that are being parsed came */
    int64_t first_choice_ns; /* when the last token of choice 0 came; 0 before its first */
    size_t recent_gap_count;
    struct token_record record;
    int64_t recent_gaps_ns[32]; /* they go into the record's histogram together, for the same reason */

    ARRAY(int64_t) other_choices_ns; /* as `first_choice_ns`, from choice 1 on */
    struct answer answer;            /* so far, if it is kept */
    int64_t reasoning_tokens;        /* by the usage; 0 if it does not say */
    int64_t usage_count;             /* how many events gave a count of output tokens */
    int64_t usage_sum;               /* of the output tokens that those events gave */

    const struct llm_server *server;
    buffer body;                     /* of the request, unless the script holds it */
    bool is_unwritten;               /* `body` holds why it could not be written */
    struct slice part;               /* the request's body, as the call's only part */
    int64_t asked_tokens;            /* 0 if laptime set no limit */
    struct chat *chat;               /* NULL for a probe, or with a script */
    struct script_chat *script_chat; /* NULL without --session-concurrency */
};

/* Gives the exchange an empty reply. */
struct reply *reply_start(struct exchange *exchange);

static inline struct reply *reply_of(const struct exchange *exchange)
{
    return exchange->call.context;
}

/* The call's `on_events`. */
void reply_take_events(struct call *call, struct slice bytes, int64_t at_ns);

/* Once the call is done: fails it if the reply is not in order, and fills in the exchange's figures. */
void reply_end(struct exchange *exchange);

/* Takes NULL too. */
void reply_free(struct reply *reply);
