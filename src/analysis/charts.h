/* Which charts each verb's page gets. Call these once the tables are in the document. */
#pragma once

#include "core/comparison.h"
#include "core/document.h"
#include "core/levels.h"
#include "core/summary.h"

struct view_options;

void charts_of_report(struct document *document, const struct summary *summary,
                      const struct view_options *options);
void charts_of_comparison(struct document *document, const struct comparison *comparison);
void charts_of_load(struct document *document, const struct load_report *report);
