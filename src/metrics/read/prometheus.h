/* Prometheus text 0.0.4 and OpenMetrics, read leniently: whatever the server or promtool accepts. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* One label of a sample, without quotes or escapes. It lasts as long as the sample. */
struct metric_label {
    const char *name;
    const char *value;
};

/* One line of the text. The parser owns it, and it lasts only for the call of the visitor. */
struct metric_sample {
    const char *name;
    const struct metric_label *labels;
    size_t label_count;
    double value;
};

typedef void prometheus_visitor(void *context, const struct metric_sample *sample);

/* Visits every sample that can be read. False, with the first bad line, if there are others too. */
bool prometheus_parse(struct slice text, prometheus_visitor *visit, void *context, struct error *err);

/* A line such as "# TYPE name counter". It points into the line. */
struct metric_comment {
    const char *keyword;
    const char *family; /* without quotes or escapes */
    const char *text;
};

/* Cuts up `line`. False if it is no such comment. */
bool prometheus_parse_comment(char *line, struct metric_comment *comment);

/* NULL if the label is absent or empty. */
const char *metric_sample_label(const struct metric_sample *sample, const char *name);
