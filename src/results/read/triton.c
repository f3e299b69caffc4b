/* Triton's perf_report: a CSV of the x columns, and then a column for each provider. Newer versions put the
 * unit after each provider, in parentheses; older ones give none. */
#include "io/csv/csv_reader.h"
#include "io/lines.h"
#include "results/read/metric_units.h"
#include "results/read/names.h"
#include "results/read/reader.h"

enum { SNIFFED_ROWS = 20, USUAL_DECIMALS = 6 };

/* Whichever ends the heading's first cell, or NUL. */
static char delimiter_of(const char *heading)
{
    return heading[strcspn(heading, ",;\t")];
}

static struct slice unquoted(struct slice cell)
{
    cell = slice_trim(cell);
    if (cell.size >= 2 && cell.bytes[0] == '"' && cell.bytes[cell.size - 1] == '"')
        return (struct slice){cell.bytes + 1, cell.size - 2};
    return cell;
}

static struct slice first_cell(const char *line, char delimiter)
{
    return unquoted((struct slice){line, strcspn(line, (char[]){delimiter, '\r', '\n', '\0'})});
}

/* The last cell with a figure. A provider that could not run leaves its cell empty, or infinite. */
static struct slice last_figure(const char *line, char delimiter)
{
    const char *end = line + strlen(line);
    for (const char *mark; (mark = memrchr(line, delimiter, (size_t)(end - line))) != NULL; end = mark) {
        struct slice cell = unquoted(slice_between(mark + 1, end));
        if (cell.size && !slice_ends_with(cell, "inf"))
            return cell;
    }
    return slice_of("");
}

/* The digits after the decimal mark, or -1 if the cell is no plain number. */
static int decimals_of(struct slice cell)
{
    size_t whole = MIN(strspn(cell.bytes, "-0123456789"), cell.size);
    if (whole == cell.size)
        return whole ? 0 : -1;
    bool has_mark = cell.bytes[whole] == '.' || cell.bytes[whole] == ',';
    size_t decimals = cell.size - whole - 1;
    return has_mark && strspn(cell.bytes + whole + 1, "0123456789") >= decimals ? (int)decimals : -1;
}

/* Triton writes even a whole x as a decimal, with the precision of the figures. */
static bool is_usual_row(struct slice x, struct slice figure)
{
    int decimals = decimals_of(figure);
    if (decimals > 0 && decimals_of(x) == decimals)
        return strspn(x.bytes + x.size - decimals, "0") >= (size_t)decimals;
    return decimals == USUAL_DECIMALS && decimals_of(x) <= 0 && x.size && is_digit(*x.bytes);
}

/* Nothing in the file names its maker, so any other format comes first. A spreadsheet drops the zeros that
 * tell it, and then only a provider called Triton does. */
static enum likeness triton_sniff(struct slice head)
{
    struct lines lines = {head};
    const char *line = lines_next(&lines);
    char delimiter = line ? delimiter_of(line) : '\0';
    bool is_alike = delimiter && is_letter(line[*line == '"']);
    bool names_triton = is_alike && text_matches("*triton*", strchr(line, delimiter));
    size_t rows = 0;
    while (is_alike && rows < SNIFFED_ROWS && (line = lines_next(&lines)) != NULL) {
        struct slice x = first_cell(line, delimiter);
        struct slice figure = last_figure(line, delimiter);
        if (strchr(line, delimiter) ? figure.size == 0 : x.size == 0)
            continue;
        is_alike =
            is_usual_row(x, figure) || (names_triton && decimals_of(x) >= 0 && decimals_of(figure) >= 0);
        rows++;
    }
    array_free(&lines.line);
    return is_alike && rows ? POSSIBLE : UNLIKE;
}

/* The file's cells, and each column as numbers. It owns only `csv`, in whose arena the rest lives. */
struct sheet {
    struct csv_reader csv;
    const double **columns; /* NULL for one that holds words */
    size_t x_count;
};

