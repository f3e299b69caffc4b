#include "io/csv/csv_reader.h"

#include "base/input_limits.h"
#include "io/csv/csv_split.h"
#include "io/csv/streamed_csv.h"

#include <strings.h>

enum { HEADER_SEARCH_BYTES = 64 * 1024 };

/* The state that lasts from row to row. */
struct parse {
    struct csv_reader *csv;
    const char *const *required;
    bool header_only; /* stop once the header is found */
    struct error *err;
    struct csv_split split;
    size_t row_line;   /* where the row being read starts */
    size_t part;       /* repeats of the header so far */
    size_t cell_count; /* in the whole file, for the limit */
    text_list cells;   /* of the row being read */
};

static const char *skip_to_word(const char *at)
{
    while (*at == ' ' || *at == '\t' || *at == '_' || *at == '-' || *at == '\xc2' || *at == '\xa0')
        at++;
    return at;
}

static bool is_same_letter(char a, char b)
{
    return a == b || (is_letter(a) && (a ^ b) == ('a' ^ 'A'));
}

/* "Short Text" is short_text. Every row is tried as a header, so this makes no call. */
static bool is_same_name(const char *a, const char *b)
{
    a = skip_to_word(a);
    b = skip_to_word(b);
    while (*a && is_same_letter(*a, *b)) {
        a = skip_to_word(a + 1);
        b = skip_to_word(b + 1);
    }
    return !*a && !*b;
}

static int find_name(const text_list *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++) {
        if (is_same_name(names->items[i], name))
            return (int)i;
    }
    return CSV_NO_COLUMN;
}

static bool is_header(const struct parse *parse)
{
    for (const char *const *name = parse->required; *name; name++) {
        if (find_name(&parse->cells, *name) == CSV_NO_COLUMN)
            return false;
    }
    return true;
}

static void take_header(struct parse *parse)
{
    struct csv_reader *csv = parse->csv;
    /* In a file typed with a space after each separator, that space is not data. */
    if (parse->cells.count > 1 && parse->cells.items[1][0] == ' ')
        parse->split.skips_spaces = true;
    array_for_each (cell, &parse->cells) {
        struct slice name = slice_trim(slice_of(*cell));
        array_push(&csv->header, arena_copy(&csv->arena, name.bytes, name.size));
    }
}

static bool check_repeated_header(struct parse *parse)
{
    const text_list *header = &parse->csv->header;
    bool is_same = parse->cells.count == header->count;
    for (size_t i = 0; is_same && i < header->count; i++)
        is_same = is_same_name(parse->cells.items[i], header->items[i]);
    parse->part++;
    if (!is_same)
        return error_set(parse->err, "line %zu is a second header, unlike the first", parse->row_line);
    return true;
}

static bool take_row(struct parse *parse)
{
    struct csv_reader *csv = parse->csv;
    if (parse->cells.count > csv->header.count)
        return error_set(parse->err,
                         "line %zu has %zu fields, but the header has %zu; quote a field that holds \"%c\"",
                         parse->row_line, parse->cells.count, csv->header.count, csv->delimiter);
    for (size_t i = 0; i < csv->header.count; i++)
        array_push(&csv->cells, i < parse->cells.count ? parse->cells.items[i] : "");
    array_push(&csv->rows, (struct csv_row){parse->row_line, parse->part});
    parse->cell_count += csv->header.count - parse->cells.count;
    return true;
}

/* Ends each cell of the row with a NUL, in `text`. */
static bool take_cells(struct parse *parse, char *text)
{
    parse->cell_count += parse->split.cells.count;
    if (parse->cell_count > LIMIT_DOCUMENT_VALUES)
        return error_set(parse->err, "more than the limit of %d values", LIMIT_DOCUMENT_VALUES);
    csv_split_undouble(&parse->split, text);
    parse->cells.count = 0;
    array_for_each (cell, &parse->split.cells) {
        if (cell->size > LIMIT_STRING_BYTES)
            return error_set(parse->err, "line %zu: a field is longer than the limit of %d MiB",
                             parse->row_line, LIMIT_STRING_BYTES / MIB);
        text[cell->bytes + cell->size - text] = '\0';
        array_push(&parse->cells, cell->bytes);
    }
    if (parse->split.is_in_quotes)
        return error_set(parse->err, "line %zu: a quote is never closed", parse->row_line);
    return true;
}

/* Whether the row being read stops before a column that the row above it fills. */
static bool is_short_of_last_row(const struct parse *parse)
{
    const struct csv_reader *csv = parse->csv;
    if (csv->rows.count == 0 || parse->cells.count == 0)
        return false;
    for (size_t i = parse->cells.count; i < csv->header.count; i++) {
        if (*csv_reader_cell(csv, csv->rows.count - 1, (int)i))
            return true;
    }
    return false;
}

