/* The interface of a reader of benchmark results. Each reader is defined in its own file, and has a row in
 * input/formats.c. docs/harnesses.md says what each takes from its file. */
#pragma once

#include "io/sniff.h"
#include "io/stream.h"
#include "results/results.h"

struct json_object;

/* The metrics of a time and of a rate. */
#define SECONDS(name, flags) ((struct metric){name, "s", flags})
#define PER_SECOND(name, flags) ((struct metric){name, "1/s", METRIC_HIGHER_IS_BETTER | (flags)})

/* Where benchmark results come from. results_read fills it, and it lasts for one call of a reader. */
struct source {
    const char *path;
    const char *relative_path; /* within the folder that was given; NULL for a file that was named itself */
    size_t document_index;     /* which of the file's JSON documents is being read, from 0 */
};

/* A format sets one of the three functions. `read_document` gets each JSON document of the file, and each is
 * one run unless the reader begins others. `read_text` gets the whole file. `walk_document` is
 * `read_document` for the cursor of io/json.h. */
struct results_reader {
    struct format_id id;
    bool (*read_document)(struct json_object *document, const struct source *source, struct results *results,
                          struct error *err);
    bool (*read_text)(struct slice text, const struct source *source, struct results *results,
                      struct error *err);
    bool (*walk_document)(struct slice document, const struct source *source, struct results *results,
                          struct error *err);
};

/* Adds the stream's results as one more file. `relative_path` is as in struct source. */
bool results_read(const struct results_reader *reader, struct stream *stream, const char *relative_path,
                  struct results *results, struct error *err);
