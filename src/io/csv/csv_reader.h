/* A CSV file with a header, read as people save it: with commas, semicolons or tabs, any line ends, title
 * lines above the header, empty rows, and column names in any letter case. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* One row of data. */
struct csv_row {
    size_t line; /* where it starts in the file, from 1 */
    size_t part; /* how often the header was repeated above it, as when files are appended */
};

/* A whole file. csv_reader_read fills it, and all its text lives in its own arena. */
struct csv_reader {
    struct arena arena;
    char delimiter;
    text_list header; /* trimmed */
    ARRAY(struct csv_row) rows;
    text_list cells; /* row after row, each as long as the header; spaces are kept */
};

enum { CSV_NO_COLUMN = -1 };

/* Whether a file that starts with `head` has a header: a row with all the names in `required`, which ends
 * with NULL. */
bool csv_reader_has_header(struct slice head, const char *const *required);

/* Reads the rows below the first such header. Free the reader whatever the result. */
bool csv_reader_read(struct csv_reader *csv, struct slice text, const char *const *required,
                     struct error *err);

/* The column's index, or CSV_NO_COLUMN. Letter case, spaces, hyphens and underscores do not count. */
int csv_reader_column(const struct csv_reader *csv, const char *name);

/* "" for CSV_NO_COLUMN. */
const char *csv_reader_cell(const struct csv_reader *csv, size_t row, int column);

/* The column as one number for each row, NaN where the cell is empty; NULL on error. Decimal commas and
 * thousands separators are understood. A column that could be read both ways is refused. */
double *csv_reader_numbers(struct csv_reader *csv, int column, struct error *err);

/* Removes a last row that is labelled "Total" or "Sum" and holds the sum of the `numbers` above it. */
void csv_reader_drop_total_row(struct csv_reader *csv, const double *numbers);

void csv_reader_free(struct csv_reader *csv);
