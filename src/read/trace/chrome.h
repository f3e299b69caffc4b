/* Chrome trace JSON, as PyTorch, ONNX Runtime, JAX and clang write it. Damage is counted in the trace and
 * reading goes on; only a file with no event array, or one past a limit, is an error. */
#pragma once

#include "read/formats.h"

enum likeness chrome_sniff(struct slice head);
bool chrome_read(struct stream *stream, struct trace *trace, struct error *err);
