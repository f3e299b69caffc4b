/* The rows of a CSV file of any size that a profiler wrote, one at a time, in a stream's window. It may have
 * been saved again with semicolons or tabs, other quotes and other line ends. */
#pragma once

#include "io/csv/csv_split.h"
#include "io/stream.h"

/* Set `stream` and `err`, which are borrowed, and zero the rest. Free `split.cells`. */
struct streamed_csv {
    struct stream *stream;
    struct error *err;
    struct csv_split split; /* its cells are those of the current row, and last until the next */
    int64_t offset;         /* of the current row in the file */
    bool is_unfinished;     /* nothing ends the current row, so it may be cut */
    bool has_failed;
};

enum { STREAMED_CSV_NO_COLUMN = -1 };

/* The first line of `head` that holds both names; or empty. */
struct slice streamed_csv_find_header(struct slice head, const char *name, const char *other_name);

/* Drops all before `header`, which lies in the window, and makes it the current row. */
bool streamed_csv_start(struct streamed_csv *csv, struct slice header);

/* False at the end, and if it has failed. A line of empty cells is no row. */
bool streamed_csv_next(struct streamed_csv *csv);

/* Where the current row has this text, or STREAMED_CSV_NO_COLUMN. */
int streamed_csv_column(const struct streamed_csv *csv, const char *name);

/* Empty if the row has no such column. */
static inline struct slice streamed_csv_cell(const struct streamed_csv *csv, int column)
{
    return (size_t)column < csv->split.cells.count ? csv->split.cells.items[column] : slice_of("");
}

/* Whether the text of a header holds the name, in any letter case. */
bool streamed_csv_header_has(struct slice header, const char *name);
