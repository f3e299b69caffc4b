#include "trace/kinds/words.h"

#include <ctype.h>

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

/* `at` is a letter or a digit, and is not the first byte. */
static bool starts_word(const char *at)
{
    if (is_digit(*at))
        return !is_digit(at[-1]);
    if (!is_letter(at[-1]))
        return true;
    return is_upper(*at) && (!is_upper(at[-1]) || (is_letter(at[1]) && !is_upper(at[1])));
}

void words_split(struct slice name, struct words *words)
{
    size_t size = 1;
    words->letters[0] = '^';
    words->count = 0;
    for (size_t i = 0; i < name.size && size <= WORDS_MOST_LETTERS; i++) {
        if (!is_letter(name.bytes[i]) && !is_digit(name.bytes[i]))
            continue;
        if (i == 0 || starts_word(name.bytes + i))
            words->starts[words->count++] = size;
        words->letters[size++] = (char)tolower(name.bytes[i]);
    }
    words->starts[words->count] = size;
}

bool words_include(const char *name, const char *wanted)
{
    struct words words;
    words_split(slice_of(name), &words);
    while (*wanted) {
        size_t size = strcspn(wanted, " ");
        for (size_t i = 0; i < words.count; i++) {
            if (words.starts[i + 1] - words.starts[i] == size &&
                memcmp(words.letters + words.starts[i], wanted, size) == 0)
                return true;
        }
        wanted += size + strspn(wanted + size, " ");
    }
    return false;
}
