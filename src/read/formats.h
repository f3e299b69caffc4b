/* The formats that laptime reads, recognised by content and never by a file's name. */
#pragma once

#include "core/entries.h"
#include "core/results.h"
#include "core/summary.h"
#include "core/trace.h"
#include "io/stream.h"

struct json_object;

enum likeness { UNLIKE, POSSIBLE, CERTAIN };

/* Where benchmark results come from. */
struct source {
    const char *path;
    const char *relative_path; /* within the folder that was given; NULL for a file that was named itself */
    size_t document_index;
};

/* A format has one of the read functions. Those that take a stream consume it from its first window. */
struct format {
    const char *name;
    enum likeness (*sniff)(struct slice head);
    bool (*read_trace)(struct stream *stream, struct trace *trace, struct error *err);
    bool (*read_entries)(struct stream *stream, struct entries *entries, struct error *err);
    bool (*read_document)(struct json_object *document, const struct source *source, struct results *results,
                          struct error *err);
    bool (*read_text)(struct slice text, const struct source *source, struct results *results,
                      struct error *err);
    /* Three formats have no such function, since their files depend on each other. */
    bool is_summary;
    bool is_scrape;
    bool is_mediapipe;
};

static inline bool format_has_results(const struct format *format)
{
    return format->read_document || format->read_text;
}

/* Opens `path` and recognises it, unless `*format` is set already. Close the stream whatever the result. */
bool format_open(struct stream *stream, const char *path, const struct format **format,
                 struct progress *progress, struct error *err);

/* Adds the stream's results as one more file. `relative_path` is as in struct source. */
bool format_read_results(const struct format *format, struct stream *stream, const char *relative_path,
                         struct results *results, struct error *err);

/* Merges a saved summary into `into`, as summary_decode does. */
bool format_read_summary(struct stream *stream, int64_t order, struct summary *into, struct error *err);

/* For --input-format. NULL on error. */
const struct format *format_named(const char *name, struct error *err);
