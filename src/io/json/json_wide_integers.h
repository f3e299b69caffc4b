/* json-c turns an integer past 64 bits into the nearest that fits, and says nothing. With an exponent it
 * reads the same digits as a double, and keeps their text. */
#pragma once

#include "base/text.h"

#include <json_object.h>

/* False if `text` has no such integer. Otherwise `marked` gets a copy in which each has an exponent. */
bool json_wide_integers_mark(struct slice text, buffer *marked);

/* Takes those exponents off again, in a tree that was parsed from such a copy. */
void json_wide_integers_restore(json_object *value);
