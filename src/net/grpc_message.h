/* gRPC's framing: each message has a flag for compression and its length before it. */
#pragma once

#include "net/call.h"

enum { GRPC_PREFIX_BYTES = 5 };

enum grpc_compression { GRPC_IDENTITY, GRPC_GZIP, GRPC_DEFLATE };

const char *grpc_compression_name(enum grpc_compression compression);

/* Fills in the GRPC_PREFIX_BYTES at `prefix`. */
void grpc_write_prefix(char *prefix, size_t size, bool is_compressed);

/* Appends the parts as one compressed message, with its prefix. */
void grpc_write_compressed(buffer *out, enum grpc_compression compression, const struct slice *parts,
                           size_t count);

/* Passes each message that `data` completes to the call's `on_message`, and keeps the rest in its body. If a
 * message is bad, the call gets a fault and the result is false. */
bool grpc_take_data(struct call *call, struct slice data);
