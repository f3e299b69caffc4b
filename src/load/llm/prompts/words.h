/* Made-up text, of so many tokens by the server's count. It needs no escaping in JSON. */
#pragma once

#include "base/text.h"

#include <stdint.h>

/* So many words at the start of a text spell its number. */
enum { NAMING_WORDS = 4 };

/* How words become tokens on this server, and which texts have been used. */
struct words {
    double tokens_per_word;
    double template_tokens; /* what the server adds to any prompt */
    uint64_t next_number;   /* starts at random, so that no run finds another's prompts in the cache */
};

/* Appends the first `count` words of the text that `number` names, after a space unless `text` is empty. The
 * texts of neighbouring numbers differ in their first word. */
void words_append(buffer *text, uint64_t number, int64_t count);

/* The same, of a text that has not been used. */
static inline void words_append_unique(struct words *words, buffer *text, int64_t count)
{
    words_append(text, words->next_number++, count);
}

/* How many words are so many tokens. */
int64_t words_in(const struct words *words, double tokens);

/* How many words make a whole prompt of so many tokens; at least one. */
int64_t words_in_prompt(const struct words *words, double tokens);
