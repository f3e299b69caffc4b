/* Cuts CSV text into cells, a row at a time and in place. */
#pragma once

#include "base/text.h"

/* Set `delimiter` and zero the rest. Free `cells`. */
struct csv_split {
    char delimiter;
    bool skips_spaces;         /* around a cell, as in a file that was typed with one after each delimiter */
    ARRAY(struct slice) cells; /* of the last row, without their quotes */
    bool has_quotes;           /* some cell of that row is quoted, so it may hold line ends */
    bool has_doubled_quotes;
    bool is_in_quotes; /* the text ended within a quoted cell */
};

static inline bool csv_is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

/* Finds the cells of the row at `at`, and returns where it ends: at a line end, or at `end`, where a NUL must
 * stand. It stops early once there are more than LIMIT_DOCUMENT_VALUES cells. */
const char *csv_split_row(struct csv_split *split, const char *at, const char *end);

/* Makes each doubled quote of that row a single one, in `text`, which holds the row. */
void csv_split_undouble(struct csv_split *split, char *text);
