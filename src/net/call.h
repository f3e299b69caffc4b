/* One request and its reply, on any transport. The caller owns the call and all that it points to, and must
 * keep them until `on_done` or a cancel. */
#pragma once

#include "base/text.h"
#include "net/endpoint.h"
#include "net/loop.h"

#define LIMIT_REPLY_BYTES (INT64_C(1) << 31)

enum { HTTP_TOO_MANY_REQUESTS = 429 };

enum fault {
    FAULT_NONE,
    FAULT_CONNECT,
    FAULT_TLS,
    FAULT_RESET,
    FAULT_TIMEOUT,
    FAULT_MALFORMED,
    FAULT_TOO_LARGE,
    FAULT_REFUSED_STREAM,
    FAULT_HTTP_STATUS,
    FAULT_GRPC_STATUS,
    FAULT_SERVER,       /* an error inside a reply that is otherwise in order */
    FAULT_WRONG_OUTPUT, /* not what the validation data expects */
};

struct call {
    /* These bytes go out as they are: first the head, then the parts. Over HTTP/1.1 the head starts with the
     * request line, and over gRPC with a message's prefix. */
    struct slice head;
    const struct slice *parts;
    size_t part_count;
    const char *method; /* gRPC's path, in static storage */
    bool is_open_ended; /* a gRPC stream, whose messages are pushed later */

    bool resends_if_stale; /* once, if a kept connection closes before any reply */

    size_t kept_bytes; /* how much of an HTTP body to keep; the rest is only counted */
    int64_t limit_bytes;
    void (*on_message)(struct call *call, struct slice message); /* gRPC's; it may not cancel the call */
    /* May be NULL. Gets a successful body of server-sent events, which is then not kept, with the time of
     * each read. */
    void (*on_events)(struct call *call, struct slice bytes, int64_t at_ns);
    void (*on_done)(struct call *call); /* may come before start returns */

    enum fault fault;
    int status; /* HTTP's or gRPC's */
    bool is_event_stream;
    bool was_resent;
    buffer detail; /* of the fault; it may hold the server's words */
    buffer body;
    int64_t body_bytes;
    int64_t json_bytes;    /* Inference-Header-Content-Length, or -1 */
    int64_t sent_ns;       /* when the last byte was handed over */
    int64_t first_byte_ns; /* of the body */
    int64_t end_ns;

    void *context; /* the caller's */
    void *carrier; /* the transport's */
};

struct transport {
    void (*start)(struct transport *transport, struct call *call);
    /* Abandons a call that is not done. Its `on_done` never comes. */
    void (*cancel)(struct transport *transport, struct call *call);
    /* No call may be under way. The memory goes when the loop next runs. */
    void (*close)(struct transport *transport);
};

/* Clears what the last use of the call left in it. */
void call_reset(struct call *call);

/* The first fault stands. */
void call_fail(struct call *call, enum fault fault, const char *detail);

void call_fail_size(struct call *call);

/* Part 0 is the head. */
static inline struct slice call_part(const struct call *call, size_t index)
{
    return index == 0 ? call->head : call->parts[index - 1];
}

void call_free(struct call *call);

/* A few words for the kind of fault, such as "HTTP 503" or "gRPC UNAVAILABLE". */
const char *call_fault_name(struct arena *arena, enum fault fault, int status);