static bool use_cells(struct parse *parse, bool is_unfinished)
{
    if (is_unfinished && is_short_of_last_row(parse))
        return error_set(parse->err, "the file is cut off at line %zu", parse->row_line);
    while (parse->cells.count > 0 && slice_trim(slice_of(*array_last(&parse->cells))).size == 0)
        parse->cells.count--;

    bool has_header = parse->csv->header.count > 0;
    if (!is_header(parse))
        return !has_header || parse->cells.count == 0 || take_row(parse);
    if (has_header)
        return check_repeated_header(parse);
    take_header(parse);
    return true;
}

/* The cells stay in a copy of the text. */
static bool parse_text(struct parse *parse, struct slice text)
{
    char *copy = arena_copy(&parse->csv->arena, text.bytes, text.size);
    const char *end = copy + text.size;
    parse->split.delimiter = parse->csv->delimiter;
    bool ok = true;
    for (const char *at = copy; ok && at < end && !(parse->header_only && parse->csv->header.count);) {
        const char *row_end = csv_split_row(&parse->split, at, end);
        size_t lines = 1;
        for (const char *c = at; parse->split.has_quotes && c < row_end; c++)
            lines += *c == '\n';
        bool is_empty = row_end == at;
        at = row_end + (row_end < end) + slice_starts_with(slice_between(row_end, end), "\r\n");
        ok = is_empty || (take_cells(parse, copy) && use_cells(parse, row_end == end));
        parse->row_line += lines;
    }
    array_free(&parse->split.cells);
    array_free(&parse->cells);
    return ok;
}

/* The delimiter under which the header appears, or NUL. */
static char find_delimiter(struct slice head, const char *const *required)
{
    head.size = MIN(head.size, HEADER_SEARCH_BYTES);
    for (const char *delimiter = ",;\t"; *delimiter; delimiter++) {
        struct csv_reader trial = {.delimiter = *delimiter};
        struct error ignored;
        parse_text(&(struct parse){&trial, required, .header_only = true, .err = &ignored}, head);
        bool found = trial.header.count > 0;
        csv_reader_free(&trial);
        if (found)
            return *delimiter;
    }
    return '\0';
}

static bool mentions_all(struct slice line, const char *const *names)
{
    while (*names && streamed_csv_header_has(line, *names))
        names++;
    return *names == NULL;
}

/* Like find_delimiter, but the header may follow a long log. That is then dropped from `text`, and its lines
 * are counted. Only lines that could be the header are parsed. */
static char find_header(struct slice *text, const char *const *required, size_t *log_lines)
{
    char delimiter = find_delimiter(*text, required);
    const char *end = text->bytes + text->size;
    const char *at = text->bytes;
    for (size_t count = 0; !delimiter && at < end; count++) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        struct slice line = slice_between(at, newline ? newline + 1 : end);
        if (line.size < HEADER_SEARCH_BYTES && mentions_all(line, required))
            delimiter = find_delimiter(line, required);
        if (delimiter) {
            *text = slice_between(at, end);
            *log_lines = count;
        }
        at += line.size;
    }
    return delimiter;
}

bool csv_reader_has_header(struct slice head, const char *const *required)
{
    return find_header(&head, required, &(size_t){0}) != '\0';
}

bool csv_reader_read(struct csv_reader *csv, struct slice text, const char *const *required,
                     struct error *err)
{
    size_t log_lines = 0;
    *csv = (struct csv_reader){.delimiter = find_header(&text, required, &log_lines)};
    if (csv->delimiter)
        return parse_text(&(struct parse){csv, required, .row_line = log_lines + 1, .err = err}, text);

    buffer names = {0};
    for (const char *const *name = required; *name; name++)
        buffer_printf(&names, "%s\"%s\"", name == required ? "" : ", ", *name);
    return error_foreign(err, "no CSV header with the columns %s", buffer_finish(&names, &csv->arena));
}

int csv_reader_column(const struct csv_reader *csv, const char *name)
{
    return find_name(&csv->header, name);
}

const char *csv_reader_cell(const struct csv_reader *csv, size_t row, int column)
{
    if (column == CSV_NO_COLUMN)
        return "";
    return csv->cells.items[row * csv->header.count + (size_t)column];
}

void csv_reader_free(struct csv_reader *csv)
{
    arena_free(&csv->arena);
    array_free(&csv->header);
    array_free(&csv->rows);
    array_free(&csv->cells);
}
