/* The bodies of requests, from the turns that a workload writes. No prompt starts as an earlier one did
 * unless the user asks for that, so a prefix cache cannot flatter the server. */
#pragma once

#include "load/llm/chats.h"
#include "load/llm/prompts/bodies.h"
#include "load/llm/prompts/prompt_file.h"

/* Set the state's `options` and `api`, and zero the rest. `models`, `server_count` and `form` are needed once
 * a request is written. It must not move while it is open. */
struct prompts {
    struct workload_state state;
    text_list models; /* owned; their names are borrowed */
    size_t server_count;
    struct body_form form;

    struct prompt_file file; /* closed if the prompts are made up */
    struct turn turn;        /* the latest */
    uint64_t prefix_seed;
    bool is_counted;      /* the requests of this phase are measured */
    size_t written_lines; /* so many records from the file's start have been sent as they are */
};

/* Reads the extra bodies and opens the file of prompts. Call prompts_free whatever the result. */
bool prompts_open(struct prompts *prompts, struct load_report *report, struct error *err);

/* Starts again at the first record, and at the first drawn length. */
void prompts_restart(struct prompts *prompts, bool is_counted);

/* Each of these three replaces `body`. This one asks `model` for a few tokens after so many words. */
void prompts_write_probe(struct prompts *prompts, const char *model, int64_t word_count, buffer *body);

/* A request of the mean lengths. It fails, as the next does, on a bad record. */
bool prompts_write_trial(struct prompts *prompts, buffer *body, struct error *err);

/* The chat's next turn. */
bool prompts_write_turn(struct prompts *prompts, struct chat *chat, buffer *body, struct error *err);

/* How many tokens the latest request asks for, or 0. */
static inline int64_t prompts_asked_tokens(const struct prompts *prompts)
{
    return prompts->form.limit_key ? prompts->turn.output_tokens : 0;
}

/* 0 if only the server can tell. */
double prompts_mean_input_tokens(const struct prompts *prompts);

void prompts_free(struct prompts *prompts);
