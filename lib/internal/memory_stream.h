/* A stream into memory. Not open_memstream, which in glibc drops bytes without a sign when it cannot grow. */
#pragma once

#include <stdio.h>

/* `*text` and `*size` follow each flush, and a NUL ends the text. NULL if memory ran out. `size` may be NULL.
 */
FILE *lap_open_memory_stream(char **text, size_t *size);

/* The caller frees `*text`, which is NULL if any write failed. */
void lap_close_memory_stream(FILE *stream, char **text);
