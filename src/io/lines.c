#include "io/lines.h"

#include "base/input_limits.h"

#include <math.h>

bool lines_check_limits(struct slice text, struct error *err)
{
    size_t count = 0, start = 0;
    for (size_t at = 0; text.size > LIMIT_DOCUMENT_VALUES && at < text.size; at++) {
        if (text.bytes[at] == '\n' || text.bytes[at] == '\r') {
            count += at > start;
            start = at + 1;
        } else if (at - start == LIMIT_STRING_BYTES) {
            return error_set(err, "byte %zu: a line is longer than the limit of %d MiB", start,
                             LIMIT_STRING_BYTES / MIB);
        }
    }
    return count <= LIMIT_DOCUMENT_VALUES ||
           error_set(err, "more than the limit of %d lines", LIMIT_DOCUMENT_VALUES);
}

char *lines_next(struct lines *lines)
{
    const char *at = lines->rest.bytes, *end = at + lines->rest.size;
    if (at == end) {
        array_free(&lines->line);
        return NULL;
    }
    lines->line.count = 0;
    for (; at < end && *at != '\n' && *at != '\r'; at++) {
        if (*at != '\x1b')
            array_push(&lines->line, *at);
        else
            while (at + 1 < end && at[1] != '\n' && !is_letter(*at))
                at++;
    }
    buffer_append(&lines->line, "", 0);
    lines->number++;
    lines->is_unfinished = at == end;
    at += at + 1 < end && at[0] == '\r' && at[1] == '\n' ? 2 : at < end;
    lines->rest = slice_between(at, end);
    return lines->line.items;
}

char *lines_take_word(char **text)
{
    return strtok_r(*text, " \t", text);
}

double lines_number(const char *word)
{
    char *rest = NULL;
    double number = word ? strtod(word, &rest) : NAN;
    return word && rest > word && slice_trim(slice_of(rest)).size == 0 ? number : NAN;
}
