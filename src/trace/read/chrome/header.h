/* The members of a Chrome trace's top-level object, other than its events. Only what is named here is
 * kept: the rest can hold a machine's whole environment. */
#pragma once

#include "io/json/json.h"
#include "trace/trace.h"

/* Consumes the value of the member `key`. After a refill it may be called again for the same value. */
bool chrome_header_read(struct json *json, struct slice key, struct trace *trace);
