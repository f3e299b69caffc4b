/* XLA's metric table: a text report that splits a total among entries and their categories.
 *
 * A table copies every string that it is given, and belongs to one thread at a time. Control characters
 * in names are escaped in the report, which does not depend on the locale. */
#ifndef LAPTIME_METRIC_TABLE_H
#define LAPTIME_METRIC_TABLE_H

#include <laptime/laptime.h>

#include <stddef.h>

typedef struct lap_metric_table lap_metric_table;

/* The largest magnitude of a metric or a total. */
#define LAP_METRIC_MAX 1e100

enum lap_metric_show {
    LAP_METRIC_SHOW_CATEGORIES = 1, /* the table of categories, each with its largest entries */
    LAP_METRIC_SHOW_ENTRIES = 2,    /* the table of entries */
    LAP_METRIC_SHOW_ALL_ROWS = 4,   /* no limits */
};

/* An empty table that shows categories and entries; NULL if memory ran out. */
LAP_API lap_metric_table *lap_metric_table_new(void);

/* Takes NULL too. */
LAP_API void lap_metric_table_free(lap_metric_table *table);

/* `text` labels the entry in the table of entries, and `short_text` under its category. NULL is "". */
LAP_API lap_status lap_metric_table_add(lap_metric_table *table, const char *text, const char *short_text,
                                        const char *category, double metric);

/* Both names are plural. NULL or "" gives the default: "units" and "entries". */
LAP_API lap_status lap_metric_table_set_names(lap_metric_table *table, const char *metric_name,
                                              const char *entry_name);

/* `show` is any combination of enum lap_metric_show; with 0 the report has only its heading. */
LAP_API void lap_metric_table_set_show(lap_metric_table *table, unsigned show);

/* A table ends after `max_rows` rows (default 100, at least 1), or once its running sum is above
 * `proportion` of the total (0.99, above 0). A category lists `max_per_category` entries (5). */
LAP_API lap_status lap_metric_table_set_limits(lap_metric_table *table, size_t max_rows,
                                               size_t max_per_category, double proportion);

/* Stores the report in `*report`, which the caller passes to free(). What the entries lack of `total` is
 * shown as unaccounted for. */
LAP_API lap_status lap_metric_table_report(lap_metric_table *table, double total, char **report);

/* `line` has no newline, and is valid during the call. */
typedef void lap_line_logger(void *context, const char *line);

/* Passes the same report to `log` line by line, for loggers that cut long messages. */
LAP_API lap_status lap_metric_table_log(lap_metric_table *table, double total, lap_line_logger *log,
                                        void *context);

#endif
