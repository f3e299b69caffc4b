/* Files that are written whole or not at all. */
#pragma once

#include <stddef.h>

/* Replaces the file at `path`, or the file that it links to, and keeps its permissions. A device or a pipe
 * is written in place. Returns 0, or an errno value and leaves the old file as it was. */
int lap_file_replace(const char *path, const void *bytes, size_t size);
