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
    bool has_choices; /* of rows or columns, so people want tables rather than prose */
};

typedef struct table *view_maker(struct arena *arena, const struct summary *summary,
                                 const struct view_options *options);

/* It has either `make` and a title, or `add`. */
struct view {
    const char *name;
    const char *help;
    view_maker *make;
    const char *title;
    const char *if_empty; /* what people can do about a table with no rows */
    void (*add)(struct document *document, const struct summary *summary, const struct view_options *options);
    bool is_on_demand; /* its data is gathered only if it is asked for */
};

void view_add(struct document *document, const struct view *view, const struct summary *summary,
              const struct view_options *options);

/* For the overview: a table that gives up rows to fit the screen, with `heading` over the names. */
void view_add_fitted(struct document *document, struct table *table, const char *heading, int weight,
                     const struct view_options *options);

/* Ends with a view that has no name. */
extern const struct view views[];
