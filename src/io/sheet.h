/* A CSV file with a header, read as people save it: with commas, semicolons or tabs, any line ends, title
 * lines above the header, empty rows, and column names in any letter case. */
#pragma once

#include "base/error.h"
#include "base/text.h"

struct sheet_row {
    size_t line;
    size_t part;        /* how often the header was repeated above it, as when files are appended */
    const char **cells; /* as many as the header has; spaces are kept */
};

struct sheet {
    struct arena arena;
    char delimiter;
    text_list header; /* trimmed */
    ARRAY(struct sheet_row) rows;
};

enum { SHEET_NO_COLUMN = -1 };

/* `required` lists column names and ends with NULL. The header is the first row that has them all. */
bool sheet_has_header(struct slice head, const char *const *required);

/* Free the sheet whatever the result. */
bool sheet_read(struct sheet *sheet, struct slice text, const char *const *required, struct error *err);

int sheet_column(const struct sheet *sheet, const char *name);

/* "" for SHEET_NO_COLUMN. */
const char *sheet_cell(const struct sheet *sheet, size_t row, int column);

/* The column as one number for each row, NaN where the cell is empty; NULL on error. Decimal commas and
 * thousands separators are understood. A column that could be read both ways is refused. */
double *sheet_numbers(struct sheet *sheet, int column, struct error *err);

/* Removes a last row that is labelled "Total" or "Sum" and holds the sum of the `numbers` above it. */
void sheet_drop_total_row(struct sheet *sheet, const double *numbers);

void sheet_free(struct sheet *sheet);
