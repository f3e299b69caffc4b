/* The tensors of the profile export: packed as they come during the load, and written as JSON after it. */
#pragma once

#include "load/protocol.h"
#include "net/secrets.h"

/* Appends to `responses`, which the caller keeps for a request until it ends. */
void export_add_response(buffer *responses, int64_t at_ns, const struct tensor *outputs, size_t count);

/* Fills `times` and `outputs` with the elements of two JSON arrays, one of each for a packed response. */
void export_describe_responses(const buffer *spooled, const struct secrets *secrets, int64_t unix_offset_ns,
                               buffer *times, buffer *outputs);

/* The members of a JSON object, one for each input. */
const char *export_describe_inputs(struct arena *arena, const struct payload *payload);
