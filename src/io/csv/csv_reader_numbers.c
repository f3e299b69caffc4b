/* Numbers as spreadsheets write them. The decimal mark is decided once for a whole column. */
#include "io/csv/csv_reader.h"

#include "io/decimal.h"

#include <math.h>

enum { MAX_NUMBER_BYTES = 400 };
#define MINUS_SIGN "\u2212"
#define TOTAL_TOLERANCE 1e-6

/* The length of the thousands separator at `at`, if three digits and no more follow it; otherwise 0. */
static size_t separator_length(const char *at)
{
    static const char *const separators[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        size_t length = strlen(separators[i]);
        if (text_starts_with(at, separators[i]) && strspn(at + length, "0123456789") == 3)
            return length;
    }
    return 0;
}

/* False if the text is not a number under this decimal mark. */
static bool parse_number(const char *text, char decimal_mark, double *value)
{
    struct slice trimmed = slice_trim(slice_of(text));
    const char *at = trimmed.bytes;
    const char *end = at + trimmed.size;
    if (trimmed.size >= MAX_NUMBER_BYTES)
        return false;
    char plain[MAX_NUMBER_BYTES];
    char *out = plain;
    if (*at == '-' || *at == '+') {
        *out++ = *at++;
    } else if (text_starts_with(at, MINUS_SIGN)) {
        *out++ = '-';
        at += strlen(MINUS_SIGN);
    }

    size_t leading_digits = 0;
    while (is_digit(at[leading_digits]))
        leading_digits++;
    bool may_group = leading_digits >= 1 && leading_digits <= 3 && *at != '0';
    for (bool in_whole_part = true; at < end; at++) {
        if (in_whole_part && may_group && !is_digit(*at) && *at != decimal_mark)
            at += separator_length(at);
        in_whole_part = in_whole_part && is_digit(*at);
        /* strtod would take a point for the decimal mark, and 0x for hexadecimal. */
        if ((*at == '.' && decimal_mark != '.') || (*at | 0x20) == 'x')
            return false;
        *out++ = (char)(*at == decimal_mark ? '.' : *at);
    }
    if (trimmed.size == 0) {
        *value = NAN;
        return true;
    }
    *out = '\0';
    const char *rest = NULL;
    *value = decimal_parse(plain, &rest);
    return *rest == '\0';
}

/* The first row that is not a number under this mark, or the count of rows. */
static size_t parse_column(const struct csv_reader *csv, int column, char decimal_mark, double *values)
{
    size_t row = 0;
    while (row < csv->rows.count &&
           parse_number(csv_reader_cell(csv, row, column), decimal_mark, &values[row]))
        row++;
    return row;
}

static double *refuse(const struct csv_reader *csv, size_t row, int column, const char *problem,
                      struct error *err)
{
    error_format(err, "line %zu: %.40s \"%.60s\" %s", csv->rows.items[row].line, csv->header.items[column],
                 csv_reader_cell(csv, row, column), problem);
    return NULL;
}

double *csv_reader_numbers(struct csv_reader *csv, int column, struct error *err)
{
    size_t count = csv->rows.count;
    double *with_point = arena_new(&csv->arena, double, count);
    double *with_comma = arena_new(&csv->arena, double, count);
    size_t point_rows = parse_column(csv, column, '.', with_point);
    size_t comma_rows = parse_column(csv, column, ',', with_comma);
    if (point_rows < count && comma_rows < count)
        return refuse(csv, MAX(point_rows, comma_rows), column,
                      point_rows || comma_rows ? "is not a number like those above it" : "is not a number",
                      err);
    if (point_rows < count || comma_rows < count)
        return point_rows == count ? with_point : with_comma;

    /* Both readings parse. Spreadsheets use semicolons where the comma is the decimal mark, so the usual
     * reading stands unless it needs the other mark to separate thousands. */
    bool is_comma_usual = csv->delimiter == ';';
    for (size_t row = 0; row < count; row++) {
        if (strchr(csv_reader_cell(csv, row, column), is_comma_usual ? '.' : ','))
            return refuse(csv, row, column,
                          "could have decimals or thousands; save the file with commas between fields, "
                          "decimal points and no thousands separators",
                          err);
    }
    return is_comma_usual ? with_comma : with_point;
}

static bool is_labelled_total(const struct csv_reader *csv, size_t row)
{
    for (size_t i = 0; i < csv->header.count; i++) {
        const char *cell = csv_reader_cell(csv, row, (int)i);
        if (text_matches("*total", cell) || text_matches("total:", cell) || text_matches("sum", cell))
            return true;
    }
    return false;
}

void csv_reader_drop_total_row(struct csv_reader *csv, const double *numbers)
{
    if (csv->rows.count < 3)
        return;
    size_t last = csv->rows.count - 1;
    double sum = 0;
    for (size_t row = 0; row < last; row++)
        sum += numbers[row];
    if (is_labelled_total(csv, last) && fabs(numbers[last] - sum) <= TOTAL_TOLERANCE * fabs(sum))
        csv->rows.count--;
}
