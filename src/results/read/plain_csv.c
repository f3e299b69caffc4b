/* A CSV for any other harness: name and value, and optionally unit, metric, better, run, error and optional.
 */
#include "base/sort.h"
#include "io/csv/csv_reader.h"
#include "results/read/metric_units.h"
#include "results/read/names.h"
#include "results/read/reader.h"

static const char *const required[] = {"name", "value", NULL};

/* What a row's name, metric, unit and direction mean. Most rows repeat those of another. */
struct meaning {
    struct benchmark *benchmark;
    struct metric metric;
    double scale; /* to base units */
};

struct reader {
    struct csv_reader csv;
    struct results *results;
    struct {
        int name, value, unit, metric, better, run, error, optional;
    } columns;                      /* each is an index, or CSV_NO_COLUMN */
    struct pool meaning_keys;       /* the cells that say so, each with its NUL */
    ARRAY(struct meaning) meanings; /* by id in `meaning_keys` */
    buffer key;
};

static enum likeness plain_csv_sniff(struct slice head)
{
    return csv_reader_has_header(head, required) ? CERTAIN : UNLIKE;
}

static const char *cell(struct reader *reader, size_t row, int column)
{
    struct slice text = slice_trim(slice_of(csv_reader_cell(&reader->csv, row, column)));
    return text.bytes[text.size] ? arena_copy(&reader->csv.arena, text.bytes, text.size) : text.bytes;
}

static bool read_direction(const char *word, struct metric *metric, struct error *err)
{
    static const char *const higher[] = {"high*", "more", "bigger", "larger", "up"};
    static const char *const lower[] = {"low*", "less", "smaller", "down"};
    if (text_matches_any(higher, COUNT_OF(higher), word))
        metric_set_direction(metric, true);
    else if (text_matches_any(lower, COUNT_OF(lower), word))
        metric_set_direction(metric, false);
    else if (*word)
        return error_set(err, "better is \"%.40s\", not lower or higher", word);
    return true;
}

static bool find_meaning(struct reader *reader, size_t row, struct meaning *meaning, struct error *err)
{
    struct results *results = reader->results;
    const char *name = cell(reader, row, reader->columns.name);
    if (!*name)
        return error_set(err, "the name is missing");
    struct metric metric = {cell(reader, row, reader->columns.metric)};
    if (!text_matches("yes", cell(reader, row, reader->columns.optional)))
        metric.flags = METRIC_MAIN;
    const char *unit = cell(reader, row, reader->columns.unit);
    if (!*unit && results->assumed_unit)
        unit = results->assumed_unit;
    bool is_bare = !*unit && !*metric.name;
    double scale = metric_take_unit(&reader->csv.arena, &metric, unit);
    /* The format defines a value that says nothing of itself as a cost. */
    if (is_bare)
        metric_set_direction(&metric, false);
    if (!read_direction(cell(reader, row, reader->columns.better), &metric, err))
        return false;

    struct benchmark *benchmark = results_benchmark(results, name);
    results_split_name(results, benchmark, '=', 0);
    const struct metric *first = &results_series(results, benchmark, metric)->metric;
    if (!text_is(first->unit, metric.unit) || first->flags != metric.flags)
        return error_set(err,
                         "%.60s had another unit or direction for %.40s before; give each its own metric",
                         name, metric.name);
    *meaning = (struct meaning){benchmark, metric, scale};
    return true;
}

static uint32_t meaning_id(struct reader *reader, size_t row)
{
    const int columns[] = {reader->columns.name, reader->columns.metric, reader->columns.unit,
                           reader->columns.better, reader->columns.optional};
    reader->key.count = 0;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (columns[i] == CSV_NO_COLUMN)
            continue;
        const char *text = csv_reader_cell(&reader->csv, row, columns[i]);
        buffer_append(&reader->key, text, strlen(text) + 1);
    }
    return pool_intern(&reader->meaning_keys, reader->key.items, reader->key.count);
}

