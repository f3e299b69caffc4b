/* HTTP/1.1: each call has a connection to itself, and connections are kept for the next. */
#pragma once

#include "net/call.h"

/* The endpoint must be resolved, and must outlive the transport. */
struct transport *http1_open(struct loop *loop, struct endpoint *endpoint);

struct http1_body {
    const char *type;
    size_t size;
    size_t json_size; /* the JSON before binary tensors; 0 if there are none */
};

/* Appends the request line and the headers: of a POST, or with no `body` of a GET. `path` is encoded already.
 */
void http1_write_head(buffer *head, const struct endpoint *endpoint, const char *path,
                      const struct http1_body *body);

/* Appends `text` with all that is special in a path percent-encoded. */
void http1_append_segment(buffer *path, const char *text);
