/* An output, one at a time. A file is written whole or not at all, even if a signal ends the program. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "internal/file.h"

#include <stdio.h>

struct sink {
    FILE *out;
    const char *path; /* NULL for stdout */
    struct lap_new_file file;
    void *gzip;
    int failure;
};

bool sink_open(struct sink *sink, const char *path, bool compresses, struct error *err);

/* The file that is being written, for a library that must open it itself; NULL for stdout, a pipe or a
 * device. */
const char *sink_temporary_path(const struct sink *sink);

/* Keeps the file if `is_whole` and all was written. */
bool sink_close(struct sink *sink, bool is_whole, struct error *err);

/* All three steps, for bytes that are at hand. */
bool sink_write_whole(const char *path, struct slice bytes, bool compresses, struct error *err);

/* Whether writing to `path` would destroy `other`, under any name. Neither need exist yet. */
bool sink_would_replace(const char *path, const char *other);
