/* The monotonic clock. It is a file of its own so that the fuzzer can link another. */
#pragma once

#include "base/units.h"

int64_t now_ns(void);
