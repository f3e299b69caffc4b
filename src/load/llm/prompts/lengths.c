#include "load/llm/prompts/lengths.h"

#include "base/random.h"
#include "base/text.h"

#include <math.h>

static bool parse_range(const char *text, struct token_length *length)
{
    char *rest = NULL;
    double low = (double)strtoll(text, &rest, 10);
    if (!text_starts_with(rest, "..") || !is_digit(rest[2]))
        return false;
    double high = (double)strtoll(rest + 2, &rest, 10);
    *length = (struct token_length){(low + high) / 2, (high - low) / 2, true};
    return !*rest && low >= 1 && low <= high && high <= MOST_TOKENS;
}

bool token_length_parse(const char *text, struct token_length *length)
{
    if (strstr(text, ".."))
        return parse_range(text, length);
    char *rest = NULL;
    *length = (struct token_length){strtod(text, &rest)};
    if (*rest == ':' && is_digit(rest[1]))
        length->spread = strtod(rest + 1, &rest);
    return !*rest && length->mean >= 1 && length->mean + length->spread <= MOST_TOKENS;
}

int64_t token_length_draw(struct token_length length, uint64_t *seed)
{
    if (length.is_uniform)
        return llround(length.mean - length.spread + floor(random_fraction(seed) * (2 * length.spread + 1)));
    /* The Box-Muller transform. */
    double radius = sqrt(-2 * log1p(-random_fraction(seed)));
    return llround(fmax(1, length.mean + length.spread * radius * cos(2 * M_PI * random_fraction(seed))));
}

const char *token_length_describe(struct arena *arena, struct token_length length)
{
    if (length.is_uniform)
        return arena_printf(arena, "%.0f..%.0f", length.mean - length.spread, length.mean + length.spread);
    return arena_printf(arena, "%g:%g", length.mean, length.spread);
}
