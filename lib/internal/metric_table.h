/* The contents of a metric table, shared by the code that fills it and the code that lays it out. */
#pragma once

#include <laptime/metric_table.h>

/* One call of lap_metric_table_add. */
struct lap_metric_entry {
    char *text; /* owns the block that also holds `short_text` and `category` */
    const char *short_text;
    const char *category;
    double metric;
};

/* It owns its entries and its names. */
struct lap_metric_table {
    struct lap_metric_entry *entries;
    size_t count;
    size_t capacity;
    char *metric_name; /* NULL for the default */
    char *entry_name;  /* NULL for the default */
    unsigned show;     /* of enum lap_metric_show */
    size_t max_rows;
    size_t max_per_category;
    double proportion; /* of the total, past which a table ends */
};