static bool read_row(struct reader *reader, size_t row, double value, struct error *err)
{
    uint32_t id = meaning_id(reader, row);
    array_extend(&reader->meanings, (size_t)id + 1);
    struct meaning *meaning = &reader->meanings.items[id];
    if (!meaning->benchmark && !find_meaning(reader, row, meaning, err))
        return false;
    const char *error =
        reader->columns.error == CSV_NO_COLUMN ? "" : cell(reader, row, reader->columns.error);
    if (*error)
        results_fail(reader->results, meaning->benchmark, error);
    else if (isnan(value) && !*cell(reader, row, reader->columns.value))
        return error_set(err, "the value is missing");
    else
        results_add_sample(reader->results, meaning->benchmark, meaning->metric, value * meaning->scale);
    return true;
}

/* A row of the file, and the id of its run. */
struct placed_row {
    uint32_t run;
    uint32_t row;
};

static bool has_earlier_run(const void *left, const void *right)
{
    return ((const struct placed_row *)left)->run < ((const struct placed_row *)right)->run;
}

static bool starts_run(const struct reader *reader, size_t row)
{
    const struct csv_reader *csv = &reader->csv;
    return row == 0 || csv->rows.items[row].part != csv->rows.items[row - 1].part ||
           !text_is(csv_reader_cell(csv, row, reader->columns.run),
                    csv_reader_cell(csv, row - 1, reader->columns.run));
}

/* A file may mix its runs in any order, and results grow quickly only in the order of runs. */
static const struct placed_row *order_by_run(struct reader *reader)
{
    struct csv_reader *csv = &reader->csv;
    struct placed_row *rows = arena_new(&csv->arena, struct placed_row, csv->rows.count);
    for (uint32_t row = 0; row < csv->rows.count; row++) {
        if (starts_run(reader, row)) {
            const char *run = cell(reader, row, reader->columns.run);
            results_begin_run(reader->results, arena_printf(&csv->arena, "%zu%s%s", csv->rows.items[row].part,
                                                            *run ? "." : "", run));
        }
        rows[row] = (struct placed_row){reader->results->run, row};
    }
    sort_stably(rows, csv->rows.count, sizeof *rows, has_earlier_run);
    return rows;
}

static bool read_rows(struct reader *reader, struct error *err)
{
    struct csv_reader *csv = &reader->csv;
    reader->columns.value = csv_reader_column(csv, "value");
    const double *values = csv_reader_numbers(csv, reader->columns.value, err);
    if (!values)
        return false;
    csv_reader_drop_total_row(csv, values);
    reader->columns.name = csv_reader_column(csv, "name");
    reader->columns.unit = csv_reader_column(csv, "unit");
    reader->columns.metric = csv_reader_column(csv, "metric");
    reader->columns.better = csv_reader_column(csv, "better");
    reader->columns.run = csv_reader_column(csv, "run");
    reader->columns.optional = csv_reader_column(csv, "optional");
    reader->columns.error = csv_reader_column(csv, "error");
    const struct placed_row *order = order_by_run(reader);
    for (size_t i = 0; i < csv->rows.count; i++) {
        size_t row = order[i].row;
        reader->results->run = order[i].run;
        if (!read_row(reader, row, values[row], err))
            return error_wrap(err, "line %zu", csv->rows.items[row].line);
    }
    return true;
}

static bool plain_csv_read(struct slice text, const struct source *source, struct results *results,
                           struct error *err)
{
    (void)source;
    struct reader reader = {.results = results};
    bool ok = csv_reader_read(&reader.csv, text, required, err) && read_rows(&reader, err);
    csv_reader_free(&reader.csv);
    pool_free(&reader.meaning_keys);
    array_free(&reader.meanings);
    array_free(&reader.key);
    return ok;
}

const struct results_reader plain_csv_reader = {{"csv", plain_csv_sniff}, .read_text = plain_csv_read};
