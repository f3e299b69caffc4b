/* The contents of a metric table, shared by the code that fills it and the code that lays it out. */
#pragma once

#include <laptime/metric_table.h>

struct lap_metric_entry {
    char *text; /* owns the block that also holds the other two strings */
    const char *short_text;
    const char *category;
    double metric;
};

struct lap_metric_table {
    struct lap_metric_entry *entries;
    size_t count;
    size_t capacity;
    char *metric_name; /* NULL for the default */
    char *entry_name;
    unsigned show;
    size_t max_rows;
    size_t max_per_category;
    double proportion;
};
