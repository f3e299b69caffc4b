/* What sort of work an operation does, judged from the words of its name. */
#pragma once

#include "trace/trace.h"

/* The kind of each of the trace's operations, for the caller to free. */
enum kind *kinds_classify(const struct trace *trace);

/* KIND_ANNOTATION, unless the name says that the range is data loading, communication or the like. */
enum kind kinds_of_annotation(const char *name);

/* Whether a span of this name only holds compiled work, and is no operation of its own. */
bool kinds_is_container(const char *name);

/* Whether a compiler or a library has already fused what it named so. */
bool kinds_is_fused(const char *name);
