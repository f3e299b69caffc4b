/* What a kernel's name alone says of it. */
#pragma once

#include "base/text.h"
#include "trace/vocabulary.h"

/* The function is read first, then its namespaces, then its template arguments. The types of its parameters
 * say nothing. KIND_OTHER if none of them tells. */
enum kind kernel_name_kind(const char *name);

/* Writes the short name that the kernel shares with its variants for other tile sizes. */
const char *kernel_name_family(const char *name, buffer *family);
