/* The entries of a metric table as CSV: text and metric, and optionally short_text and category. */
#pragma once

#include "read/formats.h"

enum likeness entries_csv_sniff(struct slice head);

/* Appends to `entries`. */
bool entries_csv_read(struct stream *stream, struct entries *entries, struct error *err);
