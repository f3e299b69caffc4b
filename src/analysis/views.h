/* The tables of `laptime report`. The summary's recordings must be sorted, and it must outlive the
 * document. */
#pragma once

#include "analysis/ranking.h"
#include "core/document.h"

struct view_options {
    unsigned layers;    /* a bit for each layer to show */
    bool is_for_people; /* then each layer gets a table of its own, and long tables are cut */
    bool shows_all;     /* cuts nothing, and keeps the waits of idle threads */
    bool keeps_full_names;
};

struct view {
    const char *name;
    const char *help;
    void (*add)(struct document *document, const struct summary *summary, const struct view_options *options);
};

/* For the overview: a table that gives up rows to fit the screen, with `heading` over the names. */
void view_add_fitted(struct document *document, struct table *table, const char *heading, int weight,
                     const struct view_options *options);

/* Ends with a view that has no name. */
extern const struct view views[];
