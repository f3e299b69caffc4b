/* The formats that laptime reads, recognised by content and never by a file's name. */
#pragma once

#include "core/entries.h"
#include "core/trace.h"
#include "io/stream.h"

enum likeness { UNLIKE, POSSIBLE, CERTAIN };

/* A format has one of the read functions. Each consumes the stream from its first window. */
struct format {
    const char *name;
    enum likeness (*sniff)(struct slice head);
    bool (*read_trace)(struct stream *stream, struct trace *trace, struct error *err);
    bool (*read_entries)(struct stream *stream, struct entries *entries, struct error *err);
};

/* For --input-format. NULL on error. */
const struct format *format_named(const char *name, struct error *err);

/* The format of a freshly opened stream. NULL, with a foreign error, if there is none. */
const struct format *format_detect(const struct stream *stream, struct error *err);
