#include "load/llm/prompts/words.h"

#include "base/random.h"

#include <math.h>

enum { WORD_BYTES = 5, WORD_COUNT = 256, WORDS_PER_DRAW = 8 };

/* With its space, each is one token in the usual vocabularies. */
static const char vocabulary[WORD_COUNT * WORD_BYTES + 1] =
    " able area army away baby back ball band bank base bear beat best bill bird blue"
    " boat body book born both call camp card care case cash cell city club cold come"
    " cook cool copy cost dark data date deal deep desk door down draw drop each east"
    " easy edge else even ever face fact fall farm fast fear feel file fill film find"
    " fine fire firm fish five flat flow food foot form four free from full fund game"
    " gift girl give goal gold good grow hair half hall hand hard head hear heat help"
    " here high hill hold home hope hour huge idea iron item join jump just keep kind"
    " king know lack lady lake land last late lead left less life lift like line link"
    " list live load long look loss love main make many mark mass meal mean meet mile"
    " milk mind miss moon more most move much name near need news next nice note once"
    " only open over page pain pair park part pass past path pick plan play plus pool"
    " poor port post pull push race rain rate read real rest rich ride ring rise risk"
    " road rock role room rule safe sale same save seat seed seem sell send ship shop"
    " shot show side sign site size skin slow snow soft soil some song soon sort star"
    " stay step stop such suit sure take talk tall task team tell term test than that"
    " them then thin time tiny tone tool tour town tree trip true turn type unit upon";

void words_append(buffer *text, uint64_t number, int64_t count)
{
    if (count <= 0)
        return;
    array_reserve(text, text->count + (size_t)count * WORD_BYTES + 1);
    char *out = text->items + text->count;
    uint64_t seed = number;
    uint64_t digits = number;
    for (int64_t i = 0; i < count; i++, digits /= WORD_COUNT) {
        if (i % WORDS_PER_DRAW == NAMING_WORDS)
            digits = random_next(&seed);
        const char *word = &vocabulary[digits % WORD_COUNT * WORD_BYTES];
        if (out == text->items)
            out = mempcpy(out, word + 1, WORD_BYTES - 1);
        else
            out = mempcpy(out, word, WORD_BYTES);
    }
    *out = '\0';
    text->count = (size_t)(out - text->items);
}

int64_t words_in(const struct words *words, double tokens)
{
    return llround(tokens / words->tokens_per_word);
}

int64_t words_in_prompt(const struct words *words, double tokens)
{
    return MAX(words_in(words, tokens - words->template_tokens), 1);
}