static double number_at(const struct sheet *sheet, size_t row, size_t column)
{
    return sheet->columns[column] ? sheet->columns[column][row] : NAN;
}

/* An x is a size, a flag or a word, and a measurement has a fraction somewhere. */
static bool is_x_column(const struct sheet *sheet, size_t column)
{
    const struct csv_reader *csv = &sheet->csv;
    bool has_any = false;
    for (size_t row = 0; row < csv->rows.count; row++) {
        const char *cell = csv_reader_cell(csv, row, (int)column);
        double value = sheet->columns[column] ? sheet->columns[column][row] : lines_number(cell);
        if (isfinite(value) && value != floor(value))
            return false;
        has_any = has_any || *cell;
    }
    const char *heading = csv->header.items[column];
    return has_any && !slice_ends_with(slice_of(heading), ")") && !text_matches("triton", heading);
}

static void read_cell(struct results *results, struct sheet *sheet, size_t row, size_t column)
{
    struct csv_reader *csv = &sheet->csv;
    const char *heading = csv->header.items[column];
    const char *open = slice_ends_with(slice_of(heading), ")") ? strrchr(heading, '(') : NULL;
    /* The parentheses of "Triton (FP16)" are part of the provider's name. */
    const char *unit = open ? arena_copy(&csv->arena, open + 1, strlen(open) - 2) : "";
    struct slice provider = slice_of(heading);
    if (metric_direction_of(unit) != METRIC_NO_DIRECTION)
        provider = slice_trim(slice_between(heading, open));
    else
        unit = results->assumed_unit ? results->assumed_unit : "";

    buffer name = {0};
    buffer_append(&name, provider.bytes, provider.size);
    for (size_t x = 0; x < sheet->x_count; x++) {
        if (isfinite(number_at(sheet, row, x)))
            buffer_printf(&name, "/%s=%.15g", csv->header.items[x], number_at(sheet, row, x));
        else
            buffer_printf(&name, "/%s=%s", csv->header.items[x], csv_reader_cell(csv, row, (int)x));
    }
    struct benchmark *benchmark = results_distinct_benchmark(results, buffer_text(&name));
    array_free(&name);
    results_split_name(results, benchmark, '=', 0);
    struct metric metric = {.flags = METRIC_MAIN};
    double scale = metric_take_unit(&csv->arena, &metric, unit);
    results_add_sample(results, benchmark, metric, scale * number_at(sheet, row, column));
}

static bool read_columns(struct sheet *sheet, struct error *err)
{
    struct csv_reader *csv = &sheet->csv;
    sheet->columns = arena_new(&csv->arena, const double *, csv->header.count);
    for (size_t column = 0; column < csv->header.count; column++) {
        sheet->columns[column] = csv_reader_numbers(csv, (int)column, err);
        bool may_be_x = column == sheet->x_count && column + 1 < csv->header.count;
        if (column == 0 || (may_be_x && is_x_column(sheet, column)))
            sheet->x_count++;
        else if (!sheet->columns[column])
            return false;
    }
    return true;
}

static bool triton_read(struct slice text, const struct source *source, struct results *results,
                        struct error *err)
{
    struct slice first = first_cell(text.bytes, delimiter_of(text.bytes));
    const char *required[] = {arena_copy(&results->arena, first.bytes, first.size), NULL};
    struct sheet sheet = {0};
    bool ok = csv_reader_read(&sheet.csv, text, required, err) && read_columns(&sheet, err);
    results_set_suite_from_path(results, source->relative_path);
    for (size_t row = 0; ok && row < sheet.csv.rows.count; row++) {
        for (size_t column = sheet.x_count; column < sheet.csv.header.count; column++)
            read_cell(results, &sheet, row, column);
    }
    csv_reader_free(&sheet.csv);
    return ok;
}

const struct results_reader triton_reader = {{"triton", triton_sniff}, .read_text = triton_read};
