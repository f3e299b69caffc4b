/* The top-down tree of one layer: the first that has work, among those chosen. */
#pragma once

#include "output/document.h"
#include "report/view.h"

/* Rows in the order of a walk, larger children first. */
view_maker view_tree;

/* The same without paths, and without the branches that are too narrow to draw. */
view_maker tree_view_for_flame;

/* Names the recordings that are not in the tree because it is the device's, and they have none. */
void tree_view_warn_of_other_layers(struct document *document, const struct summary *summary,
                                    const struct view_options *options);
