/* The JSON writer, with a buffer as its target. Strings are escaped only as far as JSON demands, since they
 * go to a server or a script and not to a terminal. */
#pragma once

#include "base/text.h"
#include "internal/json_writer.h"

/* The writer appends to `out`, and starts with no comma whatever that holds. */
struct lap_json json_buffer_writer(buffer *out);

/* Writes any bytes as a string, through such a writer. False if they are not UTF-8, so that some were lost.
 */
bool json_buffer_string(struct lap_json *json, struct slice bytes);

/* Appends `text` as a JSON string. False if it is not UTF-8, and so has lost bytes. */
bool json_buffer_append_string(buffer *out, struct slice text);
