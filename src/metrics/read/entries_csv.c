#include "metrics/read/entries_csv.h"

#include "io/csv/csv_reader.h"
#include "io/sniff.h"

#include <laptime/metric_table.h>

#include <math.h>

static const char *const required[] = {"text", "metric", NULL};

static enum likeness entries_csv_sniff(struct slice head)
{
    return csv_reader_has_header(head, required) ? CERTAIN : UNLIKE;
}

static bool add_entries(struct csv_reader *csv, struct entries *entries, struct error *err)
{
    const double *metrics = csv_reader_numbers(csv, csv_reader_column(csv, "metric"), err);
    if (!metrics)
        return false;
    csv_reader_drop_total_row(csv, metrics);
    for (size_t row = 0; row < csv->rows.count; row++) {
        if (!(fabs(metrics[row]) <= LAP_METRIC_MAX))
            return error_set(err, "line %zu: the metric is missing, or is not a number up to 1e100",
                             csv->rows.items[row].line);
    }

    int text = csv_reader_column(csv, "text");
    int short_text = csv_reader_column(csv, "short_text");
    int category = csv_reader_column(csv, "category");
    if (short_text == CSV_NO_COLUMN)
        short_text = text;
    for (size_t row = 0; row < csv->rows.count; row++)
        array_push(&entries->list,
                   (struct entry){arena_strdup(&entries->arena, csv_reader_cell(csv, row, text)),
                                  arena_strdup(&entries->arena, csv_reader_cell(csv, row, short_text)),
                                  arena_strdup(&entries->arena, csv_reader_cell(csv, row, category)),
                                  metrics[row]});
    return true;
}

bool entries_csv_read(struct stream *stream, struct entries *entries, struct error *err)
{
    struct csv_reader csv = {0};
    bool ok = stream_fill_all(stream, err) && csv_reader_read(&csv, stream_window(stream), required, err) &&
              add_entries(&csv, entries, err);
    csv_reader_free(&csv);
    return ok;
}

const struct format_id entries_csv_id = {"entries", entries_csv_sniff};
