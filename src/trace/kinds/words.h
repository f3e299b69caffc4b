/* A name as the words that a person reads in it, whatever its case and punctuation. */
#pragma once

#include "base/text.h"

/* What lies beyond this in a name is ignored. */
enum { WORDS_MOST_LETTERS = 512 };

/* Lower-case words without separators. `letters` starts with ^, for patterns of a whole name. */
struct words {
    char letters[WORDS_MOST_LETTERS + 1];
    size_t starts[WORDS_MOST_LETTERS + 1]; /* and where the last word ends */
    size_t count;
};

/* Cuts at punctuation, digits and capitals. */
void words_split(struct slice name, struct words *words);

/* Whether the name has one of `wanted`: lower-case words, separated by spaces. */
bool words_include(const char *name, const char *wanted);
