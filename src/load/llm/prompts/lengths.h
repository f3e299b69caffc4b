/* The lengths of prompts and replies, in tokens. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

#define MOST_TOKENS 1e7

/* A normal distribution or, with `is_uniform`, an even one from mean - spread to mean + spread. */
struct token_length {
    double mean, spread;
    bool is_uniform;
};

/* Takes MEAN[:DEVIATION] or LOW..HIGH. */
bool token_length_parse(const char *text, struct token_length *length);

/* At least 1. */
int64_t token_length_draw(struct token_length length, uint64_t *seed);

/* As token_length_parse takes it. */
const char *token_length_describe(struct arena *arena, struct token_length length);
