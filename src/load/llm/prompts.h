/* The bodies of requests, from made-up prompts or from the user's. Each starts in a way that no other does,
 * so that a prefix cache cannot flatter the server. */
#pragma once

#include "io/json_tree.h"

enum llm_api { API_CHAT, API_COMPLETIONS, API_EMBEDDINGS, API_OTHER };

struct token_length {
    double mean, deviation;
};

struct prompt_options {
    struct token_length input, output;
    int64_t prefix_tokens;
    const char *path; /* of JSON Lines, or NULL */
    text_list extra_bodies;
    bool is_unstreamed;
};

/* What servers disagree on. */
enum { DIALECT_IGNORES_EOS = 1, DIALECT_NEW_LIMIT = 2, DIALECT_STREAM_OPTIONS = 4 };

/* Set the first three, and zero the rest. */
struct prompts {
    struct prompt_options options;
    enum llm_api api;
    const char *model;

    struct arena arena;
    json_object *extra;
    ARRAY(struct given_prompt {
        const char *json;
        size_t text_start; /* where words can be put in; 0 if nowhere */
        int64_t output_tokens;
    }) given;
    const char *opening;
    const char *limit_key; /* NULL if there is no limit, or the user set it */
    double template_tokens, tokens_per_word;
    uint64_t run_seed, length_seed, count;
    size_t given_count;
};

/* Free them whatever the result. */
bool prompts_open(struct prompts *prompts, struct error *err);

void prompts_set_dialect(struct prompts *prompts, unsigned dialect);

void prompts_write_probe(struct prompts *prompts, int64_t word_count, buffer *body);

/* Returns how many tokens it asks for, or 0. */
int64_t prompts_write_next(struct prompts *prompts, buffer *body);

int64_t prompts_words_for(const struct prompts *prompts, double tokens);

void prompts_free(struct prompts *prompts);
