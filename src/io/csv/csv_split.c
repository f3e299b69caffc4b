#include "io/csv/csv_split.h"

#include "base/input_limits.h"

static const char *skip_spaces(const struct csv_split *split, const char *at)
{
    while (split->skips_spaces && *at == ' ')
        at++;
    return at;
}

/* A quote that is neither doubled nor at the cell's end is text: rocprofv3 does not escape those of markers.
 */
static const char *closing_quote(struct csv_split *split, const char *at, const char *end)
{
    for (;;) {
        /* Most cells are short, and a call would cost more than these bytes. */
        for (int i = 0; i < 8 && *at != '"' && at < end; i++)
            at++;
        if (*at != '"')
            at = memchr(at, '"', (size_t)(end - at));
        if (!at)
            return end;
        const char *next = skip_spaces(split, at + 1);
        if (*next == split->delimiter || csv_is_line_end(*next) || next == end)
            return at;
        split->has_doubled_quotes |= at[1] == '"';
        at += 1 + (at[1] == '"');
    }
}

static const char *take_quoted(struct csv_split *split, const char *quote, const char *end)
{
    const char *at = closing_quote(split, quote + 1, end);
    array_push(&split->cells, slice_between(quote + 1, at));
    split->has_quotes = true;
    split->is_in_quotes = at == end;
    return at == end ? end : skip_spaces(split, at + 1);
}

static const char *take_plain(struct csv_split *split, const char *start, const char *end)
{
    const char delimiter = split->delimiter;
    const char *at = start;
    while (*at != delimiter && !csv_is_line_end(*at) && at < end)
        at++;
    struct slice cell = slice_between(start, at);
    while (split->skips_spaces && slice_ends_with(cell, " "))
        cell.size--;
    array_push(&split->cells, cell);
    return at;
}

const char *csv_split_row(struct csv_split *split, const char *at, const char *end)
{
    split->has_quotes = split->has_doubled_quotes = split->is_in_quotes = false;
    for (split->cells.count = 0; split->cells.count <= LIMIT_DOCUMENT_VALUES; at++) {
        at = skip_spaces(split, at);
        at = *at == '"' ? take_quoted(split, at, end) : take_plain(split, at, end);
        if (*at != split->delimiter)
            break;
    }
    return at;
}

void csv_split_undouble(struct csv_split *split, char *text)
{
    for (size_t index = 0; split->has_doubled_quotes && index < split->cells.count; index++) {
        struct slice *cell = &split->cells.items[index];
        char *bytes = text + (cell->bytes - text);
        if (bytes == text || bytes[-1] != '"')
            continue;
        size_t size = 0;
        for (size_t i = 0; i < cell->size; i++) {
            bytes[size++] = bytes[i];
            i += bytes[i] == '"' && i + 1 < cell->size && bytes[i + 1] == '"';
        }
        cell->size = size;
    }
}
