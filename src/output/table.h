/* Typed columns over rows: all that renderers see. A row is any struct, and a column says where in it the
 * value lies, so a new column is one field and one line. Everything lives in the document's arena. */
#pragma once

#include "base/arena.h"
#include "base/no_value.h"

#include <stdbool.h>

/* Each unit fixes the type of the field, and the value that means "none". */
enum unit {
    UNIT_TEXT,      /* const char *; NULL */
    UNIT_NAME,      /* struct name */
    UNIT_BOOL,      /* bool */
    UNIT_ID,        /* int64_t; NO_VALUE */
    UNIT_COUNT,     /* int64_t; NO_VALUE */
    UNIT_NS,        /* int64_t; NO_VALUE */
    UNIT_NS_CHANGE, /* int64_t, shown with its sign; NO_VALUE */
    UNIT_MEMORY,    /* int64_t, in bytes; NO_VALUE */
    UNIT_SHARE,     /* double, a fraction of 1; NaN */
    UNIT_REAL,      /* double; NaN */
    UNIT_FIGURE,    /* struct figure */
    UNIT_STATUS,    /* struct status */
    UNIT_BAR,       /* double, drawn as a length; for people only */
    UNIT_PARTS,     /* struct parts; for people only */
};

/* Programs get the whole name, and people the label where there is one. */
struct name {
    const char *whole;
    const char *label;
};

/* A number whose unit varies from row to row. Programs get the value, NaN for none, and people the label. */
struct figure {
    double value;
    const char *label;
};

enum tone { TONE_PLAIN, TONE_STRONG, TONE_QUIET, TONE_GOOD, TONE_BAD, TONE_DOUBTFUL };

/* A word such as a verdict, and the tone in which people see it. */
struct status {
    const char *word;
    enum tone tone;
};

enum { MAX_PARTS = 4 };

/* The largest parts of a row's time. A renderer shows as many as fit. */
struct parts {
    size_t count;
    struct part {
        const char *label;
        int64_t ns;
    } items[MAX_PARTS];
};

enum column_flag {
    COLUMN_KEY = 1,         /* names the row: --filter reads it */
    COLUMN_DETAIL = 2,      /* people see it only if they ask */
    COLUMN_ADDS = 4,        /* the row that stands for hidden rows holds their sum */
    COLUMN_RUNNING = 8,     /* a running sum: the row that stands for hidden rows holds their last value */
    COLUMN_FOR_PEOPLE = 16, /* programs do not get it */
};

/* One column of a table. COLUMN makes it, usually in a static array that table_new copies. */
struct column {
    const char *name;    /* for programs, --cols and --sort */
    const char *heading; /* for people */
    enum unit unit;
    size_t offset;  /* of the field in a row */
    unsigned flags; /* of enum column_flag */
    int expendable; /* on a narrow screen the highest goes first; 0 never does */
};

#define COLUMN(row_type, field, heading_, unit_, ...)                                                        \
    {                                                                                                        \
        .name = #field, .heading = heading_, .unit = unit_, .offset = offsetof(row_type, field), __VA_ARGS__ \
    }

/* table_new makes it, and its maker may then set the fields for people. It owns its columns and its list of
 * rows, so --cols and --sort can change those, and borrows the rows themselves. */
struct table {
    const char *name;  /* its key in JSON */
    const char *title; /* for people, or NULL */
    struct column *columns;
    size_t column_count;
    size_t row_size; /* in bytes */
    const void **rows;
    size_t row_count;
    size_t shown_count; /* later rows are hidden, and people get one row that stands for them */
    const char *fold;   /* where the format can, the table is folded away behind these words */
    bool is_never_cut;  /* it has chosen its rows for people already */
    int fit_weight;     /* above 0 if rows may be hidden to fit a screen; its claim on the lines */
};

/* A table of all `row_count` rows of the array `rows`, which it does not copy. */
struct table *table_new(struct arena *arena, const char *name, const struct column *columns,
                        size_t column_count, const void *rows, size_t row_count, size_t row_size);
#define table_of(arena, name, columns, rows, row_count) \
    table_new(arena, name, columns, COUNT_OF(columns), rows, row_count, sizeof *(rows))

/* Adds the rows of `more`, which has the same columns. */
void table_append(struct arena *arena, struct table *table, const struct table *more);

/* People then see this column only if they ask. */
void table_hide_column(struct table *table, const char *name);

/* People then see a column that has no value only if they ask. Returns the table. */
struct table *table_hide_empty(struct table *table);

/* NULL if the table has no such column. */
const struct column *table_column(const struct table *table, const char *name);

/* The row that stands for the hidden ones, or NULL if there are none. */
const void *table_rest_row(struct arena *arena, const struct table *table);

/* A value without its unit, for sorting and for programs. */
struct value {
    enum { VALUE_NONE, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT } type;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

struct value column_value(const struct column *column, const void *row);

/* The value as a double; NaN if it is missing or is text. */
double column_number(const struct column *column, const void *row);

static inline const void *column_field(const struct column *column, const void *row)
{
    return (const char *)row + column->offset;
}

static inline bool column_is_for_people(const struct column *column)
{
    return column->unit == UNIT_BAR || column->unit == UNIT_PARTS || column->flags & COLUMN_FOR_PEOPLE;
}

static inline bool column_is_text(const struct column *column)
{
    return column->unit == UNIT_TEXT || column->unit == UNIT_NAME || column->unit == UNIT_STATUS;
}

/* In powers of 1,000, as "1.20 GFLOP". */
struct figure scaled_figure(struct arena *arena, double value, const char *unit);
