/* Server-sent events, from bytes that arrive in any pieces. A zeroed reader is at the start of a stream. */
#pragma once

#include "base/text.h"

struct sse {
    buffer line; /* what has come of it */
    buffer data;
    bool has_data;
    bool is_error; /* the event is of type "error" */
    bool is_after_return;
    bool has_started;
};

/* It may change `data`. */
typedef void sse_visitor(void *context, buffer *data, bool is_error);

/* False if an event is longer than LIMIT_STRING_BYTES. */
bool sse_feed(struct sse *sse, struct slice bytes, sse_visitor *visit, void *context);

/* Starts a new stream, and keeps the memory. */
void sse_reset(struct sse *sse);
void sse_free(struct sse *sse);
